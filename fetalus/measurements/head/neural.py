"""The default method: the project's own network finds each head, judges it, and says how sure it is."""

from dataclasses import asdict, replace
from pathlib import Path

from fetalus.arrays import Affine, Record, sigmoid
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import Pyramid, brighter_side_left
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.measurements.ellipses.crops import CROP_SIZE, close_crop
from fetalus.measurements.ellipses.detect import Candidate, Look
from fetalus.measurements.ellipses.search import search
from fetalus.measurements.ellipses.signs import margins, outside_picture, read_signs
from fetalus.measurements.findings import Finding
from fetalus.measurements.head.layout import LAYOUT
from fetalus.measurements.head.rim import refined
from fetalus.measurements.parts import Tolerance
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measurements.shapes import EllipseKind

SHIPPED_HEAD_MODEL = SHIPPED_MODELS / "head.onnx"
NO_HEAD = "No axial fetal head was found. Show the whole skull as an oval, with the midline across it."

_SMALLEST_RADIUS_PX = 16
_FLATTEST_HEAD = 0.5  # BPD over OFD
_LARGEST_UNSTEADINESS = 0.15
_PLANE_LOGITS_A_STEP = 3  # in the quality, so that it still ranks planes that are plainly standard


def load_head_model(path: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(Path(path or SHIPPED_HEAD_MODEL), "hc", threads, is_own=bool(path))


def find_heads(model: Model, image: Image) -> Finding:
    """The largest head, with any others on the screen."""
    pixels, to_image = brighter_side_left(image.pixels)
    pyramid = Pyramid(pixels)
    heads = search(model.run, model.card["head_logit"], pyramid, image.calibration.pixel_aspect)
    if not heads:
        return Finding(method=DEFAULT_METHOD, model_version=model.version, is_recognized=False, refusal=NO_HEAD)
    first, *others = (_finding(model, head, pyramid, to_image, image) for head in heads)
    return replace(first, others=tuple(others))


def _finding(model: Model, head: Candidate, pyramid: Pyramid, to_image: Affine, image: Image) -> Finding:
    found = Finding(method=DEFAULT_METHOD, model_version=model.version)
    skull, spread = refined(model.part("rim"), pyramid, head.ellipse_px)
    judge, looks = (model, head.looks) if head.looks else _borrowed_checklist(pyramid, skull)
    signs = read_signs(LAYOUT, looks, skull, to_image, image.size) if looks else None
    signs = signs and replace(signs, logits=margins(signs.logits, judge.card["signs"]))
    hidden_share = signs.hidden_share if signs else float(outside_picture(skull, image.size).mean())
    if refusal := _why_unfit(head, hidden_share, judge.card["hidden"]["largest_share"], image):
        return replace(found, refusal=refusal)
    tolerance = Tolerance(**model.card["tolerance"])
    margin = model.card["nonstandard_logit"] - head.nonstandard_logit
    faults = {name: signs.logits[name] for name in ("no_cerebellum", "not_high")} if signs and head.looks else {}
    # Of several standard planes, the best shows its landmarks too.
    landmarks = sigmoid((signs.logits["cavum"] + signs.logits["thalami"]) / 2) if signs else 1.0
    sureness = sigmoid(head.view_logit) * sigmoid(min([margin, *faults.values()]) / _PLANE_LOGITS_A_STEP)
    details: Record = {
        "signs": signs and signs.to_record(),
        "tolerance": asdict(replace(tolerance, share=tolerance.share + model.card.get("per_spread", 0) * spread)),
        "hidden_error": judge.card["hidden"]["error_per_share"] * hidden_share,
        "quality": float(sureness * (1 - head.unsteadiness) * (1 - hidden_share) * (2 + landmarks) / 3),
        **_plane(margin, faults),
    }
    return replace(found, shapes={EllipseKind.key: skull.transformed(to_image)}, details=details)


def _borrowed_checklist(pyramid: Pyramid, skull: Ellipse) -> tuple[Model, tuple[Look, ...]]:
    """A model of format 1 has none. The shipped one has a say wherever it sees a head too."""
    shipped, crop = load_head_model(threads=1), close_crop(skull)
    _, (head_logit, _), maps, signs = shipped.run(pyramid.crop(crop, CROP_SIZE))
    return shipped, (Look(crop, maps, signs),) if head_logit > 0 else ()


def _plane(margin: float, faults: dict[str, float]) -> Record:
    failed = [name for name, logit in faults.items() if logit <= 0]
    if not failed and margin > 0:
        return {"plane": "standard"}
    fault = {"no_cerebellum": "no_cerebellum", "not_high": "thalami"}[failed[0]] if failed else "symmetric"
    return {"plane": "nonstandard", "fault": fault}


def _why_unfit(head: Candidate, hidden_share: float, largest_hidden_share: float, image: Image) -> str | None:
    in_body = head.ellipse_px.transformed(affine.scaling(1, image.calibration.pixel_aspect))
    if hidden_share > largest_hidden_share:
        return (
            f"Part of the head is not seen: {hidden_share:.0%} of the skull is in shadow or outside the scan. "
            "Zoom out or move the probe until the whole skull is in view."
        )
    if head.ellipse_px.b < _SMALLEST_RADIUS_PX:
        return "The head covers too few pixels to measure. Zoom in, or export the image at its full size."
    if head.unsteadiness > _LARGEST_UNSTEADINESS or in_body.b < _FLATTEST_HEAD * in_body.a:
        return "The outline of the skull is unclear. Take the image again with the whole skull as a bright oval."
    return None
