"""The default method: the project's own network finds the ellipse and judges the view."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fetalus.arrays import Affine
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.head.detect import Sighting, sightings
from fetalus.head.rim import refined
from fetalus.head.views import GLANCE_SIZE, VIEW_SIZE
from fetalus.images.scan import Image
from fetalus.images.views import LARGE_SCREEN_PX, Pyramid, brighter_side_left, half_views, whole_view
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.result import Result, Tolerance

SHIPPED_HEAD_MODEL = SHIPPED_MODELS / "head.onnx"
NO_HEAD = "No axial fetal head was found. Show the whole skull as an oval, with the midline across it."

_SMALLEST_RADIUS_PX = 16
_LARGEST_SHARE_OUTSIDE = 0.3
_ERROR_PER_SHARE_OUTSIDE = 0.15  # of the HC; from held-out heads that were cut on purpose
_FLATTEST_HEAD = 0.5  # BPD over OFD
_LARGEST_UNSTEADINESS = 0.15


def load_head_model(path: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(Path(path or SHIPPED_HEAD_MODEL), "hc", threads)


def find_head(image: Image, model: Model) -> Result:
    """The ellipse in pixels and the plane, or a refusal."""
    result = Result(task="hc", status="unscaled", method="neural", model_version=model.version)
    pixels, to_image = brighter_side_left(image.pixels)
    pyramid = Pyramid(pixels)
    heads: list[Sighting] = []
    for view, size in _wide_views(image):
        heads = [
            seen for seen in sightings(model.run, pyramid, view, size) if seen.head_logit > model.card["head_logit"]
        ]
        if heads:
            break
    reason = _why_unfit(heads[0], image) if heads else NO_HEAD
    if reason:
        return result.with_scale(image.calibration.scale()).refused(reason)
    head = heads[0]
    margin = model.card["nonstandard_logit"] - head.nonstandard_logit
    result = replace(
        result,
        ellipse_px=refined(model.part("rim"), pyramid, head.ellipse_px).transformed(to_image),
        plane="standard" if margin > 0 else "nonstandard",
        quality=_sigmoid(head.head_logit) * _sigmoid(margin / 3) * (1 - head.unsteadiness),
    )
    if any(head.ellipse_px.signed_distance([other.ellipse_px.cx, other.ellipse_px.cy]) > 0 for other in heads[1:]):
        return result.noted("The image shows more than one head. The larger one was measured.")
    return result


def tolerance_of(found: Result, image: Image, model: Model) -> Tolerance:
    """The model's own, widened where part of the skull had to be guessed."""
    outside = _share_outside(found.ellipse_px, image) if found.ellipse_px else 0.0
    calibrated = Tolerance(**model.card["tolerance"])
    return replace(calibrated, share=calibrated.share + _ERROR_PER_SHARE_OUTSIDE * outside)


def _share_outside(ellipse: Ellipse, image: Image) -> float:
    outline = ellipse.outline(64)
    return float((image.clip(outline) != outline).any(axis=1).mean())


def _wide_views(image: Image) -> Iterator[tuple[Affine, tuple[int, int]]]:
    """View to image, and the view's size: the cheapest first."""
    aspect, is_large = image.calibration.pixel_aspect, max(image.size) >= LARGE_SCREEN_PX
    if not is_large:
        yield whole_view(image.size, GLANCE_SIZE, aspect), GLANCE_SIZE
    yield whole_view(image.size, VIEW_SIZE, aspect), VIEW_SIZE
    if is_large:
        yield from ((view, VIEW_SIZE) for view in half_views(image.size, VIEW_SIZE, aspect))


def _why_unfit(head: Sighting, image: Image) -> str | None:
    in_body = head.ellipse_px.transformed(affine.scaling(1, image.calibration.pixel_aspect))
    if _share_outside(head.ellipse_px, image) > _LARGEST_SHARE_OUTSIDE:
        return "Part of the head is outside the picture. Zoom out until the whole skull is in view."
    if head.ellipse_px.b < _SMALLEST_RADIUS_PX:
        return "The head covers too few pixels to measure. Zoom in, or export the image at its full size."
    if head.unsteadiness > _LARGEST_UNSTEADINESS or in_body.b < _FLATTEST_HEAD * in_body.a:
        return "The outline of the skull is unclear. Take the image again with the whole skull as a bright oval."
    return None


def _sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
