"""Hides part of a structure, as the fan's edge or a shadow does."""

import numpy as np

from fetalus.arrays import Array, Points
from fetalus.phantoms.scanner import Rng, soft_step

SPOILS = ("cut", "shadow", "band")


def in_unit_circle(points: Array, outline: Points) -> Array:
    """Upright coordinates in which the outline spans -1 to 1 both ways."""
    return np.asarray((points - outline.mean(axis=0)) / (np.ptp(outline, axis=0) / 2), dtype=np.float32)


def light_left(points: Array, kind: str, share: float, rng: Rng) -> Array:
    """The part of the echo that is left at `points` (..., 2), in whose coordinates the structure is the unit circle.

    `share` of its width is hidden: by black from one side, by a shadow from one side, or by a shadow across it.
    """
    # The beam runs down, so most edges and all shadows do too.
    is_upright = kind == "band" or rng.random() < 0.7
    turn = np.radians(rng.normal(0, 18) + rng.choice([0, 180]) if is_upright else rng.uniform(0, 360))
    x, y = points[..., 0], points[..., 1]
    across, along = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    if kind == "cut":
        return soft_step(across + rng.choice([0, rng.uniform(0, 0.2)]) * along**2 - (1 - 2 * share), 0.01)
    softness, left = np.exp(rng.uniform(np.log(0.03), np.log(0.5))), rng.choice([0.02, rng.uniform(0.03, 0.3)])
    if kind == "shadow":
        dark = soft_step(1 - 2 * share - across, softness)
    else:
        half_width = share * (1 + rng.uniform(0, 0.25) * y)
        dark = soft_step(np.abs(across - rng.uniform(0, 1)) - half_width, softness)
    if rng.random() < 0.25:  # cast by something at the structure's own depth
        dark = dark * soft_step(rng.uniform(-1.1, -0.4) - y, 0.2)
    return np.asarray(1 - (1 - left) * dark, dtype=np.float32)


def random_light(points: Array, rng: Rng) -> Array:
    return light_left(points, SPOILS[rng.choice(3, p=(0.4, 0.35, 0.25))], rng.uniform(0, 0.55), rng)


def is_hidden(light: Array) -> Array:
    """From 0 to 1. Bone still shows in half its echo, and no longer in a fifth."""
    return np.asarray(np.clip((0.5 - light) / 0.3, 0, 1))
