"""Finds a femur: one look at the whole image, then close looks until its ends settle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Network, Points, sigmoid
from fetalus.geometry import affine
from fetalus.geometry.contour import sampled
from fetalus.images.crops import Pyramid
from fetalus.measurements.ellipses.crops import MAP_TO_CROP, outlined_ellipses
from fetalus.measurements.femur.crops import (
    CLOSE_CROP_TO_BONE,
    CROP_SIZE,
    HALF_LENGTH_PX,
    MAP_POINTS,
    MAPS,
    bone_to_image,
    left_first,
)

_CANDIDATE_LOGIT = -1.5  # generous, because the close look decides
_MOST_CANDIDATES = 2
_RIVAL_FROM = 0.5  # of the likeliest one's score
_SETTLED_SHIFT = 0.09  # of the length; training covers guesses this far off
_MOST_CLOSE_LOOKS = 4
_PLAINLY_NOT_LOGIT = -3.0
_WIDE_CROP_SLACK = 2.5
_SHORTEST_PX = 8
_AROUND_AN_END = np.linspace(0.95, 1.1, 4)  # in the bone's coordinates: a shadow just beyond may hide more bone
_STRETCH_PX, _BOW_PX, _MIDSHAFT_PX = (11, 3), 12, 45  # in a close crop
_MIRROR = affine.mirroring(CROP_SIZE[0])


@dataclass(frozen=True)
class Candidate:
    """What may be a femur. Pairs are of its left and right end."""

    ends_px: Points
    view_logit: float
    clear_logit: float
    hidden: Array  # the chance that each end is in shadow or outside the scan
    spread: float  # how vaguely the ends are placed, as a share of the length


def candidates(
    network: Network, pyramid: Pyramid, crop_to_image: Affine, least_logit: float = -math.inf
) -> Iterator[Candidate]:
    """In one wide crop, the one to measure first."""
    maps, (wide_logit, _) = network(pyramid.crop(crop_to_image, CROP_SIZE))
    # Up close, a rib or a piece of skull can pass for a femur. The wide crop knows better.
    if (most_logit := float(wide_logit) + _WIDE_CROP_SLACK) <= least_logit:
        return
    shaft, to_map = maps[MAPS.index("shaft")], np.linalg.inv(crop_to_image @ MAP_TO_CROP)
    guesses = [left_first(bone.outline(2)) for bone in outlined_ellipses(shaft, crop_to_image, _CANDIDATE_LOGIT)]
    along = (affine.apply(to_map, np.linspace(ends[0], ends[1], 9)) for ends in guesses)
    scores = [float(sigmoid(sampled(shaft, points)).mean()) for points in along]
    ranked = sorted(zip(scores, guesses, strict=True), key=lambda pair: -pair[0])[:_MOST_CANDIDATES]
    # Of two thighs, sonographers measure the nearer.
    ranked.sort(key=lambda pair: pair[1][:, 1].mean() if pair[0] > _RIVAL_FROM * max(scores) else math.inf)
    for _, guess in ranked:
        if seen := _look_closely(network, pyramid, guess):
            yield replace(seen, view_logit=min(seen.view_logit, most_logit))


def _look_closely(network: Network, pyramid: Pyramid, guess: Points) -> Candidate | None:
    """The mean of two well-centered looks, one of them mirrored."""
    looks: list[Candidate] = []
    for count in range(_MOST_CLOSE_LOOKS):
        seen = _look(network, pyramid, guess, is_mirrored=count % 2 == 1)
        length_px = math.dist(*seen.ends_px)
        if length_px < _SHORTEST_PX or seen.view_logit < _PLAINLY_NOT_LOGIT:
            return None
        if np.hypot(*(seen.ends_px - guess).T).max() < _SETTLED_SHIFT * length_px or count >= _MOST_CLOSE_LOOKS - 2:
            looks.append(seen)
        if len(looks) == 2:
            break
        guess = seen.ends_px
    first, second = looks
    disagreement = abs(math.dist(*first.ends_px) / math.dist(*second.ends_px) - 1)
    mean = Candidate(**{name: (value + getattr(second, name)) / 2 for name, value in vars(first).items()})
    return replace(mean, spread=math.hypot(mean.spread, disagreement))


def _look(network: Network, pyramid: Pyramid, guess: Points, is_mirrored: bool) -> Candidate:
    crop_to_image = bone_to_image(guess) @ CLOSE_CROP_TO_BONE @ (_MIRROR if is_mirrored else np.eye(3))
    maps, (view_logit, clear_logit) = network(pyramid.crop(crop_to_image, CROP_SIZE))
    chances = np.exp(maps[1:3] - maps[1:3].max(axis=(1, 2), keepdims=True)).reshape(2, -1)
    chances /= chances.sum(axis=1, keepdims=True)
    points = MAP_POINTS.reshape(-1, 2)
    in_crop = chances @ points
    variance_px2 = (chances * (points[:, 0] - in_crop[:, :1]) ** 2).sum()
    ends_px = affine.apply(crop_to_image, in_crop[::-1] if is_mirrored else in_crop)
    to_map = np.linalg.inv(crop_to_image @ MAP_TO_CROP) @ bone_to_image(ends_px)
    around = (affine.apply(to_map, np.outer(side * _AROUND_AN_END, (1, 0))) for side in (-1, 1))
    hidden = sigmoid(np.array([sampled(maps[MAPS.index("hidden")], places).max() for places in around]))
    spread = math.sqrt(variance_px2) / (2 * HALF_LENGTH_PX)
    return Candidate(ends_px, float(view_logit), float(clear_logit), hidden, spread)


def dimmest_share(pyramid: Pyramid, ends_px: Points) -> float:
    """The echo of the shaft's dimmest stretch, over that of its bright ones. The network bridges any gap."""
    crop = pyramid.crop(bone_to_image(ends_px) @ CLOSE_CROP_TO_BONE, CROP_SIZE)
    middle_x, middle_y = CROP_SIZE[0] // 2, CROP_SIZE[1] // 2
    band = cv2.blur(crop, _STRETCH_PX)[middle_y - _BOW_PX : middle_y + _BOW_PX]
    echo = band.max(axis=0)[middle_x - _MIDSHAFT_PX : middle_x + _MIDSHAFT_PX]
    return float(echo.min() / max(np.percentile(echo, 85), 1))
