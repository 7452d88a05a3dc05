"""Outlines the fetus with a network, and decides whether the outline can be believed."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fetalus.choices import CRL_MODELS
from fetalus.crl.biometry import NO_FETUS
from fetalus.crl.detect import find_fetus
from fetalus.crl.finding import CrlFinding
from fetalus.crl.views import VIEW_SIZE
from fetalus.images.scan import Image
from fetalus.images.views import Pyramid, brighter_side_left, half_views
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.result import Result, Tolerance

_LARGEST_UNSTEADINESS = 0.08
_SHORTEST_PX = 80  # also keeps the overview thumbnails of zoomed scans from being measured


def crl_model_path(model: Path | str | None = None) -> Path:
    """The file of a shipped model's name, of the default, or a user's own."""
    return SHIPPED_MODELS / f"crl-{model or CRL_MODELS[0]}.onnx" if not model or model in CRL_MODELS else Path(model)


def load_crl_model(model: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(crl_model_path(model), "crl", threads)


def outline_fetus(image: Image, model: Model) -> CrlFinding:
    tolerance = Tolerance(**model.card["tolerance"])
    result = Result(task="crl", status="unscaled", method=model.card["architecture"], model_version=model.version)
    pixels, to_image = brighter_side_left(image.pixels)
    pyramid, aspect = Pyramid(pixels), image.calibration.pixel_aspect
    detections = (
        find_fetus(model.run, pyramid, aspect, start) for start in [None, *half_views(image.size, VIEW_SIZE, aspect)]
    )
    seen = next((seen for seen in detections if seen and seen.fetus_logit > model.card["fetus_logit"]), None)
    refusal = result.with_scale(image.calibration.scale()).refused
    if seen is None:
        return CrlFinding(refusal(NO_FETUS), tolerance, np.zeros_like(image.pixels))
    has_crown, has_rump = (
        logit > limit for logit, limit in zip(seen.landmark_logits, model.card["landmark_logits"], strict=True)
    )
    labels = seen.labels(image.size)
    if seen.length_px < _SHORTEST_PX:
        result = refusal("The fetus covers too few pixels to measure. Zoom in.")
    elif seen.unsteadiness <= _LARGEST_UNSTEADINESS:
        result = replace(result, quality=max(0.01, 1 - seen.unsteadiness / _LARGEST_UNSTEADINESS))
    elif has_crown and has_rump:
        result = refusal("Where the fetus ends is unclear. Take the image again, or place the calipers by hand.")
    return CrlFinding(result, tolerance, labels if to_image[0, 0] > 0 else cv2.flip(labels, 1), (has_crown, has_rump))
