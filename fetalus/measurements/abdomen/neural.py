"""The network finds the abdomen, judges its plane, and says how much of the skin it sees."""

from dataclasses import replace
from pathlib import Path

from fetalus.arrays import Affine, Record, sigmoid
from fetalus.geometry import affine
from fetalus.images.crops import Pyramid, brighter_side_left
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.measurements.ellipses.crops import Layout
from fetalus.measurements.ellipses.detect import Candidate
from fetalus.measurements.ellipses.search import search
from fetalus.measurements.ellipses.signs import margins, read_signs
from fetalus.measurements.findings import Finding
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measurements.shapes import EllipseKind

SHIPPED_ABDOMEN_MODEL = SHIPPED_MODELS / "abdomen.onnx"
LAYOUT = Layout(("stomach", "vein"), ("stomach", "vein"))
NO_ABDOMEN = "No cut across a fetal abdomen was found. Show the trunk as a circle, with the stomach in it."

_SMALLEST_RADIUS_PX = 16
_FLATTEST = 0.55  # short axis over long axis
_LARGEST_UNSTEADINESS = 0.15
_LOGITS_A_STEP = 3  # in the quality, so that it still ranks planes that are plainly good


def load_abdomen_model(path: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(Path(path or SHIPPED_ABDOMEN_MODEL), "ac", threads, is_own=bool(path))


def find_abdomens(model: Model, image: Image) -> Finding:
    """The largest abdomen, with any others on the screen."""
    pixels, to_image = brighter_side_left(image.pixels)
    found = search(
        model.run, model.card["view_logit"], Pyramid(pixels), image.calibration.pixel_aspect, is_careful=True
    )
    if not found:
        return Finding(method=DEFAULT_METHOD, model_version=model.version, is_recognized=False, refusal=NO_ABDOMEN)
    first, *others = (_finding(model, seen, to_image, image) for seen in found)
    return replace(first, others=tuple(others))


def _finding(model: Model, seen: Candidate, to_image: Affine, image: Image) -> Finding:
    found, card = Finding(method=DEFAULT_METHOD, model_version=model.version), model.card
    signs = read_signs(LAYOUT, seen.looks, seen.ellipse_px, to_image, image.size)
    signs = replace(signs, logits=margins(signs.logits, card["signs"]))
    if refusal := _why_unfit(seen, signs.hidden_share, card["hidden"]["largest_share"], image):
        return replace(found, refusal=refusal)
    margin = card["nonstandard_logit"] - seen.nonstandard_logit
    sureness = sigmoid(seen.view_logit) * sigmoid(margin / _LOGITS_A_STEP)
    landmarks = sigmoid(sum(signs.logits.values()) / len(signs.logits))
    details: Record = {
        "signs": signs.to_record(),
        "tolerance": card["tolerance"],
        "hidden_error": card["hidden"]["error_per_share"] * signs.hidden_share,
        "quality": float(sureness * (1 - seen.unsteadiness) * (1 - signs.hidden_share) * (1 + landmarks) / 2),
        "plane": "standard" if margin > 0 else "nonstandard",
    }
    return replace(found, shapes={EllipseKind.key: seen.ellipse_px.transformed(to_image)}, details=details)


def _why_unfit(seen: Candidate, hidden_share: float, largest_hidden_share: float, image: Image) -> str | None:
    in_body = seen.ellipse_px.transformed(affine.scaling(1, image.calibration.pixel_aspect))
    if hidden_share > largest_hidden_share:
        return (
            f"Part of the abdomen is not seen: {hidden_share:.0%} of its outline is in shadow or outside the scan. "
            "Zoom out or move the probe until the whole skin line is in view."
        )
    if seen.ellipse_px.b < _SMALLEST_RADIUS_PX:
        return "The abdomen covers too few pixels to measure. Zoom in, or export the image at its full size."
    if seen.unsteadiness > _LARGEST_UNSTEADINESS or in_body.b < _FLATTEST * in_body.a:
        return "The outline of the abdomen is unclear. Take the image again with the skin line all around."
    return None
