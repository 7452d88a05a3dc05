"""Affine maps of the plane as 3x3 matrices. `a @ b` applies `b` first."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fetalus.arrays import Affine, Points


def translation(x: float, y: float) -> Affine:
    return np.array([[1.0, 0.0, x], [0.0, 1.0, y], [0.0, 0.0, 1.0]])


def scaling(x: float, y: float) -> Affine:
    return np.array([[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, 1.0]])


def rotation(angle_deg: float) -> Affine:
    """Turn from +x toward +y."""
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def mirroring(width_px: int) -> Affine:
    """Pixel coordinates before and after an image is flipped left to right."""
    return translation(width_px - 1, 0) @ scaling(-1, 1)


def resizing(x: float, y: float) -> Affine:
    """Pixel coordinates before and after an image is resized by these factors."""
    return np.array([[x, 0.0, (x - 1) / 2], [0.0, y, (y - 1) / 2], [0.0, 0.0, 1.0]])


def from_center(size: tuple[int, int]) -> Affine:
    """Offsets from the middle of an image of (width, height) to its pixels."""
    return translation((size[0] - 1) / 2, (size[1] - 1) / 2)


def apply(matrix: Affine, points: ArrayLike) -> Points:
    return np.asarray(points, dtype=float) @ matrix[:2, :2].T + matrix[:2, 2]
