"""Finds the head: one look at the whole image, then close looks until the ellipse settles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fetalus.arrays import Affine, Network
from fetalus.geometry.ellipse import Ellipse, mean_ellipse
from fetalus.head.views import EDGE_SOFTNESS_PX, MIRROR, VIEW_SIZE, close_view, outlined_ellipses
from fetalus.images.views import Pyramid, whole_view

_CANDIDATE_LOGIT = -1.5  # generous, because the close look decides
_SETTLED_SHIFT = 0.08  # of the head's radius; training covers guesses this far off
_MOST_CLOSE_LOOKS = 4
_SURE_LOGITS = (3.0, 2.5)  # of head and plane
_WIDE_VIEW_SLACK = 2.5


@dataclass(frozen=True)
class Sighting:
    ellipse_px: Ellipse
    head_logit: float
    nonstandard_logit: float
    unsteadiness: float  # how far the last look moved the ellipse, as a part of the radius


def sightings(
    network: Network, pyramid: Pyramid, view_to_image: Affine, size: tuple[int, int] = VIEW_SIZE
) -> Iterator[Sighting]:
    """What looks like a head in one wide view, the largest first."""
    logits, verdict = network(pyramid.view(view_to_image, size))
    # The generous threshold draws every outline too wide by a known distance.
    excess_px = -_CANDIDATE_LOGIT * EDGE_SOFTNESS_PX * abs(np.linalg.det(view_to_image)) ** 0.5
    for wide in outlined_ellipses(logits[0], view_to_image, _CANDIDATE_LOGIT)[:2]:
        shrink_px = min(excess_px, 0.2 * wide.b)
        if seen := look_closely(network, pyramid, replace(wide, a=wide.a - shrink_px, b=wide.b - shrink_px)):
            # Up close, the cross-section of a limb can pass for a young head. The wide view knows better.
            yield replace(seen, head_logit=min(seen.head_logit, float(verdict[0]) + _WIDE_VIEW_SLACK))


def look_closely(network: Network, pyramid: Pyramid, guess: Ellipse) -> Sighting | None:
    """One well-centered look if it leaves no doubt, and otherwise the mean of two, one of them mirrored."""
    ellipses, verdicts = [], []
    for look in range(_MOST_CLOSE_LOOKS):
        view_to_image = close_view(guess) @ MIRROR if look % 2 else close_view(guess)
        logits, verdict = network(pyramid.view(view_to_image, VIEW_SIZE))
        found = outlined_ellipses(logits[0], view_to_image)
        if not found or found[0].b < 1:
            return None
        shift = _shift(guess, found[0])
        guess = found[0]
        if shift < _SETTLED_SHIFT or look >= _MOST_CLOSE_LOOKS - 2:
            ellipses.append(guess)
            verdicts.append(verdict)
        if len(ellipses) == 2 or (shift < _SETTLED_SHIFT and (np.abs(verdict) > _SURE_LOGITS).all()):
            break
    head_logit, nonstandard_logit = np.mean(verdicts, axis=0).tolist()
    return Sighting(mean_ellipse(ellipses), head_logit, nonstandard_logit, shift)


def _shift(first: Ellipse, second: Ellipse) -> float:
    relative = second.transformed(np.linalg.inv(first.matrix))
    return math.hypot(relative.cx, relative.cy) + max(abs(relative.a - 1), abs(relative.b - 1))


def first_sighting(network: Network, pyramid: Pyramid) -> Sighting | None:
    return next(sightings(network, pyramid, whole_view(pyramid.size, VIEW_SIZE)), None)
