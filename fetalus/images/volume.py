"""A 3D volume, and images cut from it."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.geometry.plane import Plane
from fetalus.images.exam_tags import ExamTags
from fetalus.images.scale import FOR_ALL_FILES, GIVEN, Calibration, Scale, SizeMm
from fetalus.images.scan import Image
from fetalus.images.spacing import is_one_mm

MAX_VOXELS = 1_000_000_000
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
SERIES_OF_VOLUMES = "The file is a series of volumes. Save the one that you want to measure on its own."
_LARGEST_CUT_PX = 1500
_ALONG_SLICES = 0.9999  # the cosine of 0.8 degrees
NO_SLICE_DISTANCE = (
    "The distance between the slices is unknown: 1 mm is what programs write by default. "
    "Set the true one in Slicer's Volumes module (1.001 if it is 1), or measure one slice with --frame."
)


def check_voxel_count(size: tuple[int, ...], components: int = 1) -> None:
    if math.prod(size) * components > MAX_VOXELS:
        raise InputError(f"The volume is too large: {size}. The limit is {MAX_VOXELS:,} values.")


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
    scale_note: str | None = None
    doubt: str | None = None  # why there is no `scale_source`
    slice_doubt: str | None = None  # why only the slices themselves have a scale
    exam: ExamTags = ExamTags()

    @classmethod
    def of_slices(cls, voxels: Array, ijk_to_ras: Array, in_plane: Calibration) -> "Volume":
        """`in_plane` is what the file says of a slice's pixels."""
        volume, scale = cls(voxels, ijk_to_ras), in_plane.scale()
        spacing = tuple(volume.spacing.tolist())
        # With 1 mm on all axes, a voxel is taken for a cube once the user gives its size.
        lacks_distance = is_one_mm(spacing[2]) and not is_one_mm(spacing[0])
        source = scale.source if scale else None
        return replace(
            volume,
            scale_source=source,
            doubt=None if source else in_plane.why_unscaled(),
            slice_doubt=NO_SLICE_DISTANCE if lacks_distance else None,
        )

    @property
    def spacing(self) -> Array:
        return np.asarray(np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0))

    def with_voxel_size(self, size_mm: float, source: str) -> "Volume":
        """Rescale so that a voxel is `size_mm` along i. Its proportions stay."""
        return replace(self, scale_source=source, mm_per_unit=size_mm / float(self.spacing[0]))

    def with_user_scales(self, given_mm: SizeMm | None, fallback_mm: SizeMm | None) -> "Volume":
        """One for this very volume beats the file's own, and one for many files only fills in."""
        size_mm = given_mm or (None if self.scale_source else fallback_mm)
        if size_mm is None:
            return self
        scaled = self.with_voxel_size(size_mm[0], GIVEN if given_mm else FOR_ALL_FILES)
        (users,) = scaled.calibration.spacings
        return replace(scaled, scale_note=users.against(self.calibration.spacings).note, doubt=None)

    @property
    def calibration(self) -> Calibration:
        """Of a slice's own pixels."""
        x_mm, y_mm, _ = (self.spacing * self.mm_per_unit).tolist()
        return self._calibration_for((x_mm, y_mm))

    def _calibration_for(self, size_mm: SizeMm) -> Calibration:
        spacings = (Scale(size_mm, self.scale_source, self.scale_note),) if self.scale_source else ()
        return Calibration(spacings=spacings, doubt=self.doubt)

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
        if self.slice_doubt and abs(np.dot(plane.normal_ras, self.slice_plane(0).normal_ras)) < _ALONG_SLICES:
            return Cut(Image(pixels, Calibration(doubt=self.slice_doubt)), pixel_to_ras)
        return Cut(Image(pixels, self._calibration_for((size_mm, size_mm))), pixel_to_ras)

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
