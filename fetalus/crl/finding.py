"""What the network found of a fetus, what a person changed, and which ends that person vouches for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fetalus.arrays import Gray, Point
from fetalus.crl.outline import Outline
from fetalus.result import Result, Tolerance
from fetalus.structures import GAP

_EDIT_REACH = 0.05  # of the length


@dataclass(frozen=True)
class CrlFinding:
    result: Result  # still without numbers, or refused
    tolerance: Tolerance
    labels: Gray | None = None
    has_landmarks: tuple[bool, bool] = (True, True)  # whether the mask's ends look like a crown and a rump


@dataclass(frozen=True)
class CrlCorrection:
    labels: Gray | None = None
    ends_px: tuple[Point, Point] | None = None  # calipers placed by hand, which need no mask
    overrides: Mapping[str, bool] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.ends_px or self.overrides) or self.labels is not None


def vouched_ends(finding: CrlFinding, correction: CrlCorrection, outline: Outline | None) -> list[bool]:
    """For crown and rump: whether a person placed its caliper, or changed the skin's line there."""
    if correction.ends_px or correction.labels is None or finding.labels is None or outline is None:
        return [bool(correction.ends_px) or correction.labels is not None] * 2
    before, after = ((labels > 0) & (labels != GAP) for labels in (finding.labels, correction.labels))
    changed = np.argwhere(before != after)[:, ::-1] * (1, outline.pixel_aspect)
    return [
        np.hypot(*(changed - end).T).min(initial=math.inf).item() < _EDIT_REACH * outline.length for end in outline.ends
    ]
