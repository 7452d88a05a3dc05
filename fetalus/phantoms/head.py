"""Simulated stills of the head."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Gray, Point
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.head_anatomy import CAVUM_FORWARD, HeadShape
from fetalus.phantoms.scanner import Fan, scan
from fetalus.phantoms.surroundings import womb_around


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
    echo, loss_per_mm = shape.paint(points_mm, beams @ image_axes, womb_around(ellipse, fan, rng), rng)
    x, y = center + image_axes[:, 0] * CAVUM_FORWARD * shape.semi_axes_mm[0] / pixel_size_mm
    return HeadPhantom(scan(echo, loss_per_mm * pixel_size_mm, fan, rng), pixel_size_mm, ellipse, (x, y))
