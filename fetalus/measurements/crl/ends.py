"""Judges a crop at the crown or the rump: can a caliper be placed there, and is the end seen at all?"""

import math
from typing import Any

import numpy as np

from fetalus.arrays import Affine, Array, Network, Points
from fetalus.geometry import affine
from fetalus.images.crops import Pyramid, brighter_side_left
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.measurements.crl.criteria import EndOpinion
from fetalus.measurements.crl.outline import Outline

ENDS_TASK = "crl ends"
SHIPPED_ENDS_MODEL = SHIPPED_MODELS / "crl-ends.onnx"
END_CROP_SIZE = (96, 96)
HEAD_SHARE_OF_LENGTH = 0.45  # a head's diameter in a whole fetus
# Only the wall above and below tells a shadow from fluid, so the crop reaches far beyond the skin.
_CROP_SIDE, _CROP_CENTER_INSIDE = 1.4, 0.15  # head diameters


def load_ends_model() -> Model:
    """One for all outline networks, a user's own too. It is too small to gain from threads."""
    return load_model(SHIPPED_ENDS_MODEL, ENDS_TASK, threads=1)


def judge_ends(model: Model, image: Image, ends: Points, outline: Outline | None) -> list[EndOpinion]:
    """For crown and rump, which are given in square pixels."""
    pixels, unmirror = brighter_side_left(image.pixels)
    pyramid, to_pixels = Pyramid(pixels), unmirror @ affine.scaling(1, 1 / image.calibration.pixel_aspect)
    logits = [end_logits(model.run, pyramid, to_pixels @ crop) for crop in end_crops(ends, outline)]
    return [_opinion(clear, hidden, model.card) for clear, hidden in logits]


def _opinion(clear_logit: float, hidden_logit: float, card: dict[str, Any]) -> EndOpinion:
    """An end is clear if its skin shows, and there is not even a hint that it is hidden."""
    margin = min(clear_logit - card["clear_logit"], card["doubt_logit"] - hidden_logit)
    return EndOpinion(0.5 + 0.5 * math.tanh(margin / 2), is_hidden=hidden_logit > card["hidden_logit"])


def end_logits(network: Network, pyramid: Pyramid, crop_to_image: Affine) -> tuple[float, float]:
    """Of "clear" and of "hidden"."""
    clear, hidden = network(pyramid.crop(crop_to_image, END_CROP_SIZE))[0].tolist()
    return clear, hidden


def end_crops(ends: Points, outline: Outline | None) -> list[Affine]:
    """Crop to square pixels, for crown and rump. Outward is to the right, and the back is at the bottom."""
    length = math.dist(*ends)
    along = (ends[1] - ends[0]) / length
    back: Array = outline.toward_back(ends) if outline else along[::-1] * (-1, 1) * math.copysign(1, along[0])
    head_diameter = max(HEAD_SHARE_OF_LENGTH * length, outline.head_diameter if outline else 0)
    crops = []
    for end, outward in zip(ends, (-along, along), strict=True):
        placed = affine.translation(*(end - outward * _CROP_CENTER_INSIDE * head_diameter))
        placed[:2, :2] = np.column_stack([outward, back]) * _CROP_SIDE * head_diameter / END_CROP_SIZE[0]
        crops.append(placed @ np.linalg.inv(affine.from_center(END_CROP_SIZE)))
    return crops
