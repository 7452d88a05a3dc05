"""The abdominal circumference, on the outer skin."""

import math
from functools import partial
from pathlib import Path

from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.growth.charts import DicomCode
from fetalus.images.scan import Image
from fetalus.measurements.abdomen.neural import find_abdomens, load_abdomen_model
from fetalus.measurements.abdomen.references import AC
from fetalus.measurements.ellipses.signs import Signs, closed
from fetalus.measurements.findings import UNCONFIRMED, Audit, Correction, Finding, PlaneVerdict
from fetalus.measurements.magnification import MAGNIFICATION, Magnification
from fetalus.measurements.parts import NOT_JUDGED, Criterion, Evidence, Quantity, Tolerance, Verdict
from fetalus.measurements.protocol import Finder, Measurement
from fetalus.measurements.shapes import EllipseKind

BY_HAND = Tolerance(0.0, 0.053)  # one sonographer's 95% limits on repeating the AC (Sarris 2012)
_MAGNIFICATION = Magnification("abdomen", 0.5)
_LANDMARKS = {  # the reason for a pass and for a failure
    "stomach": ("The stomach is seen.", "The stomach is not seen; slide along the trunk until its dark bubble shows."),
    "vein": (
        "The umbilical vein is seen.",
        "The umbilical vein is not seen; move until a short piece of it shows in the liver.",
    ),
}
_ROUND_FROM, _OBLIQUE_UNDER = 0.82, 0.72  # short axis over long axis
_PARTLY_HIDDEN_FROM = 0.12  # of the outline
_NONSTANDARD = (
    "The plane is nonstandard{}, so there is no centile or weight. "
    "Cut straight across the trunk, through the stomach and the umbilical vein."
)


class Abdomen(Measurement):
    task = "ac"
    view = subject = "abdomen"
    good_view = "the abdomen in a standard plane"

    shape = EllipseKind("AC", ("Long diameter", "Short diameter"), usual_axis_ratio=0.94)
    quantities = (
        Quantity(
            "ac",
            "AC",
            lambda skin: skin.perimeter,
            DicomCode("11979-2", "LN", "Abdominal Circumference"),
            references=AC,
        ),
    )
    possible_mm = (25.0, 480.0)
    repeat_share = 0.07  # between Sarris's 5.3% for one sonographer and 8.8% for two
    criteria = (
        Criterion("stomach", "Stomach", "confidence", "{:.2f}"),
        Criterion("vein", "Umbilical vein", "confidence", "{:.2f}"),
        Criterion("round", "Round", "ratio", "{:.2f}"),
        MAGNIFICATION,
    )
    judges_plane = True

    def finder(self, method: str, model: Path | str | None, threads: int) -> Finder:
        network = load_abdomen_model(model, threads)
        return Finder(network.version, partial(find_abdomens, network))

    def audit(self, image: Image, finding: Finding, correction: Correction) -> Audit:
        drawn, details = correction.shapes.get(self.shape.key), finding.details
        if finding.refusal and not drawn:
            return Audit(shapes=finding.shapes, refusal=finding.refusal)
        skin, signs = drawn or finding.shapes[self.shape.key], Signs.of(finding)
        criteria = {
            name: Verdict.from_logit(signs.logits[name], *why) if signs else NOT_JUDGED
            for name, why in _LANDMARKS.items()
        }
        criteria |= {"round": _roundness(image, skin), "magnification": _MAGNIFICATION.verdict(image, skin.outline(32))}
        criteria = correction.over(criteria)
        plane, obstacle = _plane(details.get("plane"), criteria, correction)
        tolerance = BY_HAND if drawn else Tolerance(**details["tolerance"])
        is_partial = signs and signs.hidden_share > _PARTLY_HIDDEN_FROM
        return Audit(
            shapes={self.shape.key: skin},
            obstacle=obstacle,
            criteria=criteria,
            plane=plane,
            tolerance=Tolerance(tolerance.floor_mm, math.hypot(tolerance.share, details.get("hidden_error", 0))),
            quality=details.get("quality"),
            notes=("Part of the skin line is not seen, so the interval is wider.",) if is_partial else (),
        )

    def evidence(self, criterion: str, image: Image, finding: Finding, audit: Audit) -> Evidence:
        skin, signs = audit.shapes[self.shape.key], Signs.of(finding)
        if criterion == "magnification":
            return _MAGNIFICATION.evidence(image, skin.outline(32))
        if criterion == "round":
            return Evidence((closed(skin),), f"short over long: {_roundness(image, skin).value:.2f}")
        return signs.landmark(criterion, signs.logits[criterion] > 0, skin) if signs else Evidence()


def _roundness(image: Image, skin: Ellipse) -> Verdict:
    in_body = skin.transformed(affine.scaling(1, image.calibration.pixel_aspect))
    if (ratio := in_body.b / in_body.a) >= _ROUND_FROM:
        return Verdict(True, ratio, "The cut is nearly round.")
    return Verdict(False, ratio, "The cut is oval; turn the probe square to the spine, and press less.")


def _plane(
    found: PlaneVerdict | None, criteria: dict[str, Verdict], correction: Correction
) -> tuple[PlaneVerdict | None, str | None]:
    """The verdict, and why it gives no centile. One landmark that is missing is not yet a wrong level."""
    landmarks, roundness, fault = [criteria[name] for name in _LANDMARKS], criteria["round"], ""
    if found and all(verdict.passed for verdict in landmarks) and any(verdict.overridden for verdict in landmarks):
        found = "standard"
    if found and not any(verdict.passed for verdict in landmarks):
        found, fault = "nonstandard", " (neither stomach nor vein is seen)"
    if found and not roundness.passed and (roundness.value or 0) < _OBLIQUE_UNDER:
        found, fault = "nonstandard", " (oblique)"
    plane = correction.plane or found
    return plane, {"standard": None, "nonstandard": _NONSTANDARD.format(fault), None: UNCONFIRMED}[plane]


MEASUREMENT = Abdomen()
