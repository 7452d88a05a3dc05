"""The default method: the project's own network finds each head, judges it, and says how sure it is."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from fetalus.arrays import Affine, Record
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import LARGE_SCREEN_PX, Pyramid, brighter_side_left, half_crops, whole_crop
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, Model, load_model
from fetalus.measurements.findings import Finding
from fetalus.measurements.head.crops import CROP_SIZE, GLANCE_SIZE, close_crop
from fetalus.measurements.head.detect import Candidate, Look, candidates
from fetalus.measurements.head.rim import refined
from fetalus.measurements.head.signs import outside_picture, read_signs, sigmoid
from fetalus.measurements.parts import Tolerance
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measurements.shapes import EllipseKind

SHIPPED_HEAD_MODEL = SHIPPED_MODELS / "head.onnx"
NO_HEAD = "No axial fetal head was found. Show the whole skull as an oval, with the midline across it."

_SMALLEST_RADIUS_PX = 16
_FLATTEST_HEAD = 0.5  # BPD over OFD
_LARGEST_UNSTEADINESS = 0.15
_ROOM_FOR_ANOTHER = 1.1  # of a head's own extent
_PLANE_LOGITS_A_STEP = 3  # in the quality, so that it still ranks planes that are plainly standard


def load_head_model(path: Path | str | None = None, threads: int = 0) -> Model:
    return load_model(Path(path or SHIPPED_HEAD_MODEL), "hc", threads)


def find_heads(model: Model, image: Image) -> Finding:
    """The largest head, with any others on the screen."""
    pixels, to_image = brighter_side_left(image.pixels)
    pyramid, heads = Pyramid(pixels), list[Candidate]()

    def search(crop: Affine, size: tuple[int, int]) -> None:
        for seen in candidates(model.run, pyramid, crop, size, heads):
            if seen.head_logit > model.card["head_logit"] and not any(head.holds(seen.ellipse_px) for head in heads):
                heads.append(seen)

    for crop, size in _wide_crops(image):
        search(crop, size)
        if heads:
            break
    if len(heads) == 1 and (beside := _crop_beside(heads[0].ellipse_px, image)) is not None:
        search(beside, GLANCE_SIZE)
    if not heads:
        return Finding(method=DEFAULT_METHOD, model_version=model.version, is_recognized=False, refusal=NO_HEAD)
    heads.sort(key=lambda head: -head.ellipse_px.perimeter)
    first, *others = (_finding(model, head, pyramid, to_image, image) for head in heads)
    return replace(first, others=tuple(others))


def _wide_crops(image: Image) -> Iterator[tuple[Affine, tuple[int, int]]]:
    """Crop to image, and the crop's size: the cheapest first."""
    aspect, is_large = image.calibration.pixel_aspect, max(image.size) >= LARGE_SCREEN_PX
    if not is_large:
        yield whole_crop(image.size, GLANCE_SIZE, aspect), GLANCE_SIZE
    yield whole_crop(image.size, CROP_SIZE, aspect), CROP_SIZE
    if is_large or image.size[0] > 2 * image.size[1]:
        yield from ((crop, CROP_SIZE) for crop in half_crops(image.size, CROP_SIZE, aspect))


def _crop_beside(head: Ellipse, image: Image) -> Affine | None:
    """The other pane of a dual screen, if this head keeps to one half and leaves room for a second."""
    low, high = head.outline(16).min(axis=0), head.outline(16).max(axis=0)
    for axis, side_px in enumerate(image.size):
        start, end = (high[axis], side_px) if low[axis] + high[axis] < side_px else (0, low[axis])
        if end - start > max(_ROOM_FOR_ANOTHER * (high - low)[axis], 0.45 * side_px):
            corner, size = [0.0, 0.0], list(image.size)
            corner[axis], size[axis] = start, int(end - start)
            aspect = image.calibration.pixel_aspect
            return np.asarray(affine.translation(*corner) @ whole_crop((size[0], size[1]), GLANCE_SIZE, aspect))
    return None


def _finding(model: Model, head: Candidate, pyramid: Pyramid, to_image: Affine, image: Image) -> Finding:
    found = Finding(method=DEFAULT_METHOD, model_version=model.version)
    skull, spread = refined(model.part("rim"), pyramid, head.ellipse_px)
    judge, looks = (model, head.looks) if head.looks else _borrowed_checklist(pyramid, skull)
    signs = read_signs(looks, skull, to_image, image.size) if looks else None
    signs = signs and replace(signs, logits=_margins(signs.logits, judge.card["signs"]))
    hidden_share = signs.hidden_share if signs else float(outside_picture(skull, image.size).mean())
    if refusal := _why_unfit(head, hidden_share, judge.card["hidden"]["largest_share"], image):
        return replace(found, refusal=refusal)
    tolerance = Tolerance(**model.card["tolerance"])
    margin = model.card["nonstandard_logit"] - head.nonstandard_logit
    faults = {name: signs.logits[name] for name in ("no_cerebellum", "not_high")} if signs and head.looks else {}
    # Of several standard planes, the best shows its landmarks too.
    landmarks = sigmoid((signs.logits["cavum"] + signs.logits["thalami"]) / 2) if signs else 1.0
    sureness = sigmoid(head.head_logit) * sigmoid(min([margin, *faults.values()]) / _PLANE_LOGITS_A_STEP)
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


def _margins(logits: dict[str, float], rules: dict[str, dict[str, float]]) -> dict[str, float]:
    """Each rule of the card weighs some of the network's logits, and adds its `bias`."""
    return {
        name: sum(weight * logits.get(sign, 1.0 * (sign == "bias")) for sign, weight in rule.items())
        for name, rule in rules.items()
    }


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
