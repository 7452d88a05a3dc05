"""What the files behind a node say. It is kept in the scene, which may be opened where they are not."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images import headers
from fetalus.images.dicom import holds_private_pixels, read_tags
from fetalus.images.dicom_scale import frame_count_of, stored_slice_distances, stored_spacings
from fetalus.images.exam_tags import ExamTags, exam_tags
from fetalus.images.files import HEADER_ENDINGS, PICTURE_ENDINGS, is_dicom, open_file, plain_errors
from fetalus.images.scale import Calibration, Region, Scale, SizeMm
from fetalus.images.scan import Scan, to_gray, to_gray_slices
from fetalus.images.series import open_series, slice_series
from fetalus.images.volume import Volume
from fetalus.images.voxel_scale import VoxelScale

OPEN_IT_HERE = "Open it with this module's Open button."
_ALIKE_WITHIN_LEVELS = 2.0


@dataclass(frozen=True)
class Origin:
    path: str | None = None
    size: tuple[int, int] | None = None
    calibrations: tuple[Calibration, ...] = ()  # none: the node's own spacing stands
    calibration_by_frame: tuple[int, ...] = ()  # only where the frames differ
    voxel_scale: VoxelScale | None = None  # only of a 3D volume
    exam: ExamTags = ExamTags()  # without the patient, who must not be saved with a scene
    is_many_stills: bool = False
    # What a reader may have put on the node. Any other spacing was set on purpose. None where that is unknown.
    loaded_sizes: tuple[SizeMm, ...] | None = None
    loaded_distances: tuple[float, ...] | None = None

    @property
    def scan_date(self) -> str | None:
        """None also where it cannot be trusted."""
        return str(self.exam.scan_date) if self.exam.scan_date and not self.exam.date_doubt else None

    @property
    def study_uid(self) -> str | None:
        return self.exam.study_uid

    @classmethod
    def of_opened(cls, path: Path, opened: Scan | Volume) -> "Origin":
        exam = replace(opened.exam, patient=None)
        if isinstance(opened, Scan):
            return cls(str(path), opened.size, exam=exam).with_frames(opened.frame_calibrations or [opened.calibration])
        _, height, width = opened.voxels.shape
        scale = replace(opened.scale, size_mm=opened.voxel_mm if opened.scale.source else None)
        return cls(str(path), (width, height), (opened.calibration,), voxel_scale=scale, exam=exam)

    def with_frames(self, each: Sequence[Calibration]) -> "Origin":
        places = {calibration: place for place, calibration in enumerate(dict.fromkeys(each))}
        by_frame = tuple(places[calibration] for calibration in each) if len(places) > 1 else ()
        return replace(self, calibrations=tuple(places), calibration_by_frame=by_frame)

    def loaded_with(self, spacing: Sequence[float]) -> "Origin":
        return replace(self, loaded_sizes=((spacing[0], spacing[1]),), loaded_distances=(spacing[2],))

    def calibration_of(self, frame: int, frame_count: int) -> Calibration:
        if not self.calibration_by_frame:
            return self.calibrations[0]
        if len(self.calibration_by_frame) != frame_count:
            return Calibration(doubt=f"The file's frames differ in scale, and not all are loaded. {OPEN_IT_HERE}")
        return self.calibrations[self.calibration_by_frame[frame]]

    def to_record(self) -> dict[str, Any]:
        exam = {key: str(value) if isinstance(value, date) else value for key, value in vars(self.exam).items()}
        return asdict(self) | {"exam": exam}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Origin":
        fields = _frozen(record if "calibrations" in record else _from_first_format(record))
        days = {key: date.fromisoformat(day) for key in ("scan_date", "lmp") if (day := fields["exam"].get(key))}
        fields["exam"] = ExamTags(**fields["exam"] | days)
        fields["voxel_scale"] = fields["voxel_scale"] and VoxelScale(**fields["voxel_scale"])
        fields["calibrations"] = tuple(map(_calibration_from, fields["calibrations"]))
        return cls(**fields)


def read_origin(paths: Sequence[Path | None], is_from_dicom_module: bool, values: Array) -> Origin:
    """`values` are the node's, indexed [k, j, i]. A path is None for a DICOM file that the database has lost."""
    first, size, files = paths[0] if paths else None, (values.shape[2], values.shape[1]), [p for p in paths if p]
    name = first.name.lower() if first else ""
    path = str(first) if first and not is_from_dicom_module else None
    is_picture, is_tagged, doubt = name.endswith(PICTURE_ENDINGS), is_from_dicom_module or name.endswith(".dcm"), None
    try:
        with plain_errors():
            if first and len(files) == len(paths) and first.is_file() and is_dicom(first):
                is_tagged = True
                return _of_dicom(files, values)
            if first and name.endswith(HEADER_ENDINGS):
                return _of_header(first, values)
            if first and is_picture:  # Slicer takes a picture's dpi for its spacing
                spacing = headers.read_header(first).reader.GetSpacing()
                return Origin(path, size, (Calibration(),), is_many_stills=len(files) > 1).loaded_with((*spacing, 1))
    except InputError as error:
        doubt = str(error) if is_tagged else None
    if name.endswith(".png"):  # but not a PNG's
        return Origin(path, size, (Calibration(),)).loaded_with((1, 1, 1))
    # Without the file, there is no telling where a spacing came from. But the DICOM module stacks only true volumes.
    is_unknown = is_picture or (is_tagged and not (is_from_dicom_module and len(values) > 1))
    return Origin(path, size, (Calibration(doubt=doubt),) if is_unknown else ())


def _of_header(path: Path, values: Array) -> Origin:
    header = headers.read_header(path)
    (width, height, *_), spacing = header.reader.GetSize(), (*header.reader.GetSpacing(), 1.0)
    if values.shape[1:3] != (height, width):
        return Origin(str(path))
    voxel_scale = header.voxel_scale if header.slice_count > 1 else None
    return Origin(str(path), (width, height), (header.calibration,), voxel_scale=voxel_scale).loaded_with(spacing)


def _of_dicom(paths: Sequence[Path], values: Array) -> Origin:
    files = [read_tags(path) for path in paths]
    is_other_size = values.shape[1:3] != (files[0].get("Rows"), files[0].get("Columns"))
    is_other_depth = len(values) not in (1, frame_count_of(files[0]))
    if len(paths) == 1 and (is_other_depth or (is_other_size and (len(values) > 1 or holds_private_pixels(paths[0])))):
        # SlicerHeart reads a maker's own data, of which the file's picture is only a preview.
        return Origin(str(paths[0]), exam=replace(exam_tags(files[0]), patient=None))
    if len(paths) == 1:
        opened = open_file(paths[0])
    else:
        opened = open_series(paths) if slice_series(paths) == [list(paths)] else open_file(paths[0])
    origin = Origin.of_opened(paths[0], opened)
    if origin.voxel_scale and isinstance(opened, Volume) and not _has_slices_of(opened, values):
        doubt = "Slicer loaded these slices unevenly or out of order, so only a slice itself can be measured."
        origin = replace(origin, voxel_scale=replace(origin.voxel_scale, slice_doubt=doubt))
    if isinstance(opened, Scan) and len(paths) > 1:
        origin = replace(origin.with_frames(_calibrations_of_slices(paths, values)), is_many_stills=True)
    sizes = tuple(dict.fromkeys(size for tags in files for size in stored_spacings(tags)))
    # Slicer derives the distance of slices with positions in ways of its own.
    is_derived = origin.voxel_scale or len(paths) > 1 or "PerFrameFunctionalGroupsSequence" in files[0]
    distances = None if is_derived else tuple(stored_slice_distances(files[0]))
    return replace(origin, loaded_sizes=sizes, loaded_distances=distances)


def _has_slices_of(volume: Volume, values: Array) -> bool:
    """In either direction."""
    if values.shape[:3] != volume.voxels.shape:
        return False
    loaded, own = _sample(to_gray_slices(values)), _sample(volume.voxels)
    loaded *= own.any(axis=0)  # our reader blanks the screen around a sweep
    return any(np.abs(loaded - own[::step]).mean(axis=(1, 2)).max() < _ALIKE_WITHIN_LEVELS for step in (1, -1))


def _calibrations_of_slices(paths: Sequence[Path], values: Array) -> list[Calibration]:
    """Slicer stacks a series in an order that it does not tell, so each slice is known by its pixels."""
    scans = [scan for path in paths if isinstance(scan := open_file(path), Scan)]
    each = [scan.calibration_of(frame) for scan in scans for frame in range(scan.frame_count)]
    if len(set(each)) == 1:
        return each[:1]
    samples = [_sample(pixels) for scan in scans for pixels in scan.frames(0)]
    unknown = Calibration(doubt=f"The files of this series differ in scale, and this one is unknown. {OPEN_IT_HERE}")

    def calibration(loaded: Array) -> Calibration:
        apart = [np.abs(loaded - own).mean() if own.shape == loaded.shape else np.inf for own in samples]
        nearest = {
            c for c, levels in zip(each, apart, strict=False) if levels <= min(2 * min(apart), _ALIKE_WITHIN_LEVELS)
        }
        return nearest.pop() if len(nearest) == 1 else unknown

    return [calibration(_sample(to_gray(plane))) for plane in values]


def _sample(pixels: Gray) -> Array:
    return pixels[..., ::7, ::7].astype(np.int16)


def _calibration_from(record: dict[str, Any]) -> Calibration:
    regions, spacings = tuple(Region(**r) for r in record["regions"]), tuple(Scale(**s) for s in record["spacings"])
    return Calibration(None, regions, spacings, None, record["stated_aspect"], record.get("doubt"))


def _from_first_format(record: dict[str, Any]) -> dict[str, Any]:
    stored = record["calibration"]
    return {
        "path": record["path"],
        "size": record["size"],
        "calibrations": [stored | {"spacings": [stored["header"]] if stored["header"] else []}] if stored else [],
        "voxel_scale": None,
        "exam": {"scan_date": record["scan_date"], "study_uid": record["study_uid"]},
    }


def _frozen(value: Any) -> Any:
    """JSON gives tuples back as lists."""
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
