"""Whole fetuses made of a real head and chest and a generated belly, rump, legs and womb.

Public scans stop at the chest, so this is how the networks learn where a real-looking fetus ends.
"""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Points
from fetalus.geometry import affine
from fetalus.geometry.lines import as_complex, longest_chord
from fetalus.images.crops import Pyramid, warp_labels
from fetalus.measurements.crl.ends import HEAD_SHARE_OF_LENGTH
from fetalus.measurements.crl.outline import outline_of
from fetalus.measurements.crl.structures import BODY, GAP, HEAD, PALATE, head_pixels
from fetalus.phantoms.fetus_anatomy import NAPE, THROAT, FetusShape, random_fetus
from fetalus.phantoms.scanner import Fan, Rng
from fetalus.phantoms.womb import WombScan, scan_womb

CANVAS_SIZE = (448, 320)
_CRL_MM = 62.0  # the donors are at 11 to 14 weeks
# Places and sizes are in the generated fetus, whose length is 1.
_NECK_X = 0.48
_HEAD_CENTER = (0.245, -0.015)
_LENGTHS_PX = (210, 320)
_SMALLEST_CHEST = 0.15  # of the head's area
_BLACK = 12  # the gray level up to which nothing was scanned
_LARGEST_CUT = 0.9  # pixels of the head at the scan's edge, over its diameter
_FAN_HALF_ANGLE_RAD = 0.26  # with its far apex, the fan covers the canvas
_TOUCH_CHANCES = (0.3, 0.45)  # that crown and rump lie against the wall
_REAL_SURROUNDINGS = (0.015, 0.06, 0.15, 0.35)  # how far around the real fetus its own scan is kept
_FIELD_FADE_PX, _SEAM_FADE = 14, 0.05
_SEAM_BEHIND_NECK = (0.15, 0.36)
_SEAM_MARGIN = 0.02  # from the neck, and from where the real trunk is cut
_CUT_BELOW_SHARE, _CUT_BELOW_DEPTH = 0.88, 0.16  # a trunk is cut where it thins to this share, or to this depth
_RELAXES_WITHIN = 0.5  # how far beyond the seam the generated trunk regains its own depth
_SHORTEST_TEXTURE = 0.05


@dataclass(frozen=True)
class Donor:
    """A real scan, and where the generated fetus's axes lie in it."""

    pyramid: Pyramid
    labels: Gray
    field: Gray  # 255 where the scanner shows tissue
    fetus_to_image: Affine


def donor_of(pyramid: Pyramid, labels: Gray) -> Donor | None:
    """None if the head is cut off or the chest is not seen."""
    outline = outline_of(labels)
    if outline is None or outline.neck is None or outline.body_area < _SMALLEST_CHEST * outline.head_area:
        return None
    seen = cv2.morphologyEx((pyramid.pixels > _BLACK).astype(np.uint8), cv2.MORPH_OPEN, np.ones((13, 13), np.uint8)) | (
        labels > 0
    )
    field = cv2.fillConvexPoly(np.zeros_like(labels), cv2.convexHull(cv2.findNonZero(seen)), (255,))
    is_head = head_pixels(labels)
    if (
        is_head & (cv2.erode(field, np.ones((7, 7), np.uint8), borderValue=(0,)) == 0)
    ).sum() > _LARGEST_CUT * outline.head_diameter:
        return None
    throat, nape = sorted(outline.neck.tolist(), key=lambda point: point[1])  # every outlined fetus faces up
    mirror = 1 if outline.ends[0, 0] < outline.ends[1, 0] else -1
    template = as_complex(np.array([_HEAD_CENTER, THROAT, NAPE]) * (mirror, 1))
    real = as_complex(np.array([outline.head_center, throat, nape]))
    length_px = outline.head_diameter / HEAD_SHARE_OF_LENGTH
    turn = np.vdot(template - template.mean(), real - real.mean())
    fetus_to_image = (
        affine.translation(*np.add(throat, nape) / 2)
        @ affine.rotation(np.degrees(np.angle(turn)))
        @ affine.scaling(mirror * length_px, length_px)
        @ affine.translation(*-np.add(THROAT, NAPE) / 2)
    )
    return Donor(pyramid, labels, field, fetus_to_image)


def composite(donor: Donor, rng: Rng) -> WombScan | None:
    length_px = rng.uniform(*_LENGTHS_PX)
    corner = (CANVAS_SIZE[0] - length_px) * rng.uniform(0.35, 0.55), CANVAS_SIZE[1] * rng.uniform(0.48, 0.58)
    fetus_to_canvas = affine.translation(*corner) @ affine.scaling(length_px, length_px)
    canvas_to_image = donor.fetus_to_image @ np.linalg.inv(fetus_to_canvas)
    real = donor.pyramid.crop(canvas_to_image, CANVAS_SIZE).astype(np.float32)
    labels, field = (warp_labels(mask, canvas_to_image, CANVAS_SIZE) for mask in (donor.labels, donor.field))

    neck_px = int(corner[0] + _NECK_X * length_px)
    top, bottom = _edges((labels == BODY) | (labels == HEAD))
    seam_px = _seam(bottom - top, neck_px, length_px, rng)
    if seam_px < neck_px + _SEAM_MARGIN * length_px:
        return None
    stretch = rng.uniform(0.82, 1.22)
    shape = random_fetus(_CRL_MM, rng.uniform(-12, 22), False, rng)
    shape = shape.moved(lambda p: p + np.outer(np.maximum(p[:, 0] - _NECK_X, 0), (stretch - 1, 0)))
    shape = _joined(shape.moved(partial(affine.apply, fetus_to_canvas)), top, bottom, neck_px, seam_px, length_px)
    head = max(
        cv2.findContours(head_pixels(labels).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0],
        key=len,
    )[:, 0].astype(float)
    start = np.hypot(*(head - shape.body[-1]).T).argmin()
    shape = replace(shape, head=np.roll(head, -start, axis=0))
    fan = Fan(CANVAS_SIZE, 3 * CANVAS_SIZE[1], _FAN_HALF_ANGLE_RAD)
    womb = scan_womb(shape, fan, _CRL_MM, (rng.random() < _TOUCH_CHANCES[0], rng.random() < _TOUCH_CHANCES[1]), rng)

    x = np.arange(CANVAS_SIZE[0])
    merged = np.where(x < seam_px, labels, np.where(womb.labels == BODY, BODY, 0)).astype(np.uint8)
    merged[np.isin(labels, (HEAD, PALATE, GAP))] = labels[np.isin(labels, (HEAD, PALATE, GAP))]
    outline = outline_of(merged)
    if outline is None or not (womb.labels == BODY).any():
        return None
    pixels = _match_gray(womb.pixels, womb.labels == BODY, real[labels == BODY], rng)
    pixels = _continue_chest(pixels, real, merged, top, bottom, neck_px, seam_px, length_px, rng)
    away_px = cv2.distanceTransform(((labels == 0) | (x >= seam_px)).astype(np.uint8), cv2.DIST_L2, 3)
    reach_px = length_px * rng.choice(_REAL_SURROUNDINGS)
    within = np.clip(cv2.distanceTransform(field, cv2.DIST_L2, 3) / _FIELD_FADE_PX - 0.3 + 2 * (labels > 0), 0, 1)
    fade = np.clip((seam_px - x) / (length_px * _SEAM_FADE + 0.7 * away_px), 0, 1)
    weight = cv2.GaussianBlur(
        np.maximum(np.clip(1.6 - away_px / reach_px, 0, 1) * within * fade, merged == HEAD), (0, 0), 1.2
    )
    pixels = np.clip(pixels + (real - pixels) * weight, 0, 255).astype(np.uint8)
    return WombScan(pixels, merged, longest_chord(head, shape.body), womb.wall * (1 - weight) * (merged == 0))


def _edges(mask: Array) -> tuple[Array, Array]:
    """The first and last row of each column. They are equal where it is empty."""
    top = mask.argmax(axis=0)
    return top.astype(float), np.where(mask.any(axis=0), len(mask) - 1 - mask[::-1].argmax(axis=0), top).astype(float)


def _seam(depth: Array, neck_px: int, length_px: float, rng: Rng) -> int:
    """The column where the real trunk ends: before the scanner's edge begins to cut it."""
    start = neck_px + int(0.04 * length_px)
    trunk = depth[start:]
    whole = int(
        np.argmax((trunk < _CUT_BELOW_SHARE * np.maximum.accumulate(trunk)) | (trunk < _CUT_BELOW_DEPTH * length_px))
    )
    return int(min(start + whole - _SEAM_MARGIN * length_px, neck_px + rng.uniform(*_SEAM_BEHIND_NECK) * length_px))


def _joined(shape: FetusShape, top: Array, bottom: Array, neck_px: int, seam_px: int, length_px: float) -> FetusShape:
    """Bend the generated trunk to the real one's edges up to the seam, and let it relax beyond."""
    tip = int(shape.body[:, 0].argmax())
    sides = [side[np.argsort(side[:, 0])].T for side in (shape.body[: tip + 1], shape.body[tip:])]
    before_px = max(neck_px, int(seam_px - 0.1 * length_px))

    def own(x: Array | int) -> Array:
        return np.array([np.interp(x, *side) for side in sides])

    drift = ((bottom[seam_px] - own(seam_px)[1]) - (bottom[before_px] - own(before_px)[1])) / (seam_px - before_px)

    def move(points: Points) -> Points:
        x, y = points.T
        held = np.clip(x, neck_px, seam_px).astype(int)
        upper, lower = own(held)
        beyond = np.maximum(x - seam_px, 0)
        squeeze = np.clip((bottom[held] - top[held]) / (lower - upper), 0.5, 1.8) ** np.exp(
            -beyond / (_RELAXES_WITHIN * length_px)
        )
        return np.column_stack([x, bottom[held] + (y - lower) * squeeze + np.clip(drift, -0.5, 0.3) * 0.7 * beyond])

    return shape.moved(move)


def _match_gray(pixels: Gray, body: Array, real_body: Array, rng: Rng) -> Array:
    level, wanted = pixels.astype(np.float32), float(real_body.mean()) * rng.uniform(0.85, 1.15)
    own = level[body]
    power = np.clip((real_body.std() / wanted) / (own.std() / own.mean()) * 0.8, 0.8, 1.7)
    return np.asarray(np.minimum(wanted * (level / own.mean()) ** power, 255), dtype=np.float32)


def _continue_chest(
    pixels: Array,
    real: Array,
    labels: Gray,
    top: Array,
    bottom: Array,
    neck_px: int,
    seam_px: int,
    length_px: float,
    rng: Rng,
) -> Array:
    """Carry the real chest's texture on toward the rump, reflected back and forth."""
    span_px = seam_px - neck_px - 0.03 * length_px
    if span_px < _SHORTEST_TEXTURE * length_px:
        return pixels
    x, y = np.arange(CANVAS_SIZE[0]), np.arange(CANVAS_SIZE[1])[:, None]
    folded = np.abs((np.maximum(x - seam_px, 0) * rng.uniform(0.7, 1) + span_px) % (2 * span_px) - span_px)
    source_x = np.minimum(x, seam_px) - folded
    column = source_x.astype(int)
    body = labels == BODY
    new_top, new_bottom = (cv2.blur(edge[None], (15, 1))[0] for edge in _edges(body))
    depth = np.maximum(new_bottom - new_top, 0.2 * length_px)
    source_y = (top + bottom)[column] / 2 + (y - (new_top + new_bottom) / 2) / depth * (bottom - top)[column] * 0.95
    texture = cv2.remap(
        real, np.broadcast_to(source_x, body.shape).astype(np.float32), source_y.astype(np.float32), cv2.INTER_LINEAR
    )
    weight = cv2.GaussianBlur(body.astype(np.float32), (0, 0), 1.5) ** 2 * rng.uniform(0.45, 1)
    return np.asarray(pixels + (texture - pixels) * weight)
