"""DICOM frames that lie side by side in space, and the volume that they make."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.images.dicom_scale import (
    first_item,
    frame_calibrations,
    frame_count_of,
    frame_groups,
    numbers,
    philips_voxel_mm,
)
from fetalus.images.exam_tags import exam_tags
from fetalus.images.levels import runs_to_bytes
from fetalus.images.scale import Calibration
from fetalus.images.spacing import is_one_mm
from fetalus.images.volume import LPS_TO_RAS, SERIES_OF_VOLUMES, Volume, check_voxel_count
from fetalus.images.voxel_scale import NO_SLICE_DISTANCE, VoxelScale

_FEWEST_SLICES = 3
_SAME_PLACE_MM = 0.005
_SAME_DIRECTION = 0.005
_WIDEST_GAP_MM = 3.0  # that is bridged where slices are missing
_AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)


@dataclass(frozen=True)
class Stack:
    """Where the slices lie, in LPS millimeters, in the order of the frames."""

    corners_mm: Array  # not a number for a frame that is no slice
    axes: Array  # of a row, and of a column
    stated_distance_mm: float | None = None

    @property
    def heights_mm(self) -> Array:
        return np.asarray(self.corners_mm @ np.cross(*self.axes))


def stack_of_files(files: Sequence[Dataset]) -> Stack | None:
    """From the tags of single frames."""
    corners = [
        numbers(tags.get("ImagePositionPatient"), 3) or _above_origin(tags.get("SliceLocation"), tags) for tags in files
    ]
    return _positioned(corners, [_orientation(tags) for tags in files], _slice_distance_mm(files[0]))


def parallel_sets(files: Mapping[Path, Dataset]) -> list[list[Path]]:
    """The volumes among the files of a series, which may also hold a view from another side."""
    by_axes: list[tuple[tuple[float, ...], list[Path]]] = []
    for path, tags in files.items():
        axes = _orientation(tags)
        alike = next((paths for other, paths in by_axes if np.allclose(axes, other, atol=_SAME_DIRECTION / 2)), None)
        if alike is None:
            by_axes.append((axes, [path]))
        else:
            alike.append(path)
    return [paths for _, paths in by_axes if stack_of_files([files[path] for path in paths])]


def stack_of_frames(tags: Dataset) -> Stack | None:
    """None for a still or a loop. A SliceThickness is the beam's, and says nothing of where the next frame lies."""
    count = frame_count_of(tags)
    if count < _FEWEST_SLICES:
        return None
    groups, distance_mm = frame_groups(tags), _slice_distance_mm(tags)
    shared = first_item(tags, "SharedFunctionalGroupsSequence")
    for space, position, orientation in (
        ("Patient", "PlanePositionSequence", "PlaneOrientationSequence"),
        ("Volume", "PlanePositionVolumeSequence", "PlaneOrientationVolumeSequence"),
    ):
        corners = [numbers(first_item(group, position).get(f"ImagePosition{space}"), 3) for group in groups]
        axes = [_orientation(first_item(g, orientation) or first_item(shared, orientation), space) for g in groups]
        if stack := _positioned(corners, axes, distance_mm):
            return _tissue_only(stack, groups)
    if offsets := numbers(tags.get("SliceLocationVector") or tags.get("GridFrameOffsetVector"), count):
        return _positioned([_above_origin(mm, tags) for mm in offsets], [_orientation(tags)] * count, distance_mm)
    is_timed = any(tags.get(key) for key in ("FrameTime", "FrameTimeVector", "CineRate", "RecommendedDisplayFrameRate"))
    is_sweep = distance_mm and not (is_timed and is_one_mm(distance_mm))
    if not (is_sweep or tags.get("DimensionOrganizationType") == "3D"):
        return None
    row, column = np.reshape(_orientation(tags), (2, 3))
    steps = np.arange(count)[:, None] * (distance_mm or 1.0) * np.cross(row, column)
    return Stack(steps + (numbers(tags.get("ImagePositionPatient"), 3) or 0), np.array([row, column]))


def build_volume(stack: Stack, files: Sequence[Dataset], frames: Callable[[], Iterator[Array]]) -> Volume:
    """`files` has the tags of one file with all frames, or of one file for each."""
    heights_mm = stack.heights_mm
    order = np.argsort(heights_mm)[: np.isfinite(heights_mm).sum()]
    gaps_mm = np.diff(heights_mm[order])
    if gaps_mm.min() < _SAME_PLACE_MM:
        raise InputError(SERIES_OF_VOLUMES)
    usual_mm, span_mm = float(np.median(gaps_mm)), float(gaps_mm.sum())
    if gaps_mm.max() > max(_WIDEST_GAP_MM, 1.5 * usual_mm):
        raise InputError(f"Slices are missing: two neighbors are {gaps_mm.max():.1f} mm apart. Export all of them.")
    # Rounded positions make the gaps uneven, so the steps are counted gap by gap.
    steps = int(np.maximum(1, np.rint(gaps_mm / usual_mm)).sum())
    shape = steps + 1, int(files[0].Rows), int(files[0].Columns)
    check_voxel_count(shape[::-1])
    voxels = _evenly_spaced(_read_in_order(frames, order, shape[1:]), heights_mm[order], steps)

    distance_mm = span_mm / steps
    calibrations = [c for tags in files for c in frame_calibrations(tags, distance_mm)]
    if box := calibrations[0].pane_around(None):
        # The screen around a sweep is no anatomy, and may show the patient's name.
        x0, y0, x1, y1 = box
        voxels[:, :y0] = voxels[:, y1 + 1 :] = voxels[:, :, :x0] = voxels[:, :, x1 + 1 :] = 0
    in_plane = _of_all_slices(calibrations)
    scale = in_plane.scale() or in_plane.header
    size_mm = scale.size_mm if scale else (1.0, in_plane.stated_aspect)
    ijk_to_lps = np.eye(4)
    ijk_to_lps[:3, :2] = stack.axes.T * size_mm
    ijk_to_lps[:3, 2] = (stack.corners_mm[order[-1]] - stack.corners_mm[order[0]]) / steps
    ijk_to_lps[:3, 3] = stack.corners_mm[order[0]]
    distances_mm = [distance_mm, stack.stated_distance_mm or distance_mm]
    voxel = VoxelScale.of_slices(in_plane, distances_mm, (*size_mm, distance_mm))
    if all(map(is_one_mm, distances_mm)):  # a sweep's voxels are no cubes
        voxel = replace(voxel, slice_doubt=NO_SLICE_DISTANCE)
    # Slices that are shifted sideways have their corners farther apart than their planes.
    slant = float(np.linalg.norm(ijk_to_lps[:3, 2])) / distance_mm
    voxel_mm = voxel.size_mm and (*voxel.size_mm[:2], voxel.size_mm[2] * slant)
    voxel = replace(voxel, size_mm=voxel_mm, is_distance_fixed=True)
    return Volume(voxels, LPS_TO_RAS @ ijk_to_lps, voxel, exam_tags(files[0]))


def _positioned(
    corners: Sequence[tuple[float, ...]], axes: Sequence[tuple[float, ...]], distance_mm: float | None
) -> Stack | None:
    """Only parallel frames along one line make a volume. A tracked probe also gives each frame a place."""
    if len(corners) < _FEWEST_SLICES or not all(corners) or np.ptp(axes, axis=0).max() > _SAME_DIRECTION:
        return None
    stack = Stack(np.array(corners), np.reshape(axes[0], (2, 3)), distance_mm)
    heights_mm = stack.heights_mm
    if (np.diff(np.sort(heights_mm)) > _SAME_PLACE_MM).sum() + 1 < _FEWEST_SLICES:
        return None
    low, high = stack.corners_mm[[heights_mm.argmin(), heights_mm.argmax()]]
    on_line = low + (heights_mm - heights_mm.min())[:, None] / np.ptp(heights_mm) * (high - low)
    return stack if np.abs(stack.corners_mm - on_line).max() < 0.2 else None


def _tissue_only(stack: Stack, groups: Sequence[Dataset]) -> Stack:
    """An Enhanced US Volume may hold each slice once more for each kind of Doppler."""
    is_tissue = np.array([first_item(g, "ImageDataTypeSequence").get("DataType") == "TISSUE_INTENSITY" for g in groups])
    if is_tissue.sum() < _FEWEST_SLICES:
        return stack
    return replace(stack, corners_mm=np.where(is_tissue[:, None], stack.corners_mm, np.nan))


def _read_in_order(frames: Callable[[], Iterator[Array]], order: Array, shape: tuple[int, int]) -> Array:
    wanted = set(order.tolist())

    def runs() -> Iterator[Array]:
        count = 0
        for frame, pixels in enumerate(frames()):
            if frame in wanted:
                count += 1
                yield pixels.ravel()
        if count < len(order):
            raise InputError(f"The file is cut short: it has {count} of its {len(order)} slices.")

    slices, ranks = runs_to_bytes(runs, (len(order), *shape), next(frames()).dtype), np.argsort(np.argsort(order))
    return slices if (np.diff(ranks) > 0).all() else slices[ranks]


def _evenly_spaced(slices: Array, heights_mm: Array, steps: int) -> Array:
    at = np.interp(np.linspace(heights_mm[0], heights_mm[-1], steps + 1), heights_mm, np.arange(len(slices)))
    if len(at) == len(slices) and np.abs(at - np.arange(len(at))).max() < 0.1:
        return slices
    even = np.empty((len(at), *slices.shape[1:]), np.uint8)
    for k, place in enumerate(at):
        below = min(int(place), len(slices) - 2)
        even[k] = np.rint(slices[below] * (below + 1 - place) + slices[below + 1] * (place - below))
    return even


def _of_all_slices(calibrations: Sequence[Calibration]) -> Calibration:
    """One scale must hold for every slice."""
    distinct = list(dict.fromkeys(calibrations))
    if unscaled := [calibration for calibration in distinct if not calibration.scale()]:
        return unscaled[0]
    return Calibration(spacings=tuple(scale for calibration in distinct if (scale := calibration.scale())))


def _slice_distance_mm(tags: Dataset) -> float | None:
    measures = (
        first_item(tags, f"{groups}FunctionalGroupsSequence", "PixelMeasuresSequence")
        for groups in ("Shared", "PerFrame")
    )
    stated = (numbers(holder.get("SpacingBetweenSlices"), 1) for holder in (*measures, tags))
    return next((abs(mm[0]) for mm in (*stated, philips_voxel_mm(tags)[2:]) if mm and mm[0]), None)


def _orientation(tags: Dataset, space: str = "Patient") -> tuple[float, ...]:
    cosines = numbers(tags.get(f"ImageOrientation{space}"), 6)
    is_valid = cosines and abs(np.linalg.norm(np.cross(cosines[:3], cosines[3:])) - 1) < 0.01
    return cosines if is_valid else _AXIAL


def _above_origin(height_mm: object, tags: Dataset) -> tuple[float, ...]:
    row, column = np.reshape(_orientation(tags), (2, 3))
    return tuple(mm * n for mm in numbers(height_mm, 1) for n in np.cross(row, column))
