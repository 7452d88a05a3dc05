"""What lies around a part of the fetus in the second and third trimester."""

import numpy as np

from fetalus.arrays import Array
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.scanner import Fan, Rng, maternal_tissue, smooth_noise, soft_step


def womb_around(body: Ellipse, fan: Fan, rng: Rng) -> Array:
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
