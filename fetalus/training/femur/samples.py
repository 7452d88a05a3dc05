"""Random training crops for the femur network."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Points
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import Pyramid, warp_labels
from fetalus.measurements.ellipses.crops import inside
from fetalus.measurements.femur.crops import (
    CLOSE_CROP_TO_BONE,
    CROP_SIZE,
    MAP_POINTS,
    MAP_SIZE,
    bone_to_image,
    left_first,
)
from fetalus.phantoms.scanner import Rng
from fetalus.phantoms.shadows import is_hidden, random_light
from fetalus.training import augment
from fetalus.training.framing import Framing, scanned_area

_FRAMING = Framing(CROP_SIZE, smallest_zoom=0.35, upside_down_share=0.08)
_CLOSE_SHARES = (0.45, 0.66)  # of another view, and of a femur
_SPOILED_SHARE = 0.28
_MOVED_SHARE = 0.2
_RUN_ON_SHARE = 0.1  # of the guesses: a wide look may take thigh and shin for one bone
_SHAFT_WIDTH = 0.16  # of its length, as the map draws it
_NARROWEST_PX = 3.5
_CROP_POINTS = pixel_grid(CROP_SIZE).astype(np.float32)
_ALONG_BONE = np.outer(np.linspace(-1, 1, 41), (1, 0))
Light = Callable[[Points], Array]  # the share of the echo that is left at points of the image


@dataclass
class Picture:
    pyramid: Pyramid
    ends_px: Points | None = None  # None in any other view
    are_ends_clear: bool | None = None
    weight: float = 1.0  # of its ends
    scanned: Gray = field(init=False)
    ridges_px: list[Points] = field(init=False)  # the ends of whatever looks most like a long bone

    def __post_init__(self) -> None:
        self.scanned = scanned_area(self.pyramid.pixels)
        self.ridges_px = _ridges(self.pyramid.pixels) if self.ends_px is None else []


@dataclass
class FemurSamples:
    groups: Mapping[str, list[Picture]]
    shares: Mapping[str, float]  # of the draws, by group

    def __post_init__(self) -> None:
        self._others = [p.pyramid for group in self.groups.values() for p in group if p.ends_px is None]

    def draw(self, rng: Rng) -> dict[str, Array]:
        picture = augment.drawn_from(self.groups, self.shares, rng)
        is_femur = picture.ends_px is not None
        is_close, is_spoiled = rng.random() < _CLOSE_SHARES[is_femur], rng.random() < _SPOILED_SHARE
        line = _decoy(picture, rng) if picture.ends_px is None else picture.ends_px
        light = _random_light(line, rng) if is_spoiled else None
        seen = _seen_part(line, light) if light else line
        crop_to_image = _close_crop(seen, rng) if is_close else _FRAMING.wide_crop(picture.pyramid, rng)
        ends, seen = (affine.apply(np.linalg.inv(crop_to_image), points) for points in (line, seen))
        shaft = Ellipse.from_matrix(bone_to_image(seen) @ affine.scaling(1, _SHAFT_WIDTH))
        shaft = Ellipse.from_axes(shaft.cx, shaft.cy, shaft.a, max(shaft.b, _NARROWEST_PX), shaft.angle_deg)

        pixels = picture.pyramid.crop(crop_to_image, CROP_SIZE)
        lit = warp_labels(picture.scanned, crop_to_image, CROP_SIZE).astype(np.float32)
        if is_moved := is_femur and rng.random() < _MOVED_SHARE:
            thigh = Ellipse.from_matrix(bone_to_image(ends) @ affine.scaling(1.3, rng.uniform(0.35, 0.8)))
            pixels = _FRAMING.among_other_tissue(pixels, thigh, self._others, rng)
        if light:
            left = light(affine.apply(crop_to_image, _CROP_POINTS))
            pixels, lit = augment.darkened(pixels, left, rng), lit * left
        pixels = augment.vary_scanner(augment.vary_look(pixels, rng), rng)
        if not is_close:
            _FRAMING.fill_screen(pixels, picture.pyramid, crop_to_image, self._others, shaft.outline(12), rng)
        if rng.random() < 0.22:
            _draw_measurement(pixels, ends, rng)
        if rng.random() < 0.2:
            pixels = augment.compress_as_jpeg(pixels, rng)

        is_seen = 1 - is_hidden(light(line)) if light else np.ones(2)
        order = np.argsort(ends[:, 0])
        is_clear = bool(picture.are_ends_clear) and is_seen.min() > 0.5
        judges_ends = is_femur and is_close and picture.are_ends_clear is not None
        return {
            "image": pixels[None],
            "shaft": inside(shaft, MAP_POINTS)[None] * is_femur,
            "shaft_weight": np.array(0.2 * is_femur if is_close else 1.0),
            "hidden": cv2.resize(is_hidden(lit), MAP_SIZE, interpolation=cv2.INTER_AREA),
            "hidden_weights": np.full(MAP_SIZE[::-1], is_close and is_femur and not is_moved) * _near(ends),
            "ends": ends[order],
            "end_weights": (is_seen[order] > 0.7) * picture.weight * (is_close and is_femur),
            "verdicts": np.array([is_femur, is_clear]),
            "verdict_weights": np.array([0.5 if is_spoiled else 1.0, 0.4 * judges_ends]),
        }


def _near(ends: Points) -> Array:
    """Shadows matter most at the bone's own depth."""
    return np.asarray(0.4 + 2 * np.exp(-(((MAP_POINTS[..., 1] - ends[:, 1].mean()) / 14) ** 2)))


def _ridges(pixels: Gray) -> list[Points]:
    reach_px = max(len(pixels) // 20, 1)
    smooth = cv2.blur(pixels, (reach_px // 2 + 1, reach_px // 5 + 1))
    ridge = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, np.ones((reach_px, 1), np.uint8))
    contours, _ = cv2.findContours(
        (ridge > np.percentile(ridge, 96)).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    lines = [
        points[[points[:, 0].argmin(), points[:, 0].argmax()]] for points in (c[:, 0].astype(float) for c in contours)
    ]
    return [line for line in sorted(lines, key=lambda line: -math.dist(*line))[:4] if math.dist(*line) > 2 * reach_px]


def _decoy(picture: Picture, rng: Rng) -> Points:
    if picture.ridges_px and rng.random() < 0.8:
        return picture.ridges_px[rng.integers(len(picture.ridges_px))]
    width, height = picture.pyramid.size
    half_px = width * rng.uniform(0.08, 0.25)
    middle = affine.translation(width * rng.normal(0.5, 0.12), height * rng.normal(0.45, 0.12))
    return affine.apply(middle @ affine.rotation(rng.normal(0, 20)), [(-half_px, 0), (half_px, 0)])


def _random_light(line: Points, rng: Rng) -> Light:
    """It gives the same shadow each time that it is asked. Some lie wholly beyond the ends."""
    seed, radius_px = rng.integers(2**31), math.dist(*line) / 2 * rng.uniform(1, 1.35)
    return lambda points: random_light((points - line.mean(axis=0)) / radius_px, np.random.default_rng(seed))


def _seen_part(line: Points, light: Light) -> Points:
    points = affine.apply(bone_to_image(line), _ALONG_BONE)
    seen = points[is_hidden(light(points)) < 0.7]
    return seen[[0, -1]] if len(seen) > len(points) / 3 else line


def _close_crop(guess: Points, rng: Rng) -> Affine:
    off = rng.normal(0, 0.16 if rng.random() < 0.3 else 0.06, (2, 2)).clip(-0.38, 0.38) * (1, 0.6)
    if rng.random() < _RUN_ON_SHARE:
        end = int(rng.integers(2))
        off[end] += np.array([(2 * end - 1) * rng.uniform(0.5, 2.6), rng.normal(0, 0.35)])
    placed = bone_to_image(left_first(guess)) @ bone_to_image(_ALONG_BONE[[0, -1]] + off)
    # Bones differ in thickness and bow, and are lit from a slant.
    reshaped = np.array([[1, rng.normal(0, 0.1), 0], [0, augment.log_uniform(0.72, 1.4, rng), 0], [0, 0, 1]])
    return np.asarray(placed @ reshaped @ CLOSE_CROP_TO_BONE @ _FRAMING.flips(rng))


def _draw_measurement(pixels: Gray, ends: Points, rng: Rng) -> None:
    # Drawn well off, so that the network never learns to copy a sonographer's calipers.
    drawn = affine.apply(bone_to_image(ends), _ALONG_BONE[[0, -1]] + rng.normal(0, (0.1, 0.04), (2, 2)))
    augment.draw_calipers(pixels, np.linspace(drawn[0], drawn[1], rng.integers(0, 40)), drawn, rng)
