"""From the paths that a user gives to inputs: archives and indexes are opened, and slices are put together."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, cast

from fetalus import InputError
from fetalus.batch.inputs import is_wanted_member, list_files, may_be_image
from fetalus.images.archive import ARCHIVE_ENDING, MAX_UNPACKED_INPUT_BYTES, member_names, open_archive
from fetalus.images.exam_tags import exam_tags
from fetalus.images.files import is_dicom, plain_errors
from fetalus.images.input import Input
from fetalus.images.series import slice_series

_ANNOTATION = re.compile(r"(.*)_annotation\.png", re.IGNORECASE)
_HC18_STEM = re.compile(r"\d+_\d*hc", re.IGNORECASE)
_NO_IMAGES = "This holds no image."
_INDEX_CLASS = "1.2.840.10008.1.3.10"
_NOT_IMAGE_MODALITIES = ("SR", "PR", "KO", "DOC")


@dataclass(frozen=True)
class _File:
    input: Input
    is_image: bool = True  # as far as its tags tell: a damaged file must get its row
    is_index: bool = False
    series_uid: str | None = None  # only of a slice that has a position
    position: str | None = None


def find_inputs(paths: Iterable[Input | Path]) -> list[Input]:
    """Each once, in order. An empty folder, archive or index stands for itself, so that it gets its error."""
    found: dict[str, _File] = {}
    loose: list[_File] = []
    for number, source in enumerate(map(Input.of, paths)):
        if not source.is_one_file:  # an array, or what an earlier call found
            source = source if source.files else replace(source, name=f"{source.name} {number}")
            found[source.name] = _File(source)
            continue
        path = source.path
        files = [file for listed in list_files([path]) for file in _expanded(listed, is_given=listed == path)]
        if not files:
            files = [_faulty(path, _NO_IMAGES)]
        elif not any(file.is_image for file in files):
            # Such as the SR among *.dcm, or its folder among a study's: an error only if there is nothing else.
            loose.append(_faulty(path, _NO_IMAGES))
        for file in files:
            if file.is_image:
                own = replace(file, input=replace(file.input, given=source.given))
                found.setdefault(file.input.absolute().name, own)
    stems = {os.path.splitext(name)[0] for name in found}
    scans = [file for name, file in found.items() if not _is_annotation(name, stems)]
    return _with_slices_joined(scans or [*found.values()] or loose)


def _expanded(path: Path, is_given: bool) -> list[_File]:
    try:
        if path.name.lower().endswith(ARCHIVE_ENDING) and not path.is_dir():
            return list(_members(path))
        file = _on_disk(path)
        if not (file.is_index and is_given):
            return [file]
        from fetalus.images.dicomdir import indexed_files

        with plain_errors():
            return [_on_disk(listed) for listed in indexed_files(path)]
    except InputError as error:
        return [_faulty(path, str(error))]


def _faulty(path: Path, reason: str) -> _File:
    return _File(replace(Input.of(path), fault=reason))


def _on_disk(path: Path) -> _File:
    with suppress(OSError):
        if path.is_file() and is_dicom(path):
            with path.open("rb") as stream:
                return _by_tags(Input.of(path), stream)
    return _File(Input.of(path))


def _members(path: Path) -> Iterator[_File]:
    with open_archive(path) as archive:
        names = member_names(archive)
        present = set(names)
        for name in names:
            if not is_wanted_member(name, present):
                continue
            member = Input.member(path, name)
            try:
                is_tagged = is_dicom(cast(Path, zipfile.Path(archive, name)))
            except Exception:  # damaged: unpacking it will say how
                yield _File(member)
                continue
            if name.lower().endswith(ARCHIVE_ENDING):
                yield _File(replace(member, fault="This is an archive inside an archive. Unpack the outer one."))
            elif is_tagged and archive.getinfo(name).file_size <= MAX_UNPACKED_INPUT_BYTES:
                with archive.open(name) as stream:
                    yield _by_tags(member, stream)
            elif is_tagged or may_be_image(member.path.name):
                yield _File(member)


def _by_tags(source: Input, stream: IO[bytes]) -> _File:
    from pydicom.uid import UID

    from fetalus.images.dicom import read_tags

    try:
        tags = read_tags(cast(Path, stream))
        kind = UID(tags.get("SOPClassUID") or tags.file_meta.get("MediaStorageSOPClassUID") or "")
        is_image = "Storage" not in kind.name or "Image Storage" in kind.name or "US Volume" in kind.name
        is_image &= "Rows" in tags or tags.get("Modality") not in _NOT_IMAGE_MODALITIES
        position = [tags.get("ImagePositionPatient"), tags.get("SliceLocation")]
        series_uid = None if position == [None, None] else str(tags.get("SeriesInstanceUID"))
        return _File(replace(source, exam=exam_tags(tags)), is_image, kind == _INDEX_CLASS, series_uid, str(position))
    except Exception:  # the reader will name the cause
        return _File(source)


def _is_annotation(name: str, stems: set[str]) -> bool:
    """HC18 keeps the sonographer's outline of X.png beside it, as X_Annotation.png."""
    match = _ANNOTATION.fullmatch(name)
    return match is not None and (match[1] in stems or _HC18_STEM.fullmatch(Path(match[1]).name) is not None)


def _with_slices_joined(files: list[_File]) -> list[Input]:
    """A volume takes the place, and the name, of its first file."""
    inputs = {file.input.name: file.input for file in files}
    for candidates in _slices_by_series(files):
        for first, *others in _volumes_among([file.input for file in candidates]):
            inputs[first.name] = replace(first, files=tuple(part.files[0] for part in (first, *others)))
            for other in others:
                del inputs[other.name]
    return list(inputs.values())


def _slices_by_series(files: list[_File]) -> Iterator[list[_File]]:
    by_series: defaultdict[tuple[str | None, str], list[_File]] = defaultdict(list)
    for file in files:
        if file.series_uid:
            by_series[file.input.archive, file.series_uid].append(file)
    for series in by_series.values():
        # A series may run on in another folder. If positions repeat there, it is a copy, or an anonymizer's one UID.
        has_repeats = len({file.position for file in series}) < len(series)
        by_folder: defaultdict[Path | None, list[_File]] = defaultdict(list)
        for file in series:
            by_folder[file.input.path.parent if has_repeats else None].append(file)
        yield from (group for group in by_folder.values() if len(group) > 1)


def _volumes_among(slices: list[Input]) -> list[list[Input]]:
    try:
        with replace(slices[0], files=tuple(one.files[0] for one in slices)).on_disk() as local:
            by_path = dict(zip(map(Path, local.files), slices, strict=True))
            return [[by_path[path] for path in volume] for volume in slice_series(list(by_path))]
    except InputError:  # one row that says so is better than a date for each slice
        return [slices]
