"""Runs the black-box classifiers that the CRL paper compares itself with."""

from pathlib import Path

from fetalus.arrays import Gray
from fetalus.images.crops import Pyramid, whole_crop
from fetalus.inference import load_model
from fetalus.measurements.crl.criteria import CRITERION_NAMES

BASELINE_CROP_SIZE = (256, 192)
BASELINE_TASK = "evaluate crl --baseline"


def baseline_crop(pixels: Gray) -> Gray:
    pyramid = Pyramid(pixels)
    return pyramid.crop(whole_crop(pyramid.size, BASELINE_CROP_SIZE), BASELINE_CROP_SIZE)


def baseline_verdicts(model: Path, pixels: Gray) -> dict[str, bool]:
    (logits,) = load_model(model, BASELINE_TASK).run(baseline_crop(pixels))
    return dict(zip(CRITERION_NAMES, (logits > 0).tolist(), strict=True))
