"""How sure a CRL is. docs/crl.md says on what each figure was measured."""

from collections.abc import Mapping

from fetalus.measurements.crl.criteria import CALIPERS, criteria_apply, end_of
from fetalus.measurements.parts import Tolerance, Verdict

USUAL = Tolerance(0.0, 0.06)
# One sonographer's 95% limits on repeating the CRL (Souka 2012).
BY_HAND = Tolerance(0.0, 0.085)
FOR_FLEXION, FOR_EXTENSION, FOR_CALIPER = 0.09, 0.04, 0.04  # added to the share
# Models and findings of format 1 hold this where they were not calibrated. It covered failed criteria too.
_UNCALIBRATED_IN_FORMAT_1 = Tolerance(0.0, 0.13)


def starting_tolerance(of_model: Tolerance | None, is_by_hand: bool) -> Tolerance:
    """A mask gets the same interval whoever drew it."""
    if is_by_hand:
        return BY_HAND
    return USUAL if of_model is None or of_model == _UNCALIBRATED_IN_FORMAT_1 else of_model


def widened(start: Tolerance, criteria: Mapping[str, Verdict], crl_mm: float | None) -> tuple[Tolerance, str | None]:
    """The tolerance with each failed posture or caliper added, and a note that says why."""
    causes = {
        f"the skin at the {end_of(criteria[name])} is unclear": FOR_CALIPER
        for name in CALIPERS
        if not criteria[name].passed
    }
    posture = criteria["neutral_position"]
    if criteria_apply(crl_mm) and not posture.passed:
        cause = "the posture is not judged" if posture.value is None else "the posture is not neutral"
        causes[cause] = FOR_EXTENSION if posture.reason.startswith("Extended") else FOR_FLEXION
    if not causes:
        return start, None
    tolerance = Tolerance(start.floor_mm, start.share + sum(causes.values()))
    before, after = (f"±{100 * share:.3g}%" for share in (start.share, tolerance.share))
    return tolerance, f"The interval is widened from {before} to {after}, because {' and '.join(causes)}."
