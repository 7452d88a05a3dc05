"""Turns a map of tissue into a B-mode picture: fan, speckle, shadows and log compression."""

from dataclasses import dataclass

import cv2
import numpy as np

from fetalus.arrays import Array, Gray

Rng = np.random.Generator


@dataclass(frozen=True)
class Fan:
    """A curved probe's field of view, in the pixels of an image of `size` (width, height)."""

    size: tuple[int, int]
    apex_above_px: float
    half_angle_rad: float

    @classmethod
    def random(cls, size: tuple[int, int], rng: Rng) -> "Fan":
        apex_above_px = size[1] * rng.uniform(0.45, 1.1)
        return cls(
            size, apex_above_px, float(np.arctan(size[0] * rng.uniform(0.5, 0.6) / (apex_above_px + size[1] / 2)))
        )

    def offsets_from_apex(self) -> tuple[Array, Array]:
        x = np.arange(self.size[0], dtype=np.float32) - (self.size[0] - 1) / 2
        y = np.arange(self.size[1], dtype=np.float32) + np.float32(self.apex_above_px)
        return np.tile(x, (self.size[1], 1)), np.tile(y[:, None], (1, self.size[0]))

    def depth_px(self) -> Array:
        """Each pixel's distance from the face of the probe."""
        return np.asarray(np.hypot(*self.offsets_from_apex()) - np.float32(self.apex_above_px))

    def field(self) -> Array:
        """True inside the fan."""
        depth = self.depth_px()
        is_within = np.abs(np.arctan2(*self.offsets_from_apex())) <= self.half_angle_rad
        return np.asarray(is_within & (depth >= 0) & (depth <= self.size[1] - 1))


def smooth_noise(shape: tuple[int, ...], grain_px: float | tuple[float, float], rng: Rng) -> Array:
    """A random field of about unit spread. A pair of grains is (across, down)."""
    across, down = grain_px if isinstance(grain_px, tuple) else (grain_px, grain_px)
    coarse = rng.standard_normal((int(shape[0] / down) + 2, int(shape[1] / across) + 2), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def soft_step(distance: Array, width: float) -> Array:
    """1 where `distance` is well below zero, 0 well above, and a ramp of `width` between."""
    return np.asarray(np.clip(0.5 - distance / width, 0, 1), dtype=np.float32)


def compress(amplitude: Array, rng: Rng) -> Gray:
    """Echo amplitude (bone is about 1) to gray levels."""
    knee = rng.uniform(12, 35)
    level = np.log1p(amplitude * np.float32(knee * rng.uniform(0.8, 1.2))) / np.float32(np.log1p(knee))
    return np.clip(245 * level ** np.float32(rng.uniform(1.15, 1.5)), 0, 255).astype(np.uint8)


def scan(echo: Array, loss_per_px: Array, fan: Fan, rng: Rng, pulse_px: float | None = None) -> Gray:
    """Picture tissue of the given echo strength. `loss_per_px` darkens all that lies behind it."""
    width, height = fan.size
    beams = width * 2 // 3
    radii = np.arange(height, dtype=np.float32)[:, None] + np.float32(fan.apex_above_px)
    angles = np.linspace(-fan.half_angle_rad, fan.half_angle_rad, beams, dtype=np.float32)
    x, y = radii * np.sin(angles) + (width - 1) / 2, radii * np.cos(angles) - np.float32(fan.apex_above_px)
    echo, loss = (
        cv2.remap(field.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for field in (echo, loss_per_px)
    )
    pulse_px = pulse_px or height / 540 * rng.uniform(0.8, 1.5)
    beam_px = pulse_px * rng.uniform(1.2, 2.2)
    power = cv2.GaussianBlur(echo * echo, (0, 0), beam_px * 0.8, sigmaY=pulse_px * 0.7)
    # Scanners average looks from several angles, which softens the speckle.
    scatterers = rng.standard_normal((height, beams, 4), dtype=np.float32)
    looks = cv2.GaussianBlur(scatterers, (0, 0), beam_px, sigmaY=pulse_px)
    speckle = cv2.transform(looks * looks, np.ones((1, 4), np.float32))
    speckle = (speckle / speckle.mean()) ** np.float32(rng.uniform(0.35, 0.7))
    shade = np.exp(-cv2.GaussianBlur(np.cumsum(loss, axis=0), (0, 0), beams / 120, sigmaY=1))
    amplitude = (np.sqrt(power) * shade + np.float32(rng.uniform(0.002, 0.008))) * speckle
    across, down = fan.offsets_from_apex()
    beam_index = (np.arctan2(across, down) / np.float32(fan.half_angle_rad) + 1) * np.float32((beams - 1) / 2)
    return cv2.remap(compress(amplitude, rng), beam_index, fan.depth_px(), cv2.INTER_LINEAR)


def maternal_tissue(fan: Fan, rng: Rng) -> Array:
    """Echo of the layered belly wall near the probe, and of the womb and placenta behind it."""
    height = fan.size[1]
    shape = (height, fan.size[0])
    depth = fan.depth_px() / height + 0.012 * smooth_noise(shape, height / 4, rng)
    layers = np.interp(depth, np.linspace(0, 1.4, 90), rng.standard_normal(90)).astype(np.float32)
    texture = 0.3 * smooth_noise(shape, height / 4, rng) + 0.22 * smooth_noise(shape, (height / 14, height / 45), rng)
    wall = soft_step(depth - rng.uniform(0.08, 0.16), 0.05)
    return np.asarray(rng.uniform(0.11, 0.2) * np.exp(texture + layers * (0.12 + 0.5 * wall) + 0.3 * wall))
