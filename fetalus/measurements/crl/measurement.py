"""The crown-rump length, and its audit by seven criteria."""

import math
from functools import partial
from pathlib import Path

from fetalus.growth.charts import DicomCode
from fetalus.images.scan import Image
from fetalus.measurements.crl.audit import audit_fetus
from fetalus.measurements.crl.criteria import CALIPERS, CRITERIA, PASS_MARK, end_of
from fetalus.measurements.crl.evidence import evidence_for
from fetalus.measurements.crl.neural import load_crl_model, outline_fetus
from fetalus.measurements.crl.references import CRL
from fetalus.measurements.crl.structures import STRUCTURES
from fetalus.measurements.findings import Audit, Correction, Finding
from fetalus.measurements.parts import EARLY_GESTATION, Criterion, Evidence, Quantity, Verdict
from fetalus.measurements.protocol import Finder, Measurement
from fetalus.measurements.shapes import LineKind, MaskKind


class CrownRump(Measurement):
    task = "crl"
    view = "profile"
    subject = "fetus"
    good_view = "the whole fetus well enough"
    caution = "The automatic calipers are experimental. Check them on the image."

    shape = LineKind("CRL", end_names=("crown", "rump"))
    mask = MaskKind("Fetus", STRUCTURES)
    quantities = (
        Quantity(
            "crl",
            "CRL",
            lambda ends: math.dist(*ends),
            DicomCode("11957-8", "LN", "Crown Rump Length"),
            EARLY_GESTATION,
            references=CRL,
        ),
    )
    possible_mm = (2.0, 160.0)
    repeat_share = 0.09  # Souka 2012
    criteria = CRITERIA
    pass_mark = PASS_MARK

    def finder(self, method: str, model: Path | str | None, threads: int) -> Finder:
        network = load_crl_model(model, threads)
        return Finder(network.version, partial(outline_fetus, network))

    def audit(self, image: Image, finding: Finding, correction: Correction) -> Audit:
        return audit_fetus(image, finding, correction)

    def evidence(self, criterion: str, image: Image, finding: Finding, audit: Audit) -> Evidence:
        return evidence_for(criterion, audit, image.calibration.pixel_aspect)

    def title_of(self, criterion: Criterion, verdict: Verdict) -> str:
        return f"{criterion.title} ({end_of(verdict)})" if criterion.name in CALIPERS else criterion.title


MEASUREMENT = CrownRump()
