"""A plane in patient coordinates: RAS, in millimeters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fetalus import InputError
from fetalus.arrays import Array

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Plane:
    """`right` and `down` are the unit directions of an image's x and y in the plane."""

    origin_ras: Vector
    right_ras: Vector
    down_ras: Vector

    @classmethod
    def from_axes(cls, origin: ArrayLike, right: ArrayLike, down: ArrayLike) -> "Plane":
        x, y = unit(right), np.asarray(down, dtype=float)
        return cls(_vector(origin), _vector(x), _vector(unit(y - x * (x @ y))))

    @classmethod
    def from_normal(cls, origin: ArrayLike, normal: ArrayLike) -> "Plane":
        """Turned as Slicer shows the nearest of its axial, coronal and sagittal views."""
        n = unit(normal)
        sagittal, coronal, axial = ((0, -1, 0), (0, 0, -1)), ((-1, 0, 0), (0, 0, -1)), ((-1, 0, 0), (0, -1, 0))
        right, down = (np.array(axis) - n * (n @ axis) for axis in (sagittal, coronal, axial)[int(np.abs(n).argmax())])
        return cls.from_axes(origin, right, down)

    @property
    def normal_ras(self) -> Vector:
        return _vector(np.cross(self.right_ras, self.down_ras))


def unit(vector: ArrayLike) -> Array:
    length = np.linalg.norm(np.asarray(vector, dtype=float))
    if not 0 < length < np.inf:
        raise InputError("A plane needs a direction of nonzero length.")
    return np.asarray(np.asarray(vector, dtype=float) / length)


def _vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values, dtype=float).tolist()
    return x, y, z
