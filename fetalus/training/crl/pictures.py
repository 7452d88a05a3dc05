"""The real and generated pictures from which CRL training crops are drawn."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fetalus.arrays import Array, Gray, Points
from fetalus.datasets.crl import CrlCase
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.images.crops import Pyramid, whole_crop
from fetalus.images.scan import Image
from fetalus.measurements.crl.field import ends_in_view, scanned_field
from fetalus.measurements.crl.outline import Outline, outline_of
from fetalus.measurements.crl.structures import BODY, HEAD
from fetalus.phantoms.fetus import Pose, ends_in_field, fetus_phantom
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment
from fetalus.training.crl.composites import CANVAS_SIZE, Donor, composite

UNKNOWN_LABEL = 255
_CANVAS_POINTS = pixel_grid(CANVAS_SIZE).astype(np.float32)


@dataclass(frozen=True)
class Picture:
    pyramid: Pyramid
    is_fetus: bool
    labels: Gray | None = None
    outline: Outline | None = None  # in a view that is no fetus: what the network mistook for one
    ends_px: Points | None = None
    ends_seen: tuple[bool | None, bool | None] = (None, None)  # crown and rump; None where nobody knows
    label_weight: float = 1.0


def real_picture(case: CrlCase, pyramid: Pyramid, labels: Gray, label_weight: float = 1.0) -> Picture:
    outline = outline_of(np.where(labels == UNKNOWN_LABEL, HEAD, labels))
    if outline is None:
        return Picture(pyramid, True, labels, label_weight=label_weight)
    image = Image(pyramid.pixels)
    crown_seen, rump_seen = ends_in_view(image, outline, scanned_field(image, outline))
    rump = {"whole": True, "partial": False, "unknown": rump_seen}.get(case.extent)
    ends_px = np.array(case.ends_px) if case.ends_px else outline.ends
    return Picture(pyramid, True, labels, outline, ends_px, (crown_seen or case.extent == "whole", rump), label_weight)


def simulated_picture(textures: list[Pyramid], rng: Rng) -> Picture | None:
    pose = replace(Pose.random(rng), width_share=rng.uniform(0.42, 0.8))
    phantom = fetus_phantom(int(rng.integers(augment.TRAINING_SEEDS_FROM, 2**62)), pose, CANVAS_SIZE)
    return _finished(phantom.pixels, phantom.labels, phantom.ends_px, phantom.ends_in_view, phantom.wall, textures, rng)


def composite_picture(donors: list[Donor], textures: list[Pyramid], rng: Rng) -> Picture | None:
    made = composite(donors[rng.integers(len(donors))], rng)
    if made is None:
        return None
    seen = ends_in_field(made.ends_px, made.labels >= 0)
    return _finished(made.pixels, made.labels, made.ends_px, seen, made.wall, textures, rng)


def _finished(
    pixels: Gray, labels: Gray, ends_px: Points, seen: tuple[bool, bool], wall: Array, textures: list[Pyramid], rng: Rng
) -> Picture | None:
    level = pixels.astype(np.float32)
    if rng.random() < 0.5:  # speckle reduction, as in newer scanners
        level += rng.uniform(0.4, 1) * (cv2.bilateralFilter(level, 7, rng.uniform(20, 70), rng.uniform(1.5, 3)) - level)
    for region, chance in ((wall, 0.6), (cv2.GaussianBlur((labels == BODY).astype(np.float32), (0, 0), 2) ** 3, 0.3)):
        if textures and rng.random() < chance:
            _blend_texture(level, region, textures[rng.integers(len(textures))], rng)
    if rng.random() < 0.15:  # a small fetus, zoomed
        level = cv2.GaussianBlur(level, (0, 0), rng.uniform(1.2, 3), sigmaY=rng.uniform(0.8, 1.8))
    field = _scanner_edges(ends_px, rng)
    pixels = np.where(field, np.clip(level, 0, 255), rng.choice([0, 0, rng.uniform(0, 30)])).astype(np.uint8)
    outline = outline_of(labels * field)
    if outline is None:
        return None
    crown, rump = np.logical_and(seen, ends_in_field(ends_px, field)).tolist()
    return Picture(Pyramid(pixels), True, labels * field, outline, ends_px, (crown, rump))


def _blend_texture(level: Array, region: Array, source: Pyramid, rng: Rng) -> None:
    """Real tissue from another scan, at the region's own brightness."""
    zoom = rng.uniform(0.35, 0.8)
    center = affine.from_center(CANVAS_SIZE)
    placed = center @ affine.translation(*rng.normal(0, 35, 2)) @ affine.scaling(zoom * rng.choice([-1, 1]), zoom)
    texture = source.crop(whole_crop(source.size, CANVAS_SIZE) @ placed @ np.linalg.inv(center), CANVAS_SIZE).astype(
        np.float32
    )
    local = cv2.blur(texture, (61, 61))
    own = float((level * region).sum() / (region.sum() + 1))
    texture *= own / (0.6 * local + 0.4 * texture.mean() + 8)
    level += (texture - level) * region * np.clip(local / 25, 0, 1) * rng.uniform(0.35, 0.9)


def _scanner_edges(ends_px: Points, rng: Rng) -> Array:
    """Straight edges of a zoom box or fan, which pass just beyond an end of the fetus or cut it off."""
    field = np.ones(CANVAS_SIZE[::-1], bool)
    for end, other, cut_chance in ((ends_px[0], ends_px[1], 0.07), (ends_px[1], ends_px[0], 0.18)):
        is_cut = rng.random() < cut_chance
        if is_cut or rng.random() < 0.4:
            outward = affine.apply(affine.rotation(rng.uniform(-35, 35)), end - other)
            through = end + (end - other) * (
                -rng.uniform(0.02, 0.3 if cut_chance > 0.1 else 0.15) if is_cut else rng.uniform(0.03, 0.25)
            )
            field &= _CANVAS_POINTS @ outward.astype(np.float32) < through @ outward
    return field
