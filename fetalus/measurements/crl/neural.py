"""Outlines the fetus with a network, and decides whether the outline can be believed."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fetalus.images.crops import Pyramid, brighter_side_left, half_crops
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.measurements.crl.audit import NO_FETUS
from fetalus.measurements.crl.crops import CROP_SIZE
from fetalus.measurements.crl.detect import find_fetus
from fetalus.measurements.crl.methods import CRL_MODELS
from fetalus.measurements.findings import Finding
from fetalus.measurements.shapes import MaskKind

_LARGEST_UNSTEADINESS = 0.08
_SHORTEST_PX = 80  # also keeps the overview thumbnails of zoomed scans from being measured


def crl_model_path(model: Path | str | None = None) -> Path:
    """The file of a shipped model's name, of the default, or a user's own."""
    return SHIPPED_MODELS / f"crl-{model or CRL_MODELS[0]}.onnx" if not model or model in CRL_MODELS else Path(model)


def load_crl_model(model: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(crl_model_path(model), "crl", threads, is_own=bool(model) and model not in CRL_MODELS)


def outline_fetus(model: Model, image: Image) -> Finding:
    details = {"tolerance": model.card["tolerance"]}
    found = Finding(method=model.card["architecture"], model_version=model.version, details=details)
    pixels, to_image = brighter_side_left(image.pixels)
    pyramid, aspect = Pyramid(pixels), image.calibration.pixel_aspect
    detections = (
        find_fetus(model.run, pyramid, aspect, start) for start in [None, *half_crops(image.size, CROP_SIZE, aspect)]
    )
    seen = next((seen for seen in detections if seen and seen.fetus_logit > model.card["fetus_logit"]), None)
    if seen is None:
        return replace(found, shapes={MaskKind.key: np.zeros_like(image.pixels)}, is_recognized=False, refusal=NO_FETUS)
    has_crown, has_rump = (
        logit > limit for logit, limit in zip(seen.landmark_logits, model.card["landmark_logits"], strict=True)
    )
    labels, refusal = seen.labels(image.size), None
    details = details | {"ends_seen": [has_crown, has_rump]}  # whether the mask's ends look like a crown and a rump
    if seen.length_px < _SHORTEST_PX:
        refusal = "The fetus covers too few pixels to measure. Zoom in."
    elif seen.unsteadiness <= _LARGEST_UNSTEADINESS:
        details["quality"] = max(0.01, 1 - seen.unsteadiness / _LARGEST_UNSTEADINESS)
    elif has_crown and has_rump:
        refusal = "Where the fetus ends is unclear. Take the image again, or place the calipers by hand."
    shapes = {MaskKind.key: labels if to_image[0, 0] > 0 else cv2.flip(labels, 1)}
    return replace(found, shapes=shapes, details=details, refusal=refusal)
