"""What the checklist's outputs say about one ellipse: which of its arcs are hidden, and which structures show."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Points, Record, sigmoid
from fetalus.geometry import affine
from fetalus.geometry.contour import sampled
from fetalus.geometry.ellipse import Ellipse
from fetalus.measurements.ellipses.crops import MAPS_TO_CROP, Layout
from fetalus.measurements.ellipses.detect import Look
from fetalus.measurements.findings import Finding
from fetalus.measurements.parts import Evidence

ARCS = 64
_WALL_RADIUS = 0.96  # of the outline's. Beyond bone or skin, black may be mere fluid.
_PEAK_LOGIT_FLOOR = -6.0
_LANDMARK_RADIUS = 0.2  # of the short radius


@dataclass(frozen=True)
class Signs:
    """In the image's pixels. It is kept among a finding's details."""

    logits: dict[str, float]  # by sign; over 0 means that it shows
    points_px: dict[str, list[float]]  # where each landmark would be
    hidden_px: list[list[list[float]]]  # the arcs that are not seen
    hidden_share: float  # of the outline

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def of(cls, finding: Finding) -> "Signs | None":
        return cls(**finding.details["signs"]) if finding.details.get("signs") else None

    def landmark(self, name: str, is_shown: bool, ellipse: Ellipse) -> Evidence:
        (x, y), radius_px = self.points_px[name], _LANDMARK_RADIUS * ellipse.b
        ring = Ellipse(x, y, radius_px, radius_px, 0) if is_shown else ellipse
        return Evidence((closed(ring),), name if is_shown else f"no {name}")


def closed(ellipse: Ellipse) -> Points:
    return np.asarray(ellipse.outline(32)[[*range(32), 0]])


def read_signs(
    layout: Layout, looks: Sequence[Look], ellipse: Ellipse, to_image: Affine, size: tuple[int, int]
) -> Signs:
    """`looks` and `ellipse` are in a picture of `size`, which `to_image` may mirror."""
    outline, wall = ellipse.outline(ARCS), _wall(ellipse)
    hidden = sigmoid(np.mean([_hidden_logits(look, wall) for look in looks], axis=0))
    hidden[outside_picture(ellipse, size)] = 1
    logits = dict(zip(layout.signs, np.mean([look.signs for look in looks], axis=0).tolist(), strict=True))
    points_px = {}
    for index, name in enumerate(layout.landmarks, start=1):
        heights, places = zip(*(_peak(look, index) for look in looks), strict=True)
        points_px[name] = affine.apply(to_image, places[int(np.argmax(heights))]).tolist()
        logits[f"{name}_peak"] = max(float(np.mean(heights)), _PEAK_LOGIT_FLOOR)
    arcs = [affine.apply(to_image, outline[run]).tolist() for run in _runs(hidden > 0.5)]
    return Signs(logits, points_px, arcs, float(hidden.mean()))


def outside_picture(ellipse: Ellipse, size: tuple[int, int]) -> Array:
    """For each arc."""
    wall = _wall(ellipse)
    return np.asarray(((wall < 0) | (wall > np.subtract(size, 1))).any(axis=1))


def _wall(ellipse: Ellipse) -> Points:
    return np.asarray((ellipse.outline(ARCS) - (ellipse.cx, ellipse.cy)) * _WALL_RADIUS + (ellipse.cx, ellipse.cy))


def margins(logits: dict[str, float], rules: dict[str, dict[str, float]]) -> dict[str, float]:
    """Each rule of the card weighs some of the network's logits, and adds its `bias`."""
    return {
        name: sum(weight * logits.get(sign, 1.0 * (sign == "bias")) for sign, weight in rule.items())
        for name, rule in rules.items()
    }


def _hidden_logits(look: Look, points: Points) -> Array:
    return sampled(look.maps[0], affine.apply(np.linalg.inv(look.crop_to_image @ MAPS_TO_CROP), points))


def _peak(look: Look, index: int) -> tuple[float, Points]:
    _, height, _, place = cv2.minMaxLoc(look.maps[index])
    return height, affine.apply(look.crop_to_image @ MAPS_TO_CROP, place)


def _runs(flags: Array) -> list[Array]:
    """The indices of each run of two or more, around a ring."""
    order = np.roll(np.arange(len(flags)), -int(flags.argmin()))
    runs = np.split(order, np.flatnonzero(np.diff(flags[order])) + 1)
    return [run for run in runs if flags[run[0]] and len(run) > 1]
