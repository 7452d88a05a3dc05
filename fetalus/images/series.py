"""A volume that is stored as DICOM files of one slice each."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fetalus import InputError
from fetalus.images.files import is_dicom, plain_errors
from fetalus.images.volume import Volume

if TYPE_CHECKING:
    from pydicom import Dataset

_POSITION_TAGS = (b"\x20\x00\x32\x00", b"\x20\x00\x41\x10")  # ImagePositionPatient and SliceLocation
_TAGS_WITHIN_BYTES = 65536


def slice_series(paths: Sequence[Path]) -> list[list[Path]]:
    """The groups of these files that are each one volume, in the order given. Other files are left out."""
    groups: defaultdict[tuple[str, ...], dict[Path, Dataset]] = defaultdict(dict)
    for path in paths:
        if tags := _tags_of_slice(path):
            keywords = ("PatientID", "PatientName", "StudyInstanceUID", "SeriesInstanceUID", "Rows", "Columns")
            groups[tuple(str(tags.get(keyword)) for keyword in keywords)][path] = tags
    if not groups:
        return []
    from fetalus.images.dicom_volume import parallel_sets

    return [paths for group in groups.values() for paths in parallel_sets(group)]


def open_series(paths: Sequence[Path]) -> Volume:
    """Raises InputError, as `open_file` does."""
    from fetalus.images.dicom import read_tags, stored_slices
    from fetalus.images.dicom_volume import build_volume, stack_of_files

    with plain_errors():
        tags = {path: read_tags(path) for path in paths}
        # A slice that was exported twice counts once.
        once = {
            (t.get("SOPInstanceUID", p), str(t.get("ImagePositionPatient")), t.get("SliceLocation")): p
            for p, t in tags.items()
        }
        files = [tags[path] for path in once.values()]
        stack = stack_of_files(files)
        if stack is None:
            raise InputError("These files are not parallel slices of one volume.")
        return build_volume(stack, files, lambda: (next(stored_slices(path, tags[path])) for path in once.values()))


def is_slice(path: Path) -> bool:
    """Whether it has a position, and so may belong to a volume."""
    return _tags_of_slice(path) is not None


def _tags_of_slice(path: Path) -> "Dataset | None":
    try:
        if not (path.is_file() and is_dicom(path)):
            return None
        with path.open("rb") as file:
            start = file.read(_TAGS_WITHIN_BYTES)
        # Most stills have no position, which shows without parsing them.
        pixels_at = start.find(b"\xe0\x7f\x10\x00")
        if pixels_at >= 0 and not any(tag in start for tag in _POSITION_TAGS):
            return None
        from fetalus.images.dicom import read_tags

        tags = read_tags(path)
        is_placed = tags.get("ImagePositionPatient") or tags.get("SliceLocation") is not None
        return tags if is_placed and "Rows" in tags and int(tags.get("NumberOfFrames") or 1) == 1 else None
    except Exception:  # as a file on its own, it gets its error
        return None
