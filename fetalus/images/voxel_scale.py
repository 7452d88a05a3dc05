"""Which voxel size to trust."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fetalus.geometry.plane import Vector
from fetalus.images.scale import Calibration, Scale, SizeMm
from fetalus.images.spacing import agree, is_one_mm

HEADER_SPACING = "header spacing"
NO_SLICE_DISTANCE = (
    "The distance between the slices is unknown, as programs write 1 mm by default, so only a slice itself can be "
    "measured (--frame). Set the true distance in Slicer's Volumes module: 1.001 if it is 1."
)


@dataclass(frozen=True)
class VoxelScale:
    source: str | None = HEADER_SPACING  # None where there is no trusted scale
    size_mm: Vector | None = None  # None: the volume's own coordinates are millimeters
    note: str | None = None
    doubt: str | None = None  # why there is no source
    slice_doubt: str | None = None  # why only the slices themselves have a scale
    is_distance_fixed: bool = False  # the slices' distance is in millimeters, whatever size their pixels have

    @classmethod
    def of_slices(cls, in_plane: Calibration, distances_mm: Sequence[float], spacing: Sequence[float]) -> "VoxelScale":
        """From all that is stated of a slice and of the way to the next. `spacing` is in the volume's coordinates."""
        scale, stated = in_plane.scale(), [mm for mm in distances_mm if not is_one_mm(mm)]
        slice_doubt = None
        if other_mm := next((mm for mm in stated if not agree((mm,), stated[:1])), None):
            slice_doubt = f"The file contradicts itself: it states slices {stated[0]:.4g} and {other_mm:.4g} mm apart."
        elif not stated and (scale or not all(map(is_one_mm, spacing))):  # with 1 on all axes, voxels are cubes
            slice_doubt = NO_SLICE_DISTANCE
        if scale is None:
            return cls(None, doubt=in_plane.why_unscaled(), slice_doubt=slice_doubt)
        distance_mm = stated[0] if stated else spacing[2] * scale.size_mm[0] / spacing[0]
        return cls(scale.source, (*scale.size_mm, distance_mm), scale.note, None, slice_doubt)

    def resized(self, now_mm: Vector, width_mm: float, source: str) -> "VoxelScale":
        """With a voxel `width_mm` along its first axis, by the user. Its proportions stay."""
        x_mm, y_mm, z_mm = (size * width_mm / now_mm[0] for size in now_mm)
        users = Scale((x_mm, y_mm), source).against(self.calibration(now_mm[:2]).spacings)
        size_mm = x_mm, y_mm, now_mm[2] if self.is_distance_fixed else z_mm
        return replace(self, source=source, size_mm=size_mm, note=users.note, doubt=None)

    def calibration(self, pixel_mm: SizeMm) -> Calibration:
        """Of an image that is cut from the volume."""
        return Calibration(spacings=(Scale(pixel_mm, self.source, self.note),) if self.source else (), doubt=self.doubt)
