"""A 3D volume, and images cut from it."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.geometry.plane import Plane, Vector
from fetalus.images.exam_tags import ExamTags
from fetalus.images.scale import FOR_ALL_FILES, GIVEN, Calibration, SizeMm
from fetalus.images.scan import Image
from fetalus.images.voxel_scale import VoxelScale

MAX_VOXELS = 1_000_000_000
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
SERIES_OF_VOLUMES = "The file is a series of volumes. Save the one that you want to measure on its own."
_LARGEST_CUT_PX = 1500
_ALONG_SLICES = 0.9999  # the cosine of 0.8 degrees


def check_voxel_count(size: tuple[int, ...], components: int = 1) -> None:
    if math.prod(size) * components > MAX_VOXELS:
        raise InputError(f"The volume is too large: {size}. The limit is {MAX_VOXELS:,} values.")


def moved_plane(plane: Plane, matrix: Array) -> Plane:
    """By a 4x4."""
    rows = matrix[:3]
    return Plane.from_axes(rows @ (*plane.origin_ras, 1), rows @ (*plane.right_ras, 0), rows @ (*plane.down_ras, 0))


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
    """8-bit voxels, indexed [k, j, i]. Planes and points are in the coordinates in which Slicer shows them."""

    voxels: Array
    ijk_to_ras: Array
    scale: VoxelScale = VoxelScale()
    exam: ExamTags = ExamTags()

    @property
    def spacing(self) -> Array:
        return np.asarray(np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0))

    @property
    def voxel_mm(self) -> Vector:
        x_mm, y_mm, z_mm = self.scale.size_mm or self.spacing.tolist()
        return x_mm, y_mm, z_mm

    @property
    def scale_source(self) -> str | None:
        return self.scale.source

    @property
    def calibration(self) -> Calibration:
        """Of a slice's own pixels."""
        return self.scale.calibration(self.voxel_mm[:2])

    @property
    def to_mm(self) -> Array:
        """The 4x4 from these coordinates to true millimeters, in which a head has its true shape."""
        axes, matrix = self.ijk_to_ras[:3, :3], np.eye(4)
        matrix[:3, :3] = (axes * self.voxel_mm / self.spacing) @ np.linalg.inv(axes)
        return matrix

    def in_mm(self) -> "Volume":
        return replace(self, ijk_to_ras=self.to_mm @ self.ijk_to_ras, scale=replace(self.scale, size_mm=None))

    def with_voxel_size(self, size_mm: float, source: str) -> "Volume":
        """Rescale so that a voxel is `size_mm` along i."""
        return replace(self, scale=self.scale.resized(self.voxel_mm, size_mm, source))

    def with_user_scales(self, given_mm: SizeMm | None, fallback_mm: SizeMm | None) -> "Volume":
        """One for this very volume beats the file's own, and one for many files only fills in."""
        if given_mm:
            return self.with_voxel_size(given_mm[0], GIVEN)
        return self.with_voxel_size(fallback_mm[0], FOR_ALL_FILES) if fallback_mm and not self.scale.source else self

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
        if self.scale.size_mm:
            to_mm = self.to_mm
            cut = self.in_mm().cut(moved_plane(plane, to_mm), step and step * self.voxel_mm[0] / self.spacing[0])
            return replace(cut, pixel_to_ras=np.linalg.inv(to_mm) @ cut.pixel_to_ras)
        in_plane = (self.crossings(plane) - plane.origin_ras) @ np.transpose([plane.right_ras, plane.down_ras])
        low, extent = in_plane.min(axis=0), np.ptp(in_plane, axis=0)
        step = step or max(float(self.spacing.min()), float(extent.max()) / _LARGEST_CUT_PX)
        pixel_to_ras = np.eye(4)
        pixel_to_ras[:3, :3] = step * np.transpose([plane.right_ras, plane.down_ras, plane.normal_ras])
        pixel_to_ras[:3, 3] = plane.origin_ras + pixel_to_ras[:3, :2] @ low / step
        width, height = np.rint(extent / step).astype(int) + 1
        right, down, _, corner = pixel_to_ras[:3].T
        pixels = self.sample(corner + np.arange(width)[:, None] * right + np.arange(height)[:, None, None] * down)
        if self.scale.slice_doubt and abs(np.dot(plane.normal_ras, self.slice_plane(0).normal_ras)) < _ALONG_SLICES:
            return Cut(Image(pixels, Calibration(doubt=self.scale.slice_doubt, can_be_given=False)), pixel_to_ras)
        return Cut(Image(pixels, self.scale.calibration((step, step))), pixel_to_ras)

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
