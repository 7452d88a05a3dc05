"""The seven criteria of Cengiz, Hamdi and Yaqub (2022). docs/crl.md gives the source of each threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Points
from fetalus.geometry.lines import tilt_deg
from fetalus.measurements.crl.outline import Outline
from fetalus.measurements.crl.posture import Neck, PostureWeights, neck_of
from fetalus.measurements.parts import Criterion, Verdict

CRITERIA = (
    Criterion("neutral_position", "Neutral position", "gap_share", "{:.1%}"),
    Criterion("horizontal", "Horizontal", "deg", "{:.0f}°"),
    Criterion("palate", "Palate", "share", "{:.1%}"),
    Criterion("magnification", "Magnification", "share", "{:.0%}"),
    Criterion("left_caliper", "Left caliper", "contrast", "{:.2f}"),
    Criterion("right_caliper", "Right caliper", "contrast", "{:.2f}"),
    Criterion("face_up", "Face up", "offset_share", "{:+.2f}"),
)
CRITERION_NAMES = tuple(criterion.name for criterion in CRITERIA)
PASS_MARK = 4
ENDS = ("crown", "rump")
CALIPERS = ("left_caliper", "right_caliper")
CRITERIA_MADE_FROM_MM = 45.0

_LARGEST_TILT_DEG = 15
_SMALLEST_PALATE = 0.003  # of the head's area
_SMALLEST_WIDTH_SHARE = 0.6
_POSTURE_ADVICE = {
    "neutral": "",
    "flexed": ", so the CRL reads short; wait for fluid between chin and chest",
    "extended": ", so the CRL reads long; wait until the fetus relaxes",
}
_NO_MASK = Verdict(
    False, None, "Not judged, because head and body are not outlined. Judge it yourself, or draw the mask."
)


@dataclass(frozen=True)
class EndOpinion:
    clarity: float  # 0 to 1
    is_hidden: bool  # by a shadow, or beyond the scanned area

    @property
    def is_clear(self) -> bool:
        """Whether the skin shows, against fluid or against the wall."""
        return self.clarity > 0.5


def criteria_apply(crl_mm: float | None) -> bool:
    """An embryo is curled by nature, and has no palate yet."""
    return crl_mm is None or crl_mm >= CRITERIA_MADE_FROM_MM


def end_of(caliper: Verdict) -> str:
    """Crown or rump. A caliper's reason always names its end, in stored results too."""
    return "crown" if "crown" in caliper.reason else "rump"


def judge(
    ends: Points,
    outline: Outline | None,
    pane_width: float,
    opinions: Sequence[EndOpinion],
    seen: Sequence[bool],
    posture_weights: PostureWeights,
) -> dict[str, Verdict]:
    """`ends` are crown and rump in square pixels, and `seen` says whether each can be seen."""
    calipers = [_caliper(*about_end) for about_end in zip(ENDS, opinions, seen, strict=True)]
    left, right = calipers if ends[0, 0] <= ends[1, 0] else calipers[::-1]
    return {
        "neutral_position": _posture(neck_of(outline, ends), posture_weights) if outline else _NO_MASK,
        "horizontal": _horizontal(tilt_deg(*ends)),
        "palate": _palate(outline.share_of_head(outline.palate)) if outline else _NO_MASK,
        "magnification": _magnification(float(np.ptp(ends[:, 0])) / pane_width),
        "left_caliper": left,
        "right_caliper": right,
        "face_up": _face_up(outline, ends) if outline else _NO_MASK,
    }


def _posture(neck: Neck | None, weights: PostureWeights) -> Verdict:
    if neck is None:
        return Verdict(False, None, "Not judged, because head and body do not meet. Correct the mask at the neck.")
    posture = neck.posture(weights)
    return Verdict(
        posture == "neutral",
        neck.gap_share,
        f"{posture.title()}: the gap under the chin is {neck.gap_share:.1%} of the head and the neck's angle is "
        f"{neck.angle_deg:.0f} degrees{_POSTURE_ADVICE[posture]}.",
    )


def _horizontal(tilt: float) -> Verdict:
    if tilt <= _LARGEST_TILT_DEG:
        return Verdict(True, tilt, f"Tilted {tilt:.0f} degrees, which is within {_LARGEST_TILT_DEG}.")
    digits = 1 if tilt < _LARGEST_TILT_DEG + 1 else 0
    return Verdict(
        False,
        tilt,
        f"Tilted {tilt:.{digits}f} degrees; bring the fetus within {_LARGEST_TILT_DEG} degrees of horizontal.",
    )


def _palate(share: float) -> Verdict:
    if share >= _SMALLEST_PALATE:
        return Verdict(True, share, "The palate is seen, so the plane is mid-sagittal.")
    return Verdict(False, share, "No palate is seen; move to the midline, where it shows as a bright bar.")


def _magnification(share: float) -> Verdict:
    if share > _SMALLEST_WIDTH_SHARE:
        return Verdict(True, share, f"The fetus spans {share:.0%} of the scan's width.")
    return Verdict(
        False, share, f"The fetus spans {share:.0%} of the scan's width; zoom in to over {_SMALLEST_WIDTH_SHARE:.0%}."
    )


def _caliper(name: str, opinion: EndOpinion, is_seen: bool) -> Verdict:
    if not is_seen:
        return Verdict(False, opinion.clarity, f"The {name} is out of view or in shadow; zoom out or move the probe.")
    if opinion.is_clear:
        return Verdict(True, opinion.clarity, f"The skin at the {name} stands out clearly.")
    return Verdict(
        False, opinion.clarity, f"The skin at the {name} is unclear; find a view that shows it, or adjust the gain."
    )


def _face_up(outline: Outline, ends: Points) -> Verdict:
    offset = outline.back_offset(ends)
    depth = math.copysign(math.hypot(*offset), offset[1]) / math.dist(*ends)
    if depth > 0:
        return Verdict(True, depth, "The fetus faces the probe.")
    return Verdict(
        False, depth, "The fetus faces away from the probe; wait for it to turn, or scan from the other side."
    )
