"""From a mask or calipers in pixels to verdicts, millimeters and dates. A user's correction enters here too."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fetalus.arrays import Points
from fetalus.crl.criteria import (
    CALIPERS,
    CRITERIA,
    CRITERIA_MADE_FROM_MM,
    ENDS,
    PASS_MARK,
    criteria_apply,
    judge,
)
from fetalus.crl.ends import judge_ends, load_ends_model
from fetalus.crl.field import scanned_field
from fetalus.crl.finding import CrlCorrection, CrlFinding, vouched_ends
from fetalus.crl.interval import starting_tolerance, widened
from fetalus.crl.outline import outline_of
from fetalus.crl.visibility import ends_seen
from fetalus.growth.dating import Pregnancy, date_pregnancy
from fetalus.images.scan import Image
from fetalus.result import Result, Tolerance, Verdict

POSSIBLE_CRL_MM = (2.0, 160.0)
NO_FETUS = "No first-trimester fetus in profile was found. Show head and body in one sagittal view."
# Frames are ranked by points: one for each pass, and up to one for the network's steadiness.
_POINTS_FOR_A_DATE = 3
_MOST_POINTS = len(CRITERIA) + _POINTS_FOR_A_DATE + 1


def assess_crl(image: Image, finding: CrlFinding, correction: CrlCorrection, pregnancy: Pregnancy) -> Result:
    """The criteria mapper. Only the small network that judges the ends runs here, so this can follow a drag."""
    aspect, found = image.calibration.pixel_aspect, finding.result
    labels = finding.labels if correction.labels is None else correction.labels
    outline = None if labels is None else outline_of(labels, aspect)
    vouched = vouched_ends(finding, correction, outline)
    if any(vouched):
        found = replace(found, status="unscaled", reason=None, pixel_size_mm=None, scale_source=None)
    if found.status == "refused":
        return found
    found = replace(found, corrected=bool(correction), reviewed=bool(correction))
    if correction.ends_px:
        ends = np.multiply(correction.ends_px, (1, aspect))
    elif outline:
        ends = outline.ends
    else:
        return found.with_scale(image.calibration.scale()).refused(NO_FETUS)
    if math.dist(*ends) < 2:
        return found.refused("Both calipers are in one place. Put one on the crown and one on the rump.")

    model = load_ends_model()
    opinions = judge_ends(model, image, ends, outline)
    ends_px, seen, pane_width = ends / (1, aspect), [True, True], float(image.size[0])
    if outline:
        scanned = scanned_field(image, outline)
        pane_width = min(pane_width, float(np.ptp(scanned[:, 0])))
        if not correction.ends_px:
            seen = ends_seen(image, outline, scanned, opinions, finding.has_landmarks, vouched)
    if pane := image.calibration.pane_around(image.clip(ends_px)):
        pane_width = pane[2] - pane[0] + 1.0
    criteria = judge(ends, outline, pane_width, opinions, seen, model.card["posture"])
    criteria |= {name: _overridden(criteria[name], passed) for name, passed in correction.overrides.items()}
    result = replace(found.with_scale(image.scale_at(ends_px)), criteria=criteria)
    if missing := " and the ".join(name for name, is_seen in zip(ENDS, seen, strict=True) if not is_seen):
        return replace(result, quality=None).refused(
            f"The {missing} cannot be seen, so there is no CRL. Show the whole fetus, clear of shadows and of the "
            "scan's edge."
        )
    tolerance = starting_tolerance(None if finding.labels is None else finding.tolerance, bool(correction.ends_px))
    return _measured(result, criteria, ends_px, image, tolerance, pregnancy)


def why_no_date(criteria: Mapping[str, Verdict], crl_mm: float | None) -> str | None:
    """For an image in which both ends are seen."""
    score, is_embryo = _score(criteria), not criteria_apply(crl_mm)
    if score >= PASS_MARK or (is_embryo and all(criteria[name].passed for name in CALIPERS)):
        return None
    if is_embryo:
        unclear = " ".join(criteria[name].reason for name in CALIPERS if not criteria[name].passed)
        return f"No date: under {CRITERIA_MADE_FROM_MM:g} mm it takes two clear ends, or {PASS_MARK} passes. {unclear}"
    return f"No date: only {score} of {len(CRITERIA)} criteria pass, and {PASS_MARK} are needed. Follow their advice."


def _measured(
    result: Result,
    criteria: Mapping[str, Verdict],
    ends_px: Points,
    image: Image,
    tolerance: Tolerance,
    pregnancy: Pregnancy,
) -> Result:
    crl_mm = math.dist(*(ends_px * result.pixel_size_mm)) if result.pixel_size_mm else None
    score, obstacle = _score(criteria), why_no_date(criteria, crl_mm)
    quality = (score + _POINTS_FOR_A_DATE * (obstacle is None) + (result.quality or 1)) / _MOST_POINTS
    crown_px, rump_px = ((x, y) for x, y in ends_px.tolist())
    result = replace(result, crown_px=crown_px, rump_px=rump_px, quality=quality)
    if crl_mm is not None and not POSSIBLE_CRL_MM[0] <= crl_mm <= POSSIBLE_CRL_MM[1]:
        return result.wrongly_scaled(crl_mm)
    result = replace(result, score=score, acceptable=score >= PASS_MARK)
    if crl_mm is None:
        return result.unscaled(image.calibration)
    tolerance, why_wider = widened(tolerance, criteria, crl_mm)
    error_mm = tolerance.half_width_mm(crl_mm)
    result = replace(result, status="measured", crl_mm=crl_mm, crl_interval_mm=(crl_mm - error_mm, crl_mm + error_mm))
    if why_wider:
        result = result.noted(why_wider)
    if not criteria_apply(crl_mm):
        result = result.noted(
            f"The criteria were made for older fetuses. Under {CRITERIA_MADE_FROM_MM:g} mm, two clear ends are enough."
        )
    if obstacle:
        return replace(result, reason=obstacle)
    return result.dated(date_pregnancy("crl", crl_mm, pregnancy, error_mm))


def _score(criteria: Mapping[str, Verdict]) -> int:
    return sum(verdict.passed for verdict in criteria.values())


def _overridden(verdict: Verdict, passed: bool) -> Verdict:
    return Verdict(
        passed, verdict.value, f"Set to {'pass' if passed else 'fail'} by the user. Found: {verdict.reason}", True
    )
