"""Simulated hearts, bladders and cysts: round things with walls, which are neither a head nor a fetus."""

import numpy as np

from fetalus.arrays import Gray
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.scanner import Fan, maternal_tissue, scan, smooth_noise, soft_step


def organ_phantom(seed: int, size: tuple[int, int] = (400, 300)) -> Gray:
    rng = np.random.default_rng(seed)
    is_sector = rng.random() < 0.5
    fan = Fan(size, 2.0, rng.uniform(0.55, 0.8)) if is_sector else Fan.random(size, rng)
    radius_px, shape = size[1] * rng.uniform(0.18, 0.4), size[::-1]
    center = np.multiply(size, rng.normal((0.5, 0.55), 0.04))
    organ = Ellipse(center[0], center[1], radius_px, radius_px * rng.uniform(0.5, 0.95), rng.normal(90 * is_sector, 35))
    unit = affine.apply(np.linalg.inv(organ.matrix), pixel_grid(size))
    u, v = (unit[..., axis] + rng.uniform(0.05, 0.13) * smooth_noise(shape, radius_px * 0.8, rng) for axis in (0, 1))
    radius, wall = np.hypot(u, v), rng.uniform(0.12, 0.35)

    def patchy(spread: float) -> np.ndarray:
        return np.exp(spread * smooth_noise(shape, radius_px * rng.uniform(0.3, 0.8), rng))

    echo = maternal_tissue(fan, rng) * rng.choice([0.08, 0.3, 1.0]) * patchy(0.5)
    echo += (rng.uniform(0.03, 0.25) * patchy(0.8) - echo) * soft_step(radius - 1, 0.15)
    chambers = soft_step(radius - 1 + wall, 0.15)
    for coordinate, thickness in ((v, rng.uniform(0.08, 0.2)), (u, rng.uniform(0.02, 0.07))):
        if rng.random() < 0.6:
            chambers *= 1 - soft_step(np.abs(coordinate - rng.normal(0, 0.3)) - thickness, 0.1)
    echo += (rng.choice([0.004, 0.015, 0.08]) - echo) * chambers
    # The far wall shines, as the pericardium does.
    depth = (np.arange(size[1])[:, None] - center[1]) / radius_px
    echo += rng.uniform(0, 0.8) * soft_step(np.abs(radius - 1) - 0.07, 0.12) * np.clip(depth, 0, 1) * patchy(0.5)
    return scan(echo, np.zeros(shape), fan, rng, rng.uniform(0.6, 2.2))
