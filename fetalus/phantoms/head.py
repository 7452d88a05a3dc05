"""Simulated stills of the head, and of an abdomen that must not pass for one."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Array, Gray, Point
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.head_anatomy import CAVUM_FORWARD, HeadShape
from fetalus.phantoms.scanner import Fan, Rng, maternal_tissue, scan, smooth_noise, soft_step


@dataclass(frozen=True)
class HeadPhantom:
    pixels: Gray
    pixel_size_mm: float
    ellipse_px: Ellipse
    cavum_px: Point  # where a standard plane has it

    @property
    def hc_mm(self) -> float:
        return self.ellipse_px.perimeter * self.pixel_size_mm


def head_phantom(
    seed: int,
    hc_mm: float = 175.0,
    size: tuple[int, int] = (800, 540),
    nod_deg: float = 0.0,
    roll_deg: float = 0.0,
    rise: float = 0.0,
) -> HeadPhantom:
    """A cut through a head. Nodding by 30 degrees reaches the cerebellum, and rolling makes it oblique.

    `rise` lifts the cut: 1 is the top of the skull, and -1 its base.
    """
    rng = np.random.default_rng(seed)
    shape, fan = HeadShape.random(hc_mm, rng), Fan.random(size, rng)
    pixel_size_mm = shape.semi_axes_mm[1] / (size[1] * rng.uniform(0.24, 0.32))
    center = np.multiply(size, (rng.uniform(0.47, 0.53), rng.uniform(0.5, 0.55)))
    nod, roll = np.radians([nod_deg, roll_deg])
    forward = np.array([np.cos(nod), 0, np.sin(nod)])
    aside = np.cos(roll) * np.array([0, 1, 0]) + np.sin(roll) * np.array([-np.sin(nod), 0, np.cos(nod)])
    turn = affine.rotation(rng.uniform(-20, 20) + rng.choice([0, 180]))[:2, :2]
    image_axes = turn @ np.stack([forward, aside])

    per_px = image_axes * pixel_size_mm / shape.semi_axes_mm
    cut = affine.translation(*center)
    cut[:2, :2] = np.linalg.cholesky(np.linalg.inv(per_px @ per_px.T)) * np.sqrt(1 - rise**2)
    upward = np.cross(forward, aside) * shape.semi_axes_mm
    middle_mm = rise * upward / np.linalg.norm(upward) * shape.semi_axes_mm
    ellipse = Ellipse.from_matrix(cut)

    beams = np.stack(fan.offsets_from_apex(), axis=-1)
    beams /= np.linalg.norm(beams, axis=-1, keepdims=True)
    points_mm = middle_mm + (pixel_grid(size) - center) * pixel_size_mm @ image_axes
    echo, loss_per_mm = shape.paint(points_mm, beams @ image_axes, _womb_around(ellipse, fan, rng), rng)
    x, y = center + image_axes[:, 0] * CAVUM_FORWARD * shape.semi_axes_mm[0] / pixel_size_mm
    return HeadPhantom(scan(echo, loss_per_mm * pixel_size_mm, fan, rng), pixel_size_mm, ellipse, (x, y))


def abdomen_phantom(seed: int, size: tuple[int, int] = (800, 540)) -> Gray:
    """A round trunk with stomach, vein, ribs and spine."""
    rng = np.random.default_rng(seed)
    fan, radius_px = Fan.random(size, rng), size[1] * rng.uniform(0.22, 0.32)
    trunk = Ellipse(size[0] / 2, size[1] * 0.53, radius_px * rng.uniform(1, 1.15), radius_px, rng.uniform(-90, 90))
    unit = affine.apply(np.linalg.inv(trunk.matrix), pixel_grid(size))
    echo, loss_per_px = _womb_around(trunk, fan, rng), np.zeros(unit.shape[:2], np.float32)
    soft = [(0, 0, 1, 1, 0.28), (0, 0, 0.95, 0.95, 0.07), (0, 0, 0.87, 0.87, 0.15)]
    fluid = [(0.1, 0.45, 0.28, 0.18, 0.01), (0.35, -0.1, 0.25, 0.05, 0.02)]
    spine = [(-0.62, 0, 0.08, 0.08, 1), (-0.8, 0.12, 0.07, 0.05, 1), (-0.8, -0.12, 0.07, 0.05, 1)]
    ribs = [(-0.1, 0.88, 0.3, 0.035, 0.8), (-0.1, -0.88, 0.3, 0.035, 0.8)]
    for x, y, along, across, strength in soft + fluid + spine + ribs:
        part = soft_step(np.hypot((unit[..., 0] - x) / along, (unit[..., 1] - y) / across) - 1, 0.03 / across)
        echo += (strength - echo) * part
        loss_per_px += part * (strength > 0.5) * 4 / radius_px
    return scan(echo, loss_per_px, fan, rng)


def _womb_around(body: Ellipse, fan: Fan, rng: Rng) -> Array:
    tissue = maternal_tissue(fan, rng)
    sac = Ellipse.from_axes(
        body.cx + body.a * rng.uniform(-0.4, 0.4),
        body.cy,
        body.a * rng.uniform(1.3, 1.7),
        body.b * 1.15,
        body.angle_deg / 2,
    )
    distance = sac.signed_distance(pixel_grid(fan.size)) / body.b + 0.07 * smooth_noise(tissue.shape, body.b, rng)
    limbs = soft_step(1.0 - smooth_noise(tissue.shape, body.b / 2.5, rng), 0.3)
    tissue *= 1 + 0.7 * soft_step(np.abs(distance) - 0.05, 0.15)
    return np.asarray(tissue + (0.006 - tissue) * soft_step(distance, 0.05) * (1 - limbs), dtype=np.float32)
