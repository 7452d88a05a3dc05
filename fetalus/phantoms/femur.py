"""Simulated thighs, cut along the femur."""

import math
from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Array, Gray, Point
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.scanner import Fan, Rng, scan, smooth_noise, soft_step
from fetalus.phantoms.surroundings import womb_around

_SHIN_BELOW_ZOOM = 0.75


@dataclass(frozen=True)
class FemurPhantom:
    pixels: Gray
    pixel_size_mm: float
    ends_px: tuple[Point, Point]

    @property
    def fl_mm(self) -> float:
        return math.dist(*self.ends_px) * self.pixel_size_mm


def femur_phantom(
    seed: int, fl_mm: float = 33.0, size: tuple[int, int] = (800, 540), tilt_deg: float | None = None, zoom: float = 1.0
) -> FemurPhantom:
    """Zoomed out, the shin comes into view."""
    rng = np.random.default_rng(seed)
    fan, half_px = Fan.random(size, rng), size[0] * rng.uniform(0.15, 0.25) * zoom
    middle = np.multiply(size, (rng.uniform(0.45, 0.55), rng.uniform(0.33, 0.5)))
    turn = affine.rotation(rng.normal(0, 11) if tilt_deg is None else tilt_deg)
    # In these coordinates the ossified shaft runs from -1 at the hip to 1 at the knee.
    to_image = affine.translation(*middle) @ turn @ affine.scaling(half_px * rng.choice([-1, 1]), half_px)
    points = affine.apply(np.linalg.inv(to_image), pixel_grid(size)).astype(np.float32)
    thigh = Ellipse(0, rng.uniform(0.05, 0.2), rng.uniform(1.5, 1.75), rng.uniform(0.42, 0.65), rng.normal(0, 3))
    echo = womb_around(Ellipse.from_matrix(to_image @ thigh.matrix @ affine.scaling(0.8, 1.4)), fan, rng)
    bone = np.zeros_like(echo)
    if zoom < _SHIN_BELOW_ZOOM:
        knee = affine.translation(1.3, 0) @ affine.rotation(rng.normal(10, 30)) @ affine.scaling(0.85, 0.6)
        shin = affine.apply(np.linalg.inv(knee @ affine.translation(1.3, 0)), points).astype(np.float32)
        echo, bone = _paint_limb(echo, shin, thigh, rng.uniform(0.5, 1), rng)
        fibula = soft_step(np.abs(shin[..., 1] - 0.3) - 0.03, 0.04) * soft_step(np.abs(shin[..., 0]) - 0.95, 0.03)
        echo += fibula * rng.uniform(0, 0.7)
    apart = rng.uniform(1.0, 1.6)
    for depth, strength in ((apart, rng.uniform(0.2, 0.5)), (0, 1))[int(rng.random() < 0.7) :]:  # the far leg first
        echo, shaft = _paint_limb(echo, points - (0, depth), thigh, strength, rng)
        bone += shaft
    pixels = scan(echo, bone * rng.uniform(3, 16) / half_px, fan, rng)
    first, second = sorted(map(tuple, affine.apply(to_image, [(-1, 0), (1, 0)]).tolist()))
    return FemurPhantom(pixels, fl_mm / (2 * half_px), (first, second))


def _paint_limb(echo: Array, points: Array, thigh: Ellipse, strength: float, rng: Rng) -> tuple[Array, Array]:
    along, down, height = points[..., 0], points[..., 1], len(echo)

    def painted(part: Ellipse, level: float | Array) -> Array:
        return np.asarray(echo + (level - echo) * soft_step(part.signed_distance(points), 0.04))

    muscle = rng.uniform(0.05, 0.12) * np.exp(0.5 * smooth_noise(echo.shape, (height / 5, height / 55), rng))
    echo = painted(Ellipse(-1.6, 0.5, 0.9, 0.8, 0), 1.4 * muscle)  # the buttock
    echo = painted(thigh, rng.uniform(0.2, 0.45) * strength)
    echo = painted(Ellipse(thigh.cx, thigh.cy, thigh.a - 0.07, thigh.b - 0.06, thigh.angle_deg), muscle)
    for side in (-1, 1):  # cartilage, which is not measured
        echo = painted(Ellipse(side * 1.18, 0.08, 0.2, rng.uniform(0.14, 0.22), 0), rng.uniform(0.015, 0.05))
    if rng.random() < 0.35:  # the knee's own center of ossification, or a glint from its cartilage
        echo = painted(Ellipse(rng.uniform(1.17, 1.28), rng.uniform(-0.05, 0.1), 0.07, 0.03, 0), rng.uniform(0.2, 0.7))
    bow = rng.uniform(-0.04, 0.13) * (1 - along**2)
    half_width = rng.uniform(0.022, 0.05) * (1 + rng.uniform(0.3, 1.3) * np.minimum(along**4, 1))
    shaft = soft_step(np.abs(down - bow) - half_width, 0.03) * soft_step(np.abs(along) - 1, 0.02)
    glint = strength * rng.uniform(0.7, 1.4) * np.exp(0.25 * smooth_noise(echo.shape, height / 6, rng))
    return np.asarray(echo + (glint - echo) * shaft, dtype=np.float32), shaft
