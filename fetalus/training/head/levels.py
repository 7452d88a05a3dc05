"""Makes a real head look as if it were cut near the top of the skull. The public data has hardly any such plane."""

import cv2
import numpy as np

from fetalus.arrays import Gray
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.scanner import Rng, smooth_noise, soft_step


def repainted(pixels: Gray, skull: Ellipse, is_high: bool, rng: Rng) -> Gray:
    """Fill the skull with the plain brain from beside its middle.

    If `is_high`, an unbroken falx takes the place of cavum and thalami, and the bone is cut at a slant. Otherwise they
    stay, so that the traces of repainting say nothing about the level.
    """
    along, across = affine.apply(np.linalg.inv(skull.matrix), pixel_grid(pixels.shape[::-1])).transpose(2, 0, 1)
    radius = np.hypot(along, across)

    def sampled(along: np.ndarray, across: np.ndarray) -> np.ndarray:
        places = affine.apply(skull.matrix, np.stack([along, across], axis=-1)).astype(np.float32)
        return np.asarray(cv2.remap(pixels, places, None, cv2.INTER_LINEAR), np.float32)

    # Pull the inner part of the skull toward the center, which thickens the bone.
    thickening = rng.uniform(1, 2.2) if is_high else rng.uniform(1, 1.3)
    pulled = np.where(radius < 1, 1 - (1 - radius) / thickening, radius) / np.maximum(radius, 1e-3)
    bone = sampled(along * pulled, across * pulled)
    fold = rng.uniform(0.15, 0.3)
    wobble = 0.05 * smooth_noise(pixels.shape, skull.b / 2, rng)
    beside = 0.4 + np.abs((np.abs(across) + wobble + rng.uniform(0, 1)) % (2 * fold) - fold)
    brain = sampled(0.7 * along + 2 * wobble, np.copysign(beside, across))
    midline = np.abs(across - rng.normal(0, 0.02) - 0.15 * wobble)
    if is_high:
        lines = np.exp(-((midline / rng.uniform(0.012, 0.035)) ** 2))
        if rng.random() < 0.4:  # the veins beside the roofs of the ventricles
            beside_falx = np.exp(-(((midline - rng.uniform(0.25, 0.4)) / 0.025) ** 2))
            lines += rng.uniform(0.2, 0.6) * beside_falx * soft_step(np.abs(along) - rng.uniform(0.3, 0.6), 0.3)
        speckle = np.exp(0.3 * smooth_noise(pixels.shape, (skull.b / 12, skull.b / 30), rng) + 6 * wobble)
        brain += lines * speckle * rng.uniform(0.12, 0.6) * np.percentile(pixels[radius < 1], 99)
    else:
        brain += (pixels - brain) * soft_step(midline - rng.uniform(0.35, 0.6), 0.15)
    inside = soft_step(radius - (1 - 0.14 * thickening), 0.1)
    return np.clip(bone + (brain - bone) * inside, 0, 255).astype(np.uint8)
