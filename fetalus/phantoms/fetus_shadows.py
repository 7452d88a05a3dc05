"""Hides an end of a fetus, real or simulated, behind a shadow or beyond an edge of the scanned area."""

import math

import numpy as np

from fetalus.arrays import Array, Gray, Points
from fetalus.phantoms.scanner import Rng, smooth_noise, soft_step

_CUT_SHARE, _PATCH_SHARE = 0.25, 0.15  # the rest are shadows along the beam


def random_cover(size: tuple[int, int], end: Points, outward: Points, depth: float, rng: Rng) -> Array:
    """The share of each pixel's brightness that is left.

    `outward` is as long as a whole fetus. The cover's edge lies `depth` of that length inside the end.
    """
    length_px, kind = math.hypot(*outward), rng.random()
    edge = end - depth * outward
    x = ((np.arange(size[0]) - edge[0]) / length_px).astype(np.float32)
    y = ((np.arange(size[1]) - edge[1]) / length_px).astype(np.float32)[:, None]
    is_upright = abs(outward[0]) > 0.5 * length_px and rng.random() < 0.65
    facing = math.atan2(0 if is_upright else outward[1], outward[0]) + rng.normal(0, 0.25) * (rng.random() < 0.6)
    beyond = x * math.cos(facing) + y * math.sin(facing)
    if kind < _CUT_SHARE:
        return np.asarray(beyond < 0, dtype=np.float32)
    softness = math.exp(rng.uniform(math.log(0.02), math.log(0.3)))
    if kind < _CUT_SHARE + _PATCH_SHARE:
        radius = max(depth, 0) + rng.uniform(0.03, 0.2)
        center = outward / length_px * radius
        covered = soft_step(np.hypot(x - center[0], y - center[1]) - radius, softness)
    else:
        covered = soft_step(-beyond, softness)
        if rng.random() < 0.5:
            covered *= soft_step(beyond - max(depth, 0) - rng.uniform(0.04, 0.3), softness)
        if rng.random() < 0.35:  # what casts it lies just above the fetus
            covered *= soft_step(-y - rng.uniform(0.1, 0.4), 0.08)
    covered = covered * covered * (3 - 2 * covered)
    left = rng.choice([0, rng.uniform(0, 0.15), rng.uniform(0.1, 0.45)], p=(0.2, 0.5, 0.3))
    return np.asarray(1 - np.float32(1 - left) * covered)


def covered(pixels: Gray, cover: Array, rng: Rng) -> Gray:
    """Scanners compress echoes, so a shadow may take gray levels away rather than scale them; and it has noise."""
    level = pixels * cover
    if rng.random() < 0.25:
        level = np.minimum(level, pixels - (1 - cover) * rng.uniform(60, 140))
    if rng.random() < 0.35:
        level = np.maximum(level, 0) + (1 - cover) * rng.uniform(2, 16) * (1 + 0.3 * smooth_noise(cover.shape, 3, rng))
    return np.asarray(np.clip(level, 0, 255), dtype=np.uint8)
