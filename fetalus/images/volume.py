"""A 3D volume, and images cut from it."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.geometry.plane import Plane
from fetalus.images.scale import Calibration, Scale
from fetalus.images.scan import Image

MAX_VOXELS = 1_000_000_000
_LARGEST_CUT_PX = 1500


@dataclass(frozen=True)
class Cut:
    """An image in a plane. `pixel_to_ras` is 4x4 and takes (x, y, 0, 1)."""

    image: Image
    pixel_to_ras: Array

    @property
    def plane(self) -> Plane:
        middle = self.pixel_to_ras @ (*np.subtract(self.image.size, 1) / 2, 0, 1)
        return Plane.from_axes(middle[:3], self.pixel_to_ras[:3, 0], self.pixel_to_ras[:3, 1])

    def to_ras(self, points_px: Array) -> Array:
        return np.asarray(points_px @ self.pixel_to_ras[:3, :2].T + self.pixel_to_ras[:3, 3])

    def to_pixels(self, points_ras: Array) -> Array:
        """Points off the plane are projected onto it."""
        return np.asarray((points_ras - self.pixel_to_ras[:3, 3]) @ np.linalg.pinv(self.pixel_to_ras[:3, :2]).T)


@dataclass(frozen=True)
class Volume:
    """8-bit voxels, indexed [k, j, i]. `scale_source` is None where the spacing is not trusted."""

    voxels: Array
    ijk_to_ras: Array
    scale_source: str | None = "header spacing"
    # True millimeters to a unit of `ijk_to_ras`: not 1 only where the user gives the voxel size.
    mm_per_unit: float = 1.0

    @property
    def spacing(self) -> Array:
        return np.asarray(np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0))

    def with_voxel_size(self, size_mm: float, source: str) -> "Volume":
        """Rescale so that a voxel is `size_mm` along i. Its proportions stay."""
        return replace(self, scale_source=source, mm_per_unit=size_mm / float(self.spacing[0]))

    def slice_plane(self, k: int) -> Plane:
        if not 0 <= k < len(self.voxels):
            raise InputError(f"There is no slice {k}: the slices are 0 to {len(self.voxels) - 1}.")
        right, down, through, origin = self.ijk_to_ras[:3].T
        return Plane.from_axes(origin + k * through, right, down)

    def sample(self, points_ras: Array) -> Array:
        """Trilinear values at points (..., 3), and zero outside."""
        from scipy.ndimage import map_coordinates

        ras_to_kji = np.linalg.inv(self.ijk_to_ras)[2::-1]
        indices = np.moveaxis(points_ras @ ras_to_kji[:, :3].T + ras_to_kji[:, 3], -1, 0)
        return np.asarray(map_coordinates(self.voxels, indices, order=1, mode="grid-constant"))

    def cut(self, plane: Plane, step: float | None = None) -> Cut:
        """All of the volume that the plane passes through, in square pixels as fine as its voxels."""
        in_plane = (self.crossings(plane) - plane.origin_ras) @ np.transpose([plane.right_ras, plane.down_ras])
        low, extent = in_plane.min(axis=0), np.ptp(in_plane, axis=0)
        step = step or max(float(self.spacing.min()), float(extent.max()) / _LARGEST_CUT_PX)
        pixel_to_ras = np.eye(4)
        pixel_to_ras[:3, :3] = step * np.transpose([plane.right_ras, plane.down_ras, plane.normal_ras])
        pixel_to_ras[:3, 3] = plane.origin_ras + pixel_to_ras[:3, :2] @ low / step
        width, height = np.rint(extent / step).astype(int) + 1
        right, down, _, corner = pixel_to_ras[:3].T
        pixels = self.sample(corner + np.arange(width)[:, None] * right + np.arange(height)[:, None, None] * down)
        size_mm = step * self.mm_per_unit
        scale = Scale((size_mm, size_mm), self.scale_source) if self.scale_source else None
        return Cut(Image(pixels, Calibration(header=scale)), pixel_to_ras)

    def crossings(self, plane: Plane) -> Array:
        """Where the plane meets the twelve edges of the volume."""
        corners = np.array(list(itertools.product(*((0, n - 1) for n in self.voxels.shape[::-1]))))
        corners = corners @ self.ijk_to_ras[:3, :3].T + self.ijk_to_ras[:3, 3]
        heights = np.round((corners - plane.origin_ras) @ plane.normal_ras, 6)
        crossings = list(corners[heights == 0])
        for first, second in itertools.combinations(range(8), 2):
            if (first ^ second).bit_count() == 1 and heights[first] * heights[second] < 0:
                along = heights[first] / (heights[first] - heights[second])
                crossings.append(corners[first] + along * (corners[second] - corners[first]))
        if len(crossings) < 3:
            raise InputError("The plane misses the volume. Its origin is in RAS millimeters, as Slicer shows them.")
        return np.array(crossings)
