"""Flexed, neutral or extended, from the gap under the chin and the bend of the neck."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fetalus.arrays import Array, Points
from fetalus.geometry.lines import angle_deg
from fetalus.measurements.crl.outline import Outline

PostureWeights = Mapping[str, Sequence[float]]  # for "flexed" and "extended": of `Neck.features`, above 0 if so
# The labelled images stop at the chest, so no more of a whole fetus may count.
_CHEST_REACH = 0.6  # head diameters from the neck


@dataclass(frozen=True)
class Neck:
    gap_share: float  # of the head's area
    bend: Points  # the head's center, the nape and the upper chest's center

    @property
    def angle_deg(self) -> float:
        return angle_deg(*self.bend)

    @property
    def features(self) -> Array:
        """The gap's width in parts of the head's, the angle in radians, and 1 for the offset."""
        return np.array([math.sqrt(self.gap_share), math.radians(self.angle_deg), 1.0])

    def posture(self, weights: PostureWeights) -> str:
        scores = {"neutral": 0.0} | {name: float(self.features @ row) for name, row in weights.items()}
        return max(scores, key=scores.__getitem__)


def neck_of(outline: Outline, ends: Points) -> Neck | None:
    """None where head and body do not meet."""
    nape = outline.nape(ends)
    if outline.neck is None or nape is None:
        return None
    body = outline.edges[1]
    chest = body[np.hypot(*(body - outline.neck.mean(axis=0)).T) < _CHEST_REACH * outline.head_diameter]
    moments = cv2.moments(cv2.convexHull(np.vstack([chest, outline.neck]).astype(np.float32)))
    if not moments["m00"]:
        return None
    chest_center = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return Neck(outline.share_of_head(outline.gap), np.array([outline.head_center, nape, chest_center]))
