"""From a mask or calipers in pixels to the seven verdicts, and whether the CRL may date."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fetalus.arrays import Points
from fetalus.images.scan import Image
from fetalus.measurements.crl.criteria import (
    CALIPERS,
    CRITERIA,
    CRITERIA_MADE_FROM_MM,
    ENDS,
    PASS_MARK,
    criteria_apply,
    judge,
)
from fetalus.measurements.crl.ends import judge_ends, load_ends_model
from fetalus.measurements.crl.field import scanned_field
from fetalus.measurements.crl.interval import starting_tolerance, widened
from fetalus.measurements.crl.outline import outline_of
from fetalus.measurements.crl.visibility import ends_seen
from fetalus.measurements.crl.vouching import ends_repainted
from fetalus.measurements.findings import Audit, Correction, Finding
from fetalus.measurements.parts import Tolerance, Verdict
from fetalus.measurements.shapes import LineKind, MaskKind

NO_FETUS = "No first-trimester fetus in profile was found. Show head and body in one sagittal view."
# Frames are ranked by points: one for each pass, and up to one for the network's steadiness.
_POINTS_FOR_A_DATE = 3
_MOST_POINTS = len(CRITERIA) + _POINTS_FOR_A_DATE + 1


def audit_fetus(image: Image, finding: Finding, correction: Correction) -> Audit:
    """The criteria mapper. Only the small network that judges the ends runs here, so this can follow a drag."""
    aspect, details = image.calibration.pixel_aspect, finding.details
    found, painted, placed = finding.shapes.get(MaskKind.key), *map(correction.shapes.get, (MaskKind.key, LineKind.key))
    labels = found if painted is None else painted
    outline = None if labels is None else outline_of(labels, aspect)
    audit = Audit(shapes={} if labels is None else {MaskKind.key: labels})
    vouched = [True, True] if placed else ends_repainted(found, painted, outline)
    if finding.refusal and not any(vouched):
        return replace(audit, refusal=finding.refusal)
    if placed:
        ends = np.multiply(placed, (1, aspect))
    elif outline:
        ends = outline.ends
    else:
        return replace(audit, refusal=NO_FETUS)
    if math.dist(*ends) < 2:
        return replace(audit, refusal="Both calipers are in one place. Put one on the crown and one on the rump.")

    model = load_ends_model()
    opinions = judge_ends(model, image, ends, outline)
    ends_px, seen, pane_width = ends / (1, aspect), [True, True], float(image.size[0])
    if outline:
        scanned = scanned_field(image, outline)
        pane_width = min(pane_width, float(np.ptp(scanned[:, 0])))
        if not placed:
            seen = ends_seen(image, outline, scanned, opinions, details.get("ends_seen", (True, True)), vouched)
    if pane := image.calibration.pane_around(image.clip(ends_px)):
        pane_width = pane[2] - pane[0] + 1.0
    criteria = correction.over(judge(ends, outline, pane_width, opinions, seen, model.card["posture"]))
    if missing := " and the ".join(name for name, is_seen in zip(ENDS, seen, strict=True) if not is_seen):
        refusal = (
            f"The {missing} cannot be seen, so there is no CRL. Show the whole fetus, clear of shadows and of the "
            "scan's edge."
        )
        return replace(audit, criteria=criteria, refusal=refusal)
    tolerance = starting_tolerance(None if found is None else Tolerance(**details["tolerance"]), bool(placed))
    audit = replace(audit, criteria=criteria, tolerance=tolerance, quality=details.get("quality"))
    return _with_ends(audit, criteria, ends_px, image)


def why_no_date(criteria: Mapping[str, Verdict], crl_mm: float | None) -> str | None:
    """For an image in which both ends are seen."""
    score, is_embryo = _score(criteria), not criteria_apply(crl_mm)
    if score >= PASS_MARK or (is_embryo and all(criteria[name].passed for name in CALIPERS)):
        return None
    if is_embryo:
        unclear = " ".join(criteria[name].reason for name in CALIPERS if not criteria[name].passed)
        return f"No date: under {CRITERIA_MADE_FROM_MM:g} mm it takes two clear ends, or {PASS_MARK} passes. {unclear}"
    return f"No date: only {score} of {len(CRITERIA)} criteria pass, and {PASS_MARK} are needed. Follow their advice."


def _with_ends(audit: Audit, criteria: Mapping[str, Verdict], ends_px: Points, image: Image) -> Audit:
    """What the verdicts mean depends on the size, since an embryo is judged by its ends alone."""
    scale = image.scale_at(ends_px)
    crl_mm = math.dist(*(ends_px * scale.size_mm)) if scale else None
    obstacle = why_no_date(criteria, crl_mm)
    tolerance, why_wider = widened(audit.tolerance, criteria, crl_mm)
    embryo = f"The criteria were made for older fetuses. Under {CRITERIA_MADE_FROM_MM:g} mm, two clear ends are enough."
    return replace(
        audit,
        shapes={LineKind.key: LineKind.restored(ends_px.tolist()), **audit.shapes},
        obstacle=obstacle,
        tolerance=tolerance,
        quality=(_score(criteria) + _POINTS_FOR_A_DATE * (obstacle is None) + (audit.quality or 1)) / _MOST_POINTS,
        notes=tuple(filter(None, [why_wider, None if criteria_apply(crl_mm) else embryo])),
    )


def _score(criteria: Mapping[str, Verdict]) -> int:
    return sum(verdict.passed for verdict in criteria.values())
