"""The six criteria of a head plane, after Salomon (2006), and their evidence. docs/head.md has the thresholds."""

import numpy as np

from fetalus.arrays import Points
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.scan import Image
from fetalus.measurements.head.signs import Signs, sigmoid
from fetalus.measurements.parts import Criterion, Evidence, Verdict

CRITERIA = (
    Criterion("symmetric", "Symmetric", "confidence", "{:.2f}"),
    Criterion("cavum", "Cavum", "confidence", "{:.2f}"),
    Criterion("thalami", "Thalami", "confidence", "{:.2f}"),
    Criterion("no_cerebellum", "No cerebellum", "confidence", "{:.2f}", is_pictured=True),
    Criterion("whole_skull", "Whole skull", "share", "{:.0%}", is_pictured=True),
    Criterion("magnification", "Magnification", "share", "{:.0%}"),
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
_SMALLEST_SPAN = 0.5  # of the pane's width or height
_LANDMARK_RADIUS = 0.2  # of the head's short radius
_THALAMI = Ellipse(0, 0, 0.36, 0.34, 0)  # where they lie in a skull that is the unit circle
_NOT_JUDGED = Verdict(False, None, "The network has not judged this. Judge it yourself.")


def judge(image: Image, skull: Ellipse, signs: Signs | None) -> dict[str, Verdict]:
    verdicts = dict.fromkeys((criterion.name for criterion in CRITERIA), _NOT_JUDGED)
    if signs:
        for name, (when_passed, when_failed) in _REASONS.items():
            logit = signs.logits[name]
            verdicts[name] = Verdict(logit > 0, float(sigmoid(logit)), when_passed if logit > 0 else when_failed)
        verdicts["whole_skull"] = _whole_skull(1 - signs.hidden_share)
    return verdicts | {"magnification": _magnification(max(_spans(image, skull)))}


def evidence_for(criterion: str, image: Image, skull: Ellipse, signs: Signs | None) -> Evidence:
    if criterion == "magnification":
        (x0, y0), (x1, y1) = skull.outline().min(axis=0), skull.outline().max(axis=0)
        across, down = _spans(image, skull)
        box = np.array([(x0, y1), (x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        return Evidence((box,), f"{max(across, down):.0%} of the {'width' if across >= down else 'height'}")
    if signs is None:
        return Evidence()
    if criterion == "whole_skull":
        arcs = tuple(np.array(arc) for arc in signs.hidden_px)
        return Evidence(arcs, "not seen") if arcs else Evidence((_closed(skull),), "all seen")
    if criterion == "symmetric":
        return Evidence((affine.apply(skull.matrix, [(-1, 0), (0.6, 0), (1, 0)]),), "midline expected")
    is_shown = (signs.logits[criterion] > 0) != (criterion == "no_cerebellum")
    name = criterion.removeprefix("no_")
    if name == "thalami":
        return Evidence((_closed(_THALAMI.transformed(skull.matrix)),), name if is_shown else "no thalami")
    (x, y), radius_px = signs.points_px[name], _LANDMARK_RADIUS * skull.b
    ring = Ellipse(x, y, radius_px, radius_px, 0) if is_shown else skull
    return Evidence((_closed(ring),), name if is_shown else f"no {name}")


def _closed(ellipse: Ellipse) -> Points:
    return np.asarray(ellipse.outline(32)[[*range(32), 0]])


def _spans(image: Image, skull: Ellipse) -> tuple[float, float]:
    outline = skull.outline(32)
    x0, y0, x1, y1 = image.calibration.pane_around(image.clip(outline)) or (0, 0, *np.subtract(image.size, 1))
    across, down = np.minimum(np.ptp(outline, axis=0) / (x1 - x0 + 1, y1 - y0 + 1), 1).tolist()
    return across, down


def _whole_skull(seen: float) -> Verdict:
    if seen >= _SMALLEST_SEEN_SHARE:
        return Verdict(True, seen, f"{seen:.0%} of the skull is seen.")
    advice = "move out of the shadow, or widen the field"
    return Verdict(False, seen, f"{1 - seen:.0%} of the skull is in shadow or outside the scan; {advice}.")


def _magnification(span: float) -> Verdict:
    if span > _SMALLEST_SPAN:
        return Verdict(True, span, f"The head spans {span:.0%} of the scan.")
    return Verdict(False, span, f"The head spans {span:.0%} of the scan; zoom in to over {_SMALLEST_SPAN:.0%}.")
