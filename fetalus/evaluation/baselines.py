"""Runs the black-box classifiers that the CRL paper compares itself with."""

from pathlib import Path

from fetalus.arrays import Gray
from fetalus.crl.criteria import CRITERIA
from fetalus.images.views import Pyramid, whole_view
from fetalus.inference import load_model

BASELINE_VIEW_SIZE = (256, 192)
BASELINE_TASK = "evaluate crl --baseline"


def baseline_view(pixels: Gray) -> Gray:
    pyramid = Pyramid(pixels)
    return pyramid.view(whole_view(pyramid.size, BASELINE_VIEW_SIZE), BASELINE_VIEW_SIZE)


def baseline_verdicts(model: Path, pixels: Gray) -> dict[str, bool]:
    (logits,) = load_model(model, BASELINE_TASK).run(baseline_view(pixels))
    return dict(zip(CRITERIA, (logits > 0).tolist(), strict=True))
