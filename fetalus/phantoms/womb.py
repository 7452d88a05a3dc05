"""Lays a fetus into a gestational sac and scans it."""

from dataclasses import dataclass

import cv2
import numpy as np

from fetalus.arrays import Array, Gray, Points
from fetalus.geometry.lines import as_complex, longest_chord
from fetalus.measurements.crl.structures import BODY, GAP, HEAD, PALATE
from fetalus.phantoms.fetus_anatomy import EIGHT_WEEKS_MM, FetusShape, youth_of
from fetalus.phantoms.scanner import Fan, Rng, maternal_tissue, scan, smooth_noise

_SUBPIXEL_BITS = 4
_YOLK_SAC_RADIUS_MM, _YOLK_SAC_WALL_MM = (1.8, 3.0), 0.5


@dataclass(frozen=True)
class WombScan:
    pixels: Gray
    labels: Gray
    ends_px: Points  # crown and rump
    wall: Array  # 1 where maternal tissue is seen
    ends_bare: tuple[bool, ...] = ()  # whether no limb lies just beyond each end


def filled(polygon: Points, size: tuple[int, int]) -> Array:
    """True at the pixel centers inside a polygon."""
    # OpenCV also fills every pixel that the outline touches, so draw finer and sample the centers.
    fine = np.zeros((3 * size[1], 3 * size[0]), np.uint8)
    _draw(fine, 3 * polygon + 1, 1)
    return fine[1::3, 1::3] > 0


def scan_womb(shape: FetusShape, fan: Fan, crl_mm: float, touches: tuple[bool, bool], rng: Rng) -> WombScan:
    """`shape` is in pixels. `touches` says whether the crown, and the rump, lie against the wall."""
    ends, youth = longest_chord(shape.head, shape.body), youth_of(crl_mm)
    length_px = float(np.hypot(*(ends[1] - ends[0])))
    labels = _labels(shape, fan.size)
    fetus = ((labels > 0) & (labels != GAP)).astype(np.float32)
    sac = np.zeros(labels.shape, np.uint8)
    _draw(sac, _sac_outline(shape, ends, youth, touches, rng), 1)
    fluid = cv2.GaussianBlur(sac.astype(np.float32), (0, 0), length_px * rng.uniform(0.003, 0.012))
    strength = rng.uniform(0.07, 0.2)
    echo = _wall(sac, fan, length_px, rng) * strength / 0.15 * np.exp(rng.normal(0.1, 0.3))
    echo = (echo + (_fluid(ends, crl_mm, labels.shape, rng) * strength - echo) * fluid).astype(np.float32)

    limbs = np.zeros_like(echo)
    for polygon, multiple in shape.attached:
        _draw(limbs, polygon, multiple * strength)
    limbs = cv2.GaussianBlur(limbs, (0, 0), length_px * rng.uniform(0.003, 0.01))
    echo = np.maximum(echo, limbs * fluid * np.exp(0.25 * smooth_noise(echo.shape, length_px / 14, rng)))
    echo += (_flesh(shape, fetus, length_px, rng) * strength - echo) * fetus
    # Fluid weakens the beam less than tissue does, so what lies behind it is brighter.
    loss = (fetus * rng.uniform(0, 1.2) - fluid * (1 - fetus) * rng.uniform(0, 0.9)) / length_px
    loss += (echo > 3 * strength) * fetus * rng.uniform(0, 8) / length_px
    pulse_px = length_px * rng.uniform(0.0022, 0.0055) * (1 + rng.uniform(0, 1.5) * youth)
    pulse_px *= max(1, EIGHT_WEEKS_MM / crl_mm) ** 0.5  # zooming in on an embryo adds no detail
    pixels = scan(echo, loss, fan, rng, max(pulse_px, 0.5))
    seen = fan.field()
    bare = tuple(_share_beyond(fluid * (limbs > 0.2 * strength), end, other) < 0.5 for end, other in (ends, ends[::-1]))
    return WombScan(pixels, labels * seen, ends, (1 - fluid) * (1 - fetus) * seen, bare)


def _share_beyond(field: Array, end: Points, other: Points) -> float:
    along = end - other
    x, y = (
        end
        + np.linspace(0.01, 0.04, 4)[:, None, None] * along
        + np.linspace(-0.04, 0.04, 5)[:, None] * along[::-1] * (-1, 1)
    ).T
    return float(
        cv2.remap(field.astype(np.float32), x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR).mean()
    )


def _draw(canvas: Array, polygon: Points, value: float) -> None:
    cv2.fillPoly(canvas, [np.rint(polygon * 2**_SUBPIXEL_BITS).astype(np.int32)], (value,), shift=_SUBPIXEL_BITS)


def _labels(shape: FetusShape, size: tuple[int, int]) -> Gray:
    labels = np.zeros((size[1], size[0]), np.uint8)
    # The gap is the fluid that a line from the chin to the nearest part of the upper chest closes off.
    chest = shape.body[: len(shape.body) // 4]
    reach = 1.25 * np.hypot(*(shape.chin[0] - shape.body[0]))
    last = int(np.abs(np.hypot(*(chest - shape.body[0]).T) - reach).argmin())
    _draw(labels, np.vstack([shape.chin, shape.head[-6:], chest[: last + 1]]), GAP)
    labels[filled(np.vstack([shape.body, shape.head[:2]]), size)] = BODY
    labels[filled(shape.head, size)] = HEAD
    if shape.palate is not None:
        labels[filled(shape.palate, size) & (labels == HEAD)] = PALATE
    return labels


def _sac_outline(shape: FetusShape, ends: Points, youth: float, touches: tuple[bool, bool], rng: Rng) -> Points:
    middle, length_px = ends.mean(axis=0), np.hypot(*(ends[1] - ends[0]))
    hull = as_complex(cv2.convexHull(np.vstack([shape.head, shape.body]).astype(np.float32))[:, 0] - middle)
    hull = np.linspace(hull, np.roll(hull, 1), 20).ravel()
    angles = np.linspace(-np.pi, np.pi, 120, endpoint=False)
    radii = np.interp(angles, np.angle(hull), np.abs(hull), period=2 * np.pi)
    crown, rump = np.angle(as_complex(ends - middle))
    below = crown + np.pi / 2 * (1 if np.cos(crown) > 0 else -1)
    rooms = {
        below: rng.choice([rng.uniform(-0.015, 0.01), rng.uniform(0.01, 0.1 + 0.4 * youth)], p=(0.6, 0.4)),
    }
    roof = rng.uniform(0.02, 0.5 + 0.3 * youth)
    rooms |= {below + np.pi + side: roof * rng.uniform(0.7, 1.2) for side in (-0.8, 0, 0.8)}
    for end, touching in zip((crown, rump), touches, strict=True):
        room = rng.uniform(-0.03, -0.005) if touching else 0.045 + rng.exponential(0.1 + 0.25 * youth)
        rooms |= {end - 0.16: room, end + 0.16: room}
    radii += length_px * np.interp(angles, list(rooms), list(rooms.values()), period=2 * np.pi)
    # Fluid pushes the wall outward, so dents and corners even out, except at the two ends.
    is_free = np.abs(np.exp(1j * angles)[:, None] - np.exp(1j * np.array([crown, rump]))).min(axis=1) > 0.1
    outline = radii * np.exp(1j * angles)
    for step in range(16):
        evened = (np.roll(outline, 1) + 2 * outline + np.roll(outline, -1)) / 4
        outline = np.where(is_free | (step > 12), evened, outline)
    return np.asarray(middle + np.column_stack([outline.real, outline.imag]))


def _wall(sac: Gray, fan: Fan, length_px: float, rng: Rng) -> Array:
    depth = cv2.distanceTransform(1 - sac, cv2.DIST_L2, 5) / length_px
    wavy = depth + 0.025 * smooth_noise(sac.shape, length_px / 3, rng)
    layers = np.interp(wavy.astype(float), np.linspace(-0.1, 1.5, 45), rng.normal(0, rng.uniform(0.1, 0.5), 45))
    decidua = rng.uniform(0, 0.9) * np.exp(-((depth / rng.uniform(0.05, 0.3)) ** 2))
    patches = rng.uniform(0.1, 0.6) * smooth_noise(sac.shape, (length_px / 2, length_px / 5), rng)
    return np.asarray(
        maternal_tissue(fan, rng) * np.exp(layers * np.exp(-2.5 * depth) + decidua - 0.3 + patches), dtype=np.float32
    )


def _fluid(ends: Points, crl_mm: float, shape: tuple[int, ...], rng: Rng) -> Array:
    """Faint echoes, with the amnion and the yolk sac."""
    length_px = float(np.hypot(*(ends[1] - ends[0])))
    youth = youth_of(crl_mm)
    echo = np.full(shape, rng.choice([0.01, rng.uniform(0.02, 0.16)]), np.float32)
    rings = []
    if rng.random() < 0.15 + 0.6 * youth:
        center = ends.mean(axis=0) + rng.normal(0, 0.04 * length_px, 2)
        rings.append((center, length_px * rng.uniform(0.6, 0.8), 0.004, rng.uniform(0.2, 0.9)))
    if rng.random() < 0.05 + 0.7 * youth:
        radius_px, end = length_px * rng.uniform(*_YOLK_SAC_RADIUS_MM) / crl_mm, rng.integers(2)
        away = np.exp(1j * (np.angle(as_complex(ends[end] - ends[1 - end])) + rng.normal(0, 0.6 + 0.4 * youth)))
        center = ends[end] + radius_px * rng.uniform(1.1, 2.5) * np.array([away.real, away.imag])
        rings.append((center, radius_px, _YOLK_SAC_WALL_MM / crl_mm, 1.5))
    for center, radius_px, thickness, strength in rings:
        cv2.circle(
            echo, tuple(center.astype(int).tolist()), int(radius_px), (strength,), int(thickness * length_px) + 1
        )
    return np.asarray(echo * np.exp(0.5 * smooth_noise(shape, length_px / 4, rng)))


def _flesh(shape: FetusShape, fetus: Array, length_px: float, rng: Rng) -> Array:
    echo = np.ones_like(fetus)
    for polygon, multiple in shape.inside:
        _draw(echo, polygon, multiple)
    echo = cv2.GaussianBlur(echo, (0, 0), length_px * rng.uniform(0.002, 0.006))
    # Skin shines where it faces the probe.
    skin = np.abs(cv2.Sobel(cv2.GaussianBlur(fetus, (0, 0), length_px * 0.006), cv2.CV_32F, 0, 1))
    echo += skin * (rng.uniform(0.3, 3.5) / max(float(skin.max()), 1e-6))
    mottle = rng.uniform(0.1, 0.35) * smooth_noise(echo.shape, (length_px / 22, length_px / 45), rng)
    return np.asarray(echo * np.exp(mottle + rng.uniform(0.05, 0.3) * smooth_noise(echo.shape, length_px / 5, rng)))
