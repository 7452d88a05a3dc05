"""One look at the whole image, then close looks until each ellipse settles."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fetalus.arrays import Affine, Array, Network
from fetalus.geometry.ellipse import Ellipse, mean_ellipse
from fetalus.images.crops import Pyramid, whole_crop
from fetalus.measurements.ellipses.crops import CROP_SIZE, EDGE_SOFTNESS_PX, MIRROR, close_crop, outlined_ellipses

_CANDIDATE_LOGIT = -1.5  # generous, because the close look decides
_MOST_CANDIDATES = 3  # in one wide crop
_SMALLEST_RIVAL = 0.25  # of the largest candidate's radius; anything less is a speck or a thumbnail
_LARGEST_SHRINK = 0.2  # of the short radius
_SETTLED_SHIFT = 0.08  # of the radius; training covers guesses this far off
_MOST_CLOSE_LOOKS = 4
_SURE_LOGITS = (3.0, 2.5)  # of view and plane
_WIDE_CROP_SLACK = 2.5


@dataclass(frozen=True)
class Look:
    """The checklist's outputs for one close crop."""

    crop_to_image: Affine
    maps: Array
    signs: Array


@dataclass(frozen=True)
class Candidate:
    """What may be a head, or an abdomen."""

    ellipse_px: Ellipse
    view_logit: float
    nonstandard_logit: float
    unsteadiness: float  # how far the last look moved the ellipse, as a part of the radius
    looks: tuple[Look, ...]  # none from a network without a checklist

    def holds(self, other: Ellipse) -> bool:
        return bool(self.ellipse_px.signed_distance([other.cx, other.cy]) < 0)


def candidates(
    network: Network,
    pyramid: Pyramid,
    crop_to_image: Affine,
    size: tuple[int, int] = CROP_SIZE,
    known: Sequence[Candidate] = (),
    least_looks: int = 1,
    least_logit: float = -math.inf,
) -> Iterator[Candidate]:
    """In one wide crop, the largest first, apart from those that are `known`."""
    logits, verdict, *_ = network(pyramid.crop(crop_to_image, size))
    # Up close, the cross-section of a limb can pass for a young head. The wide crop knows better.
    if (most_logit := float(verdict[0]) + _WIDE_CROP_SLACK) <= least_logit:
        return
    # The generous threshold draws every outline too wide by a known distance.
    excess_px = -_CANDIDATE_LOGIT * EDGE_SOFTNESS_PX * abs(np.linalg.det(crop_to_image)) ** 0.5
    outlines = outlined_ellipses(logits[0], crop_to_image, _CANDIDATE_LOGIT)[:_MOST_CANDIDATES]
    largest_px = max((e.b for e in (*outlines, *(other.ellipse_px for other in known))), default=0)
    for wide in outlines:
        if wide.b < _SMALLEST_RIVAL * largest_px or any(other.holds(wide) for other in known):
            continue
        shrink_px = min(excess_px, _LARGEST_SHRINK * wide.b)
        guess = replace(wide, a=wide.a - shrink_px, b=wide.b - shrink_px)
        if seen := look_closely(network, pyramid, guess, least_looks):
            yield replace(seen, view_logit=min(seen.view_logit, most_logit))


def look_closely(network: Network, pyramid: Pyramid, guess: Ellipse, least_looks: int = 1) -> Candidate | None:
    """One well-centered look if it leaves no doubt, and otherwise the mean of two, one of them mirrored."""
    ellipses, verdicts, looks = [], [], []
    for count in range(_MOST_CLOSE_LOOKS):
        crop_to_image = close_crop(guess) @ MIRROR if count % 2 else close_crop(guess)
        logits, verdict, *checklist = network(pyramid.crop(crop_to_image, CROP_SIZE))
        found = outlined_ellipses(logits[0], crop_to_image)
        if not found or found[0].b < 1:
            return None
        shift = _shift(guess, found[0])
        guess = found[0]
        if shift < _SETTLED_SHIFT or count >= _MOST_CLOSE_LOOKS - 2:
            ellipses.append(guess)
            verdicts.append(verdict)
            looks += [Look(crop_to_image, *checklist)] if checklist else []
        is_sure = shift < _SETTLED_SHIFT and (np.abs(verdict) > _SURE_LOGITS).all()
        if len(ellipses) == 2 or (is_sure and least_looks == 1):
            break
    view_logit, nonstandard_logit = np.mean(verdicts, axis=0).tolist()
    return Candidate(mean_ellipse(ellipses), view_logit, nonstandard_logit, shift, tuple(looks))


def _shift(first: Ellipse, second: Ellipse) -> float:
    relative = second.transformed(np.linalg.inv(first.matrix))
    return math.hypot(relative.cx, relative.cy) + max(abs(relative.a - 1), abs(relative.b - 1))


def first_candidate(network: Network, pyramid: Pyramid) -> Candidate | None:
    return next(candidates(network, pyramid, whole_crop(pyramid.size, CROP_SIZE)), None)
