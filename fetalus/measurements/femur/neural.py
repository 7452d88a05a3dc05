"""The network finds the ends of the ossified shaft, and says whether they can be seen."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from fetalus.arrays import Record, sigmoid
from fetalus.geometry import affine
from fetalus.images.crops import Pyramid, brighter_side_left, closer_crops
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.measurements.femur.crops import CROP_SIZE, left_first
from fetalus.measurements.femur.detect import candidates, dimmest_share
from fetalus.measurements.findings import Finding
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measurements.shapes import LineKind

SHIPPED_FEMUR_MODEL = SHIPPED_MODELS / "femur.onnx"
NO_FEMUR = "No fetal femur was found. Show the whole shaft as a bright line across the screen."
_BROKEN = "The shaft has a gap: it is in shadow, or these are two bones in a line. Show one bone from end to end."

_SHORTEST_PX = 30
_BROKEN_UNDER = 0.3  # turns down 3 of 197 real femurs
_IF_HIDDEN = 0.15  # of the length: what the interval gains, times the chance that an end is hidden
_EDGE_MARGIN = 0.02  # of the length; a bone that ends this near the picture's border may go on


def load_femur_model(path: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(Path(path or SHIPPED_FEMUR_MODEL), "fl", threads, is_own=bool(path))


def find_femur(model: Model, image: Image) -> Finding:
    found, card = Finding(method=DEFAULT_METHOD, model_version=model.version), model.card
    pixels, to_image = brighter_side_left(image.pixels)
    pyramid, crops = Pyramid(pixels), closer_crops(image.size, CROP_SIZE, image.calibration.pixel_aspect)
    bones = (bone for crop in crops for bone in candidates(model.run, pyramid, crop, card["view_logit"]))
    seen = next((bone for bone in bones if bone.view_logit > card["view_logit"]), None)
    if seen is None:
        return replace(found, is_recognized=False, refusal=NO_FEMUR)
    length_px = math.dist(*seen.ends_px)
    to_border_px = np.minimum(seen.ends_px, np.subtract(image.size, 1) - seen.ends_px).min(axis=1)
    hidden = np.where(to_border_px < _EDGE_MARGIN * length_px, 1.0, seen.hidden)
    if refusal := _why_unfit(length_px, hidden.max() > card["largest_hidden"], seen.spread > card["largest_spread"]):
        return replace(found, refusal=refusal)
    if dimmest_share(pyramid, seen.ends_px) < _BROKEN_UNDER:
        return replace(found, refusal=_BROKEN)
    clear_logit = seen.clear_logit - card["clear_logit"]
    details: Record = {
        "clear_logit": clear_logit,
        "tolerance": {
            "floor_mm": 0.0,
            "share": math.hypot(card["per_spread"] * seen.spread, _IF_HIDDEN * hidden.max()),
        },
        "quality": float(
            sigmoid(seen.view_logit) * (1 - hidden.max()) * (1 - seen.spread) * (1 + sigmoid(clear_logit)) / 2
        ),
    }
    ends_px = LineKind.restored(left_first(affine.apply(to_image, seen.ends_px)).tolist())
    return replace(found, shapes={LineKind.key: ends_px}, details=details)


def _why_unfit(length_px: float, is_hidden: bool, is_vague: bool) -> str | None:
    if is_hidden:
        return (
            "An end of the femur is not seen: it is in shadow or outside the scan. "
            "Zoom out or move the probe until both ends are in view."
        )
    if length_px < _SHORTEST_PX:
        return "The femur covers too few pixels to measure. Zoom in, or export the image at its full size."
    if is_vague:
        return "The ends of the femur are too unclear to place. Turn the probe until both are sharp."
    return None
