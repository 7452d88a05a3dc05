"""What the checklist's outputs say about one head: which arcs of its skull are hidden, and which structures show."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Points, Record
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.measurements.head.crops import MAPS, MAPS_TO_CROP, SIGNS
from fetalus.measurements.head.detect import Look

ARCS = 64
_BONE_RADIUS = 0.96  # of the outline's. Beyond the bone, black may be mere fluid.
_PEAK_LOGIT_FLOOR = -6.0


@dataclass(frozen=True)
class Signs:
    """In the image's pixels. It is kept among a finding's details."""

    logits: dict[str, float]  # by sign; over 0 means that it shows
    points_px: dict[str, list[float]]  # where each landmark would be
    hidden_px: list[list[list[float]]]  # the arcs of the skull that are not seen
    hidden_share: float  # of the outline

    def to_record(self) -> Record:
        return asdict(self)


def read_signs(looks: Sequence[Look], skull: Ellipse, to_image: Affine, size: tuple[int, int]) -> Signs:
    """`looks` and `skull` are in a picture of `size`, which `to_image` may mirror."""
    outline, bone = skull.outline(ARCS), _bone(skull)
    hidden = sigmoid(np.mean([_sampled(look, "hidden", bone) for look in looks], axis=0))
    hidden[outside_picture(skull, size)] = 1
    logits = dict(zip(SIGNS, np.mean([look.signs for look in looks], axis=0).tolist(), strict=True))
    points_px = {}
    for name in MAPS[1:]:
        heights, places = zip(*(_peak(look, name) for look in looks), strict=True)
        points_px[name] = affine.apply(to_image, places[int(np.argmax(heights))]).tolist()
        logits[f"{name}_peak"] = max(float(np.mean(heights)), _PEAK_LOGIT_FLOOR)
    arcs = [affine.apply(to_image, outline[run]).tolist() for run in _runs(hidden > 0.5)]
    return Signs(logits, points_px, arcs, float(hidden.mean()))


def outside_picture(skull: Ellipse, size: tuple[int, int]) -> Array:
    """For each arc."""
    bone = _bone(skull)
    return np.asarray(((bone < 0) | (bone > np.subtract(size, 1))).any(axis=1))


def _bone(skull: Ellipse) -> Points:
    return np.asarray((skull.outline(ARCS) - (skull.cx, skull.cy)) * _BONE_RADIUS + (skull.cx, skull.cy))


def sigmoid(logits: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(logits, 2)))


def _sampled(look: Look, name: str, points: Points) -> Array:
    places = affine.apply(np.linalg.inv(look.crop_to_image @ MAPS_TO_CROP), points).astype(np.float32)
    return cv2.remap(look.maps[MAPS.index(name)], places[None], None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0]


def _peak(look: Look, name: str) -> tuple[float, Points]:
    _, height, _, place = cv2.minMaxLoc(look.maps[MAPS.index(name)])
    return height, affine.apply(look.crop_to_image @ MAPS_TO_CROP, place)


def _runs(flags: Array) -> list[Array]:
    """The indices of each run of two or more, around a ring."""
    order = np.roll(np.arange(len(flags)), -int(flags.argmin()))
    runs = np.split(order, np.flatnonzero(np.diff(flags[order])) + 1)
    return [run for run in runs if flags[run[0]] and len(run) > 1]
