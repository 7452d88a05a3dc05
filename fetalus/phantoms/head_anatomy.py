"""A fetal head as a function of position, so that it can be cut in any plane or sampled as a volume."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Array
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.scanner import Rng, soft_step

CAVUM_FORWARD = 0.36
# Center (forward, aside, up) and semi-axes as parts of the skull's, and echo. Each is drawn on both sides.
_BRAIN_PARTS = {
    "cavum wall": ((CAVUM_FORWARD, 0.0, 0.0), (0.15, 0.11, 0.2), 0.3),
    "cavum": ((CAVUM_FORWARD, 0.0, 0.0), (0.13, 0.075, 0.17), 0.01),
    "cistern around the thalamus": ((-0.14, 0.12, -0.03), (0.27, 0.21, 0.2), 0.17),
    "thalamus": ((-0.07, 0.14, -0.02), (0.25, 0.15, 0.24), 0.035),
    "ventricle": ((-0.47, 0.42, 0.12), (0.27, 0.13, 0.24), 0.02),
    "choroid plexus": ((-0.36, 0.44, 0.14), (0.17, 0.09, 0.22), 0.3),
    "sylvian fissure": ((0.12, 0.68, 0.0), (0.2, 0.035, 0.3), 0.27),
    "cisterna magna": ((-0.72, 0.0, -0.48), (0.16, 0.3, 0.2), 0.005),
    "cerebellar rim": ((-0.5, 0.17, -0.46), (0.19, 0.22, 0.25), 0.33),
    "cerebellum": ((-0.5, 0.18, -0.46), (0.14, 0.16, 0.21), 0.07),
    "skull base": ((0.15, 0.3, -0.72), (0.55, 0.3, 0.16), 0.6),
    "orbit": ((0.66, 0.33, -0.55), (0.17, 0.2, 0.2), 0.01),
}
_SOFT_PARTS = {"neck": ((-0.2, 0.0, -1.4), (0.45, 0.58, 1.0)), "face": ((0.5, 0.0, -0.85), (0.52, 0.6, 0.55))}


@dataclass(frozen=True)
class HeadShape:
    """The skull's outer surface is an ellipsoid. Its axes point forward, aside and up; `up = 0` is the HC plane."""

    semi_axes_mm: tuple[float, float, float]

    @classmethod
    def random(cls, hc_mm: float, rng: Rng) -> "HeadShape":
        ratio = rng.uniform(0.74, 0.86)
        a = hc_mm / Ellipse(0, 0, 1, ratio, 0).perimeter
        return cls((a, a * ratio, a * ratio * rng.uniform(0.9, 1.1)))

    def paint(self, points_mm: Array, beams: Array, around: Array, rng: Rng) -> tuple[Array, Array]:
        """Echo, and loss per mm, at points in the head's axes. `beams` are the sound's unit directions there."""
        axes = np.array(self.semi_axes_mm, dtype=np.float32)
        unit = points_mm.astype(np.float32) / axes
        echo, loss = around.astype(np.float32), np.zeros(around.shape, np.float32)
        for center, radii in _SOFT_PARTS.values():
            echo += (0.15 - echo) * _blob(unit, center, radii)
        near = np.einsum("...i,...i", unit, unit) < 1.4
        echo[near], loss[near] = self._paint_head(unit[near], np.broadcast_to(beams, unit.shape)[near], echo[near], rng)
        return echo, loss

    def _paint_head(self, unit: Array, beams: Array, echo: Array, rng: Rng) -> tuple[Array, Array]:
        a = self.semi_axes_mm[0]
        radius = np.sqrt(np.einsum("ij,ij->i", unit, unit)) + 1e-6
        gradient = unit / np.array(self.semi_axes_mm, dtype=np.float32) / radius[:, None]
        slope = np.sqrt(np.einsum("ij,ij->i", gradient, gradient)) + 1e-9
        outside_mm = (radius - 1) / slope
        facing = np.abs(np.einsum("ij,ij->i", gradient, beams)) / slope
        bone_mm, edge_mm = a * rng.uniform(0.045, 0.065), a * 0.015
        echo += (0.13 - echo) * soft_step(outside_mm - a * rng.uniform(0.03, 0.06), edge_mm)
        echo += (_brain(unit, rng) - echo) * soft_step(outside_mm, edge_mm)
        bone = soft_step(outside_mm, edge_mm) * soft_step(-outside_mm - bone_mm, 3 * edge_mm)
        for suture in (rng.uniform(0.4, 0.6), rng.uniform(-0.8, -0.65)):
            bone *= 1 - 0.8 * soft_step(np.abs(unit[:, 0] - suture) - 0.02, 0.04)
        echo += (rng.uniform(0.3, 0.45) + 0.9 * facing**2 - echo) * bone
        # A grazing beam is bent away, which casts the shadows at both ends of the head.
        return echo, bone * (0.12 + rng.uniform(0.2, 0.5) * (1 - facing) ** 2) / bone_mm


def _blob(unit: Array, center: tuple[float, ...] | Array, radii: tuple[float, ...] | Array) -> Array:
    offset = (unit - np.asarray(center, np.float32)) / np.asarray(radii, np.float32)
    return soft_step(np.einsum("...i,...i", offset, offset) - 1, 0.7)


def _brain(unit: Array, rng: Rng) -> Array:
    folds = sum(np.sin(unit @ rng.normal(0, 9, 3).astype(np.float32) + rng.uniform(0, 6.3)) for _ in range(6))
    echo = rng.uniform(0.045, 0.08) * np.exp(0.2 * np.asarray(folds, dtype=np.float32))
    mirrored = unit.copy()
    mirrored[:, 1] = np.abs(unit[:, 1])
    falx = soft_step(mirrored[:, 1] - 0.016, 0.025) * soft_step(-unit[:, 2] - 0.25, 0.1)
    echo += (rng.uniform(0.35, 0.6) - echo) * falx
    for center, radii, strength in _BRAIN_PARTS.values():
        part = _blob(
            mirrored, np.multiply(center, rng.uniform(0.94, 1.06, 3)), np.multiply(radii, rng.uniform(0.9, 1.1))
        )
        echo += (strength * rng.uniform(0.75, 1.2) - echo) * part
    third_ventricle = falx * soft_step(unit[:, 0] - 0.2, 0.05)
    return np.asarray(echo + (0.3 - echo) * third_ventricle * 0.7)
