"""The head circumference, with BPD and OFD."""

import math
from functools import partial
from pathlib import Path

from fetalus.growth.charts import DicomCode
from fetalus.images.scan import Image
from fetalus.measurements.ellipses.signs import Signs
from fetalus.measurements.findings import UNCONFIRMED, Audit, Correction, Finding, PlaneVerdict
from fetalus.measurements.head import checklist, references
from fetalus.measurements.head.methods import METHODS
from fetalus.measurements.head.neural import find_heads, load_head_model
from fetalus.measurements.parts import RATIOS, Evidence, Quantity, Tolerance, Verdict
from fetalus.measurements.protocol import DEFAULT_METHOD, Finder, Measurement
from fetalus.measurements.shapes import EllipseKind

BY_HAND = Tolerance(0.0, 0.03)  # one sonographer's 95% limits on repeating the HC (Sarris 2012)
# What makes a plane nonstandard, by the criterion whose passing would mend it.
_FAULTS = {
    "no_cerebellum": "through the cerebellum",
    "thalami": "too near the top of the skull",
    "symmetric": "oblique, or too low",
}


class Head(Measurement):
    task = "hc"
    view = subject = "head"
    good_view = "the head in a standard plane"

    shape = EllipseKind("HC", ("OFD", "BPD"), usual_axis_ratio=0.8)
    quantities = (
        Quantity(
            "hc",
            "HC",
            lambda skull: skull.perimeter,
            DicomCode("11984-2", "LN", "Head Circumference"),
            references=references.HC,
        ),
        Quantity(
            "bpd",
            "BPD",
            lambda skull: 2 * skull.b,
            DicomCode("11820-8", "LN", "Biparietal Diameter"),
            remark="outer to outer",
            references=references.BPD,
        ),
        Quantity(
            "ofd",
            "OFD",
            lambda skull: 2 * skull.a,
            DicomCode("11851-3", "LN", "Occipital-Frontal Diameter"),
            references=references.OFD,
        ),
        Quantity(
            "cephalic_index",
            "Cephalic index",
            lambda skull: 100 * skull.b / skull.a,
            DicomCode("11823-2", "LN", "Cephalic Index"),
            RATIOS,
            unit="%",
        ),
    )
    possible_mm = (30.0, 420.0)
    repeat_share = 0.049  # Sarris 2012
    criteria = checklist.CRITERIA
    judges_plane = True
    methods = METHODS

    def finder(self, method: str, model: Path | str | None, threads: int) -> Finder:
        from fetalus.measurements.head.plane_search import head_planes

        network = load_head_model(model if method == DEFAULT_METHOD else None, threads)
        by_network, planes = partial(find_heads, network), partial(head_planes, network.run)
        if method == DEFAULT_METHOD:
            return Finder(network.version, by_network, planes)
        from fetalus.measurements.head.classic.method import find_classic, load_system

        system = load_system(method, model, threads)
        return Finder(system.version, lambda image: find_classic(self, system, image, by_network(image)), planes)

    def audit(self, image: Image, finding: Finding, correction: Correction) -> Audit:
        drawn, details = correction.shapes.get(self.shape.key), finding.details
        if finding.refusal and not drawn:
            return Audit(shapes=finding.shapes, refusal=finding.refusal)
        skull, signs = drawn or finding.shapes[self.shape.key], Signs.of(finding)
        criteria = correction.over(checklist.judge(image, skull, signs))
        plane, obstacle = _plane(details.get("plane"), details.get("fault"), criteria, correction)
        tolerance = BY_HAND if drawn else Tolerance(**details["tolerance"])
        # Whoever drags the ellipse sees no more of a hidden skull than the network does.
        hidden_error = 0 if correction.overrides.get("whole_skull") else details.get("hidden_error", 0)
        tolerance = Tolerance(tolerance.floor_mm, math.hypot(tolerance.share, hidden_error))
        is_partial = signs and not criteria["whole_skull"].passed
        return Audit(
            shapes={self.shape.key: skull},
            obstacle=obstacle,
            criteria=criteria,
            plane=plane,
            tolerance=tolerance,
            quality=details.get("quality"),
            notes=("Part of the skull is not seen, so the interval is wider.",) if is_partial else (),
        )

    def evidence(self, criterion: str, image: Image, finding: Finding, audit: Audit) -> Evidence:
        return checklist.evidence_for(criterion, image, audit.shapes[self.shape.key], Signs.of(finding))


def _plane(
    found: PlaneVerdict | None, fault: str | None, criteria: dict[str, Verdict], correction: Correction
) -> tuple[PlaneVerdict | None, str | None]:
    """The verdict, and why it gives no date. A criterion that fails is not yet a plane that cannot be measured."""
    if correction.overrides.get("no_cerebellum") is False:
        found, fault = "nonstandard", "no_cerebellum"
    elif fault and criteria[fault].overridden and criteria[fault].passed:
        found = "standard"
    plane = correction.plane or found
    if plane != "nonstandard":
        return plane, None if plane else UNCONFIRMED
    return plane, (
        f"The plane is nonstandard{f' ({_FAULTS[fault]})' if fault else ''}, so there is no date or centile. "
        "Show the midline, the thalami and the cavum, without the cerebellum."
    )


MEASUREMENT = Head()
