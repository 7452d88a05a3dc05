"""The ellipse: fit, perimeter and change of coordinates."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fetalus.arrays import Affine, Array, Points
from fetalus.geometry import affine


@dataclass(frozen=True)
class Ellipse:
    """Semi-axes a >= b. `angle_deg` is that of `a`, from +x toward +y, in [-90, 90)."""

    cx: float
    cy: float
    a: float
    b: float
    angle_deg: float

    @classmethod
    def from_axes(cls, cx: float, cy: float, along: float, across: float, angle_deg: float) -> "Ellipse":
        """Like the constructor, but either semi-axis may be the longer one."""
        if across > along:
            along, across, angle_deg = across, along, angle_deg + 90
        return cls(float(cx), float(cy), float(along), float(across), float((angle_deg + 90) % 180 - 90))

    @classmethod
    def from_matrix(cls, matrix: Affine) -> "Ellipse":
        """The image of the unit circle under a map."""
        (p, q, cx), (r, s, cy) = matrix[:2].tolist()
        xx, xy, yy = p * p + q * q, p * r + q * s, r * r + s * s
        mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        angle_deg = math.degrees(math.atan2(2 * xy, xx - yy) / 2)
        return cls.from_axes(cx, cy, math.sqrt(mean + spread), math.sqrt(max(mean - spread, 0.0)), angle_deg)

    @property
    def matrix(self) -> Affine:
        """Takes the unit circle to this ellipse, and +x to its long axis."""
        cos, sin = math.cos(math.radians(self.angle_deg)), math.sin(math.radians(self.angle_deg))
        return np.array([[self.a * cos, -self.b * sin, self.cx], [self.a * sin, self.b * cos, self.cy], [0, 0, 1]])

    @property
    def perimeter(self) -> float:
        """Ramanujan's second formula: within 1e-9 of the truth for any head."""
        h = ((self.a - self.b) / (self.a + self.b)) ** 2
        return math.pi * (self.a + self.b) * (1 + 3 * h / (10 + math.sqrt(4 - 3 * h)))

    def transformed(self, matrix: Affine) -> "Ellipse":
        return Ellipse.from_matrix(matrix @ self.matrix)

    def outline(self, count: int = 180) -> Points:
        """Points from the end of the long axis on. Four of them are the ends of the axes."""
        angles = np.arange(count) * (2 * np.pi / count)
        return affine.apply(self.matrix, np.column_stack([np.cos(angles), np.sin(angles)]))

    def signed_distance(self, points: ArrayLike) -> Array:
        """Distance to the outline, negative inside. Exact on the axes, first order elsewhere."""
        unit = affine.apply(np.linalg.inv(self.matrix), points)
        u, v = unit[..., 0] + 1e-9, unit[..., 1]
        radius = np.hypot(u, v)
        return np.asarray((radius - 1) * radius / np.hypot(u / self.a, v / self.b))


def fit_ellipse(points: Points) -> Ellipse | None:
    """Fitzgibbon's direct least-squares fit. None if the points outline no area."""
    if len(points) < 6:
        return None
    center = points.mean(axis=0)
    centered = (points - center).astype(np.float32)
    (xx, xy), (_, yy) = (centered.T @ centered).tolist()
    if xx * yy - xy * xy <= 1e-6 * (xx + yy) ** 2:
        return None
    (x, y), (width, height), angle_deg = cv2.fitEllipseDirect(centered)
    if not (0 < width < math.inf and 0 < height < math.inf):
        return None
    return Ellipse.from_axes(center[0] + x, center[1] + y, width / 2, height / 2, angle_deg)


def mean_ellipse(ellipses: list[Ellipse]) -> Ellipse:
    """Average without angles, which jump where an ellipse is nearly round or upright."""
    total = np.zeros((3, 3))
    for ellipse in ellipses:
        total += ellipse.matrix @ affine.rotation(-ellipse.angle_deg)
    return Ellipse.from_matrix(total / len(ellipses))
