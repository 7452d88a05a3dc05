"""The femur length, between the ends of the ossified shaft."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from fetalus.arrays import Points
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.lines import tilt_deg
from fetalus.growth.charts import DicomCode
from fetalus.images.scan import Image
from fetalus.measurements.ellipses.signs import closed
from fetalus.measurements.femur.neural import find_femur, load_femur_model
from fetalus.measurements.femur.references import FL
from fetalus.measurements.findings import Audit, Correction, Finding
from fetalus.measurements.magnification import MAGNIFICATION, Magnification
from fetalus.measurements.parts import LONG_BONES, NOT_JUDGED, Criterion, Evidence, Quantity, Tolerance, Verdict
from fetalus.measurements.protocol import Finder, Measurement
from fetalus.measurements.shapes import LineKind

BY_HAND = Tolerance(0.0, 0.06)
_MAGNIFICATION = Magnification("femur", 0.3)
_LEVEL_WITHIN_DEG, _STEEPEST_DEG = 30, 55
_END_RING = 0.07  # of the length
_ENDS = ("Both ends are clear.", "An end is blurred; turn the probe until both are blunt and sharp.")
_TOO_STEEP = (
    "The femur runs along the beam, which shortens it, so there is no centile or weight. "
    "Move the probe until it lies across the screen."
)


class Femur(Measurement):
    task = "fl"
    view = subject = "femur"
    good_view = "the whole femur"

    shape = LineKind("FL")
    quantities = (
        Quantity(
            "fl",
            "FL",
            lambda ends: math.dist(*ends),
            DicomCode("11963-6", "LN", "Femur Length"),
            LONG_BONES,
            references=FL,
        ),
    )
    possible_mm = (4.0, 100.0)
    repeat_share = 0.07
    criteria = (
        Criterion("ends_clear", "Ends clear", "confidence", "{:.2f}"),
        Criterion("horizontal", "Horizontal", "deg", "{:.0f}°"),
        MAGNIFICATION,
    )

    def finder(self, method: str, model: Path | str | None, threads: int) -> Finder:
        network = load_femur_model(model, threads)
        return Finder(network.version, partial(find_femur, network))

    def audit(self, image: Image, finding: Finding, correction: Correction) -> Audit:
        drawn, details = correction.shapes.get(self.shape.key), finding.details
        if finding.refusal and not drawn:
            return Audit(shapes=finding.shapes, refusal=finding.refusal)
        ends = drawn or finding.shapes[self.shape.key]
        criteria = {
            "ends_clear": Verdict.from_logit(details["clear_logit"], *_ENDS) if details else NOT_JUDGED,
            "horizontal": _horizontal(image, np.array(ends)),
            "magnification": _MAGNIFICATION.verdict(image, np.array(ends)),
        }
        criteria = correction.over(criteria)
        is_too_steep = not criteria["horizontal"].passed and (criteria["horizontal"].value or 0) > _STEEPEST_DEG
        return Audit(
            shapes={self.shape.key: ends},
            obstacle=_TOO_STEEP if is_too_steep else None,
            criteria=criteria,
            tolerance=BY_HAND if drawn else Tolerance(**details["tolerance"]),
            quality=details.get("quality"),
        )

    def evidence(self, criterion: str, image: Image, finding: Finding, audit: Audit) -> Evidence:
        ends = np.array(audit.shapes[self.shape.key])
        if criterion == "magnification":
            return _MAGNIFICATION.evidence(image, ends)
        if criterion == "horizontal":
            corner = (ends[1, 0], ends[0, 1])
            return Evidence((np.array([corner, *ends]),), f"{_horizontal(image, ends).value:.0f} degrees")
        radius_px = _END_RING * math.dist(*ends)
        return Evidence(tuple(closed(Ellipse(x, y, radius_px, radius_px, 0)) for x, y in ends), "ends")


def _horizontal(image: Image, ends: Points) -> Verdict:
    tilt = tilt_deg(*ends * (1, image.calibration.pixel_aspect))
    lies = f"The femur lies {tilt:.0f}° from the horizontal"
    if tilt <= _LEVEL_WITHIN_DEG:
        return Verdict(True, tilt, f"{lies}.")
    return Verdict(False, tilt, f"{lies}; move the probe until it is within {_LEVEL_WITHIN_DEG}°.")


MEASUREMENT = Femur()
