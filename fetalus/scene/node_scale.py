"""A node's scale: its file's, unless a person or a maker's reader set another, or only a transform gives one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fetalus.arrays import Array
from fetalus.images.scale import Calibration, Scale
from fetalus.images.spacing import decimals, is_calibrated, is_one_mm
from fetalus.images.voxel_scale import HEADER_SPACING, VoxelScale
from fetalus.scene.origin import Origin

SET_IN_SLICER, BY_TRANSFORM = "spacing set in Slicer", "calibration transform"
_RIGHT_ANGLE_WITHIN = 0.02
_RIGID_WITHIN = 0.01


@dataclass(frozen=True)
class NodeScale:
    origin: Origin  # whose loaded sizes and distances are known
    dimensions: tuple[int, int, int]
    spacing: tuple[float, float, float]
    world_axes: Array | None  # a step along i, j and k under all transforms, one a column. None if one of them warps.

    @property
    def is_volume(self) -> bool:
        """Slicer also loads a loop as a stack of slices. Its file tells the two apart, or a distance that was set."""
        origin = self.origin
        return self.dimensions[2] > 1 and (not origin.calibrations or bool(origin.voxel_scale) or self._is_distance_set)

    def calibration(self, frame: int = 0, frame_count: int = 1) -> Calibration:
        """Of a frame's or a slice's own pixels."""
        (x_mm, y_mm, z_mm), origin = self.spacing, self.origin
        if not origin.calibrations:
            own = Calibration.of_spacings([((x_mm, y_mm), HEADER_SPACING)], z_mm if self.is_volume else None)
        else:
            own = origin.calibration_of(frame, frame_count) if self._is_whole else Calibration()
        if origin.calibrations and self._is_size_set:
            return replace(own, given=Scale((x_mm, y_mm), SET_IN_SLICER))
        if not (own.panes or own.spacings) and (world_mm := self._by_transform(2)):
            return replace(own, given=Scale((world_mm[0], world_mm[1]), BY_TRANSFORM))
        return own

    def voxel_scale(self) -> VoxelScale:
        of_file, in_plane = self.origin.voxel_scale if self._is_whole else None, self.calibration()
        if of_file and not (in_plane.given or self._is_distance_set):
            return of_file
        distance_mm = self.spacing[2]
        if in_plane.given and in_plane.given.source == BY_TRANSFORM:
            distance_mm = (self._by_transform(3) or (1.0,))[-1]
        elif of_file and not self._is_distance_set:
            distance_mm = 1.0 if of_file.slice_doubt else (of_file.size_mm or self.spacing)[2]
        elif of_file and of_file.size_mm and not in_plane.given:
            in_plane = of_file.calibration(of_file.size_mm[:2])
        return VoxelScale.of_slices(in_plane, [distance_mm], self.spacing)

    @property
    def _is_whole(self) -> bool:
        """A cropped or resampled copy keeps the file's identity, but not its geometry."""
        return self.origin.size == self.dimensions[:2]

    @property
    def _is_size_set(self) -> bool:
        size = self.spacing[:2]
        # A person may well type 0.26, but not all the digits of a dpi.
        is_meant = is_calibrated(size) or all(decimals(mm) < 4 and not is_one_mm(mm) for mm in size)
        return is_meant and not any(_same(size, loaded) for loaded in self.origin.loaded_sizes or ())

    @property
    def _is_distance_set(self) -> bool:
        return not any(_same(self.spacing[2:], [mm]) for mm in (1.0, *(self.origin.loaded_distances or ())))

    def _by_transform(self, axes: int) -> tuple[float, ...] | None:
        """The size that a transform gives these first axes, if it does more than turn and move them."""
        if self.world_axes is None:
            return None
        lengths = np.linalg.norm(self.world_axes[:, :axes], axis=0)
        if lengths.min() <= 0 or np.allclose(lengths, self.spacing[:axes], rtol=_RIGID_WITHIN, atol=0):
            return None
        ways = self.world_axes[:, :axes] / lengths
        is_square = np.allclose(ways.T @ ways, np.eye(axes), atol=_RIGHT_ANGLE_WITHIN)
        return tuple(lengths.tolist()) if is_square and not any(map(is_one_mm, lengths[:2])) else None


def _same(first: Sequence[float], second: Sequence[float]) -> bool:
    return all(math.isclose(a, b, rel_tol=1e-4) for a, b in zip(first, second, strict=True))
