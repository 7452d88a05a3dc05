"""The six criteria of a head plane, after Salomon (2006), and their evidence. docs/head.md has the thresholds."""

import numpy as np

from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.scan import Image
from fetalus.measurements.ellipses.signs import Signs, closed
from fetalus.measurements.magnification import MAGNIFICATION, Magnification
from fetalus.measurements.parts import NOT_JUDGED, Criterion, Evidence, Verdict

CRITERIA = (
    Criterion("symmetric", "Symmetric", "confidence", "{:.2f}"),
    Criterion("cavum", "Cavum", "confidence", "{:.2f}"),
    Criterion("thalami", "Thalami", "confidence", "{:.2f}"),
    Criterion("no_cerebellum", "No cerebellum", "confidence", "{:.2f}", is_pictured=True),
    Criterion("whole_skull", "Whole skull", "share", "{:.0%}", is_pictured=True),
    MAGNIFICATION,
)
_REASONS = {  # for a pass and for a failure
    "symmetric": (
        "The midline divides the skull evenly.",
        "The halves are uneven or the midline is faint; rock the probe until it runs through the middle.",
    ),
    "cavum": (
        "The cavum septi pellucidi is seen.",
        "The cavum is not seen; tilt toward the forehead until a dark box breaks the midline.",
    ),
    "thalami": (
        "The thalami are seen.",
        "The thalami are not seen; move toward the base until they lie on both sides of the midline.",
    ),
    "no_cerebellum": (
        "The cerebellum is not in the plane.",
        "The plane passes through the cerebellum; tilt up from the back of the head.",
    ),
}
_SMALLEST_SEEN_SHARE = 0.88
_MAGNIFICATION = Magnification("head", 0.5)
_THALAMI = Ellipse(0, 0, 0.36, 0.34, 0)  # where they lie in a skull that is the unit circle


def judge(image: Image, skull: Ellipse, signs: Signs | None) -> dict[str, Verdict]:
    verdicts = dict.fromkeys((criterion.name for criterion in CRITERIA), NOT_JUDGED)
    if signs:
        verdicts |= {name: Verdict.from_logit(signs.logits[name], *reasons) for name, reasons in _REASONS.items()}
        verdicts["whole_skull"] = _whole_skull(1 - signs.hidden_share)
    return verdicts | {"magnification": _MAGNIFICATION.verdict(image, skull.outline(32))}


def evidence_for(criterion: str, image: Image, skull: Ellipse, signs: Signs | None) -> Evidence:
    if criterion == "magnification":
        return _MAGNIFICATION.evidence(image, skull.outline(32))
    if signs is None:
        return Evidence()
    if criterion == "whole_skull":
        arcs = tuple(np.array(arc) for arc in signs.hidden_px)
        return Evidence(arcs, "not seen") if arcs else Evidence((closed(skull),), "all seen")
    if criterion == "symmetric":
        return Evidence((affine.apply(skull.matrix, [(-1, 0), (0.6, 0), (1, 0)]),), "midline expected")
    is_shown = (signs.logits[criterion] > 0) != (criterion == "no_cerebellum")
    name = criterion.removeprefix("no_")
    if name == "thalami":
        return Evidence((closed(_THALAMI.transformed(skull.matrix)),), name if is_shown else "no thalami")
    return signs.landmark(name, is_shown, skull)


def _whole_skull(seen: float) -> Verdict:
    if seen >= _SMALLEST_SEEN_SHARE:
        return Verdict(True, seen, f"{seen:.0%} of the skull is seen.")
    advice = "move out of the shadow, or widen the field"
    return Verdict(False, seen, f"{1 - seen:.0%} of the skull is in shadow or outside the scan; {advice}.")
