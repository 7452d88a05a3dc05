"""From a mask or calipers in pixels to verdicts, millimeters and dates. A user's correction enters here too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fetalus.arrays import Gray, Point
from fetalus.crl.criteria import CRITERIA, NEEDED_FOR_DATING, PASS_MARK, judge
from fetalus.crl.field import ends_in_view, scanned_field
from fetalus.crl.outline import outline_of
from fetalus.growth.dating import Pregnancy, date_pregnancy
from fetalus.images.scan import Image
from fetalus.result import Result, Tolerance, Verdict

POSSIBLE_CRL_MM = (2.0, 160.0)
CRITERIA_MADE_FROM_MM = 45.0
NO_FETUS = "No first-trimester fetus in profile was found. Show head and body in one sagittal view."
# One sonographer's 95% limits on repeating the CRL (Souka 2012).
BY_HAND = Tolerance(0.0, 0.085)


@dataclass(frozen=True)
class Marks:
    """What was drawn on an image, by the network or by a person."""

    labels: Gray | None
    ends_px: tuple[Point, Point] | None = None  # calipers placed by hand, which need no mask
    ends_seen: tuple[bool, bool] = (True, True)  # the network's opinion of crown and rump
    overrides: Mapping[str, bool] = field(default_factory=dict)


def assess_crl(image: Image, marks: Marks, found: Result, tolerance: Tolerance, pregnancy: Pregnancy) -> Result:
    """The criteria mapper: a pure function of image, marks and scale."""
    aspect = image.calibration.pixel_aspect
    outline = None if marks.labels is None else outline_of(marks.labels, aspect)
    if marks.ends_px:
        ends = np.multiply(marks.ends_px, (1, aspect))
    elif outline:
        ends = outline.ends
    else:
        return found.with_scale(image.calibration.scale()).refused(NO_FETUS)
    if math.dist(*ends) < 2:
        return found.refused("Both calipers are in one place. Put one on the crown and one on the rump.")
    ends_px, seen, pane_width = ends / (1, aspect), (True, True), float(image.size[0])
    if outline:
        scanned = scanned_field(image, outline)
        pane_width = min(pane_width, float(np.ptp(scanned[:, 0])))
        if not marks.ends_px:
            crown_seen, rump_seen = np.logical_and(marks.ends_seen, ends_in_view(image, outline, scanned)).tolist()
            seen = crown_seen, rump_seen
    if pane := image.calibration.pane_around(image.clip(ends_px)):
        pane_width = pane[2] - pane[0] + 1.0
    criteria = judge(image, ends, outline, pane_width, aspect, seen)
    criteria |= {name: _overridden(criteria[name], passed) for name, passed in marks.overrides.items()}
    scale, score = image.scale_at(ends_px), sum(verdict.passed for verdict in criteria.values())
    result = replace(found.with_scale(scale), criteria=criteria, score=score)
    if not all(seen):
        missing = " and the ".join(name for name, is_seen in zip(("crown", "rump"), seen, strict=True) if not is_seen)
        return replace(result, quality=None).refused(
            f"The {missing} cannot be seen, so there is no CRL. Zoom out until the whole fetus is in view."
        )
    obstacle = why_no_date(criteria)
    (crown_x, crown_y), (rump_x, rump_y) = ends_px.tolist()
    # The audit ranks frames, a datable one first. The network's steadiness breaks ties.
    quality = (score + 3 * (obstacle is None) + (found.quality or 1)) / 11
    result = replace(
        result, crown_px=(crown_x, crown_y), rump_px=(rump_x, rump_y), acceptable=score >= PASS_MARK, quality=quality
    )
    if scale is None:
        return result.unscaled(image.calibration)
    crl_mm = math.dist(*(ends_px * scale.size_mm))
    if not POSSIBLE_CRL_MM[0] <= crl_mm <= POSSIBLE_CRL_MM[1]:
        return result.wrongly_scaled(crl_mm)
    error_mm = tolerance.half_width_mm(crl_mm)
    result = replace(result, status="measured", crl_mm=crl_mm, crl_interval_mm=(crl_mm - error_mm, crl_mm + error_mm))
    if crl_mm < CRITERIA_MADE_FROM_MM:
        result = result.noted(
            f"The criteria were made for older fetuses, with a CRL of {CRITERIA_MADE_FROM_MM:g} mm or more."
        )
    if obstacle:
        return replace(result, reason=obstacle)
    return result.dated(date_pregnancy("crl", crl_mm, pregnancy, error_mm))


def _overridden(verdict: Verdict, passed: bool) -> Verdict:
    return Verdict(
        passed, verdict.value, f"Set to {'pass' if passed else 'fail'} by the user. Found: {verdict.reason}", True
    )


def why_no_date(criteria: dict[str, Verdict]) -> str | None:
    score = sum(verdict.passed for verdict in criteria.values())
    failed = [name for name in NEEDED_FOR_DATING if not criteria[name].passed]
    if score < PASS_MARK:
        return (
            f"No date: only {score} of {len(CRITERIA)} criteria pass, and {PASS_MARK} are needed. Follow their advice."
        )
    names = ", ".join(CRITERIA[name].lower() for name in failed)
    return f"No date (failed: {names}). {criteria[failed[0]].reason}" if failed else None
