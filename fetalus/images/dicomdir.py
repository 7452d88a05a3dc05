"""The index of a DICOM disc."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from fetalus.images.dicom import read_tags


def indexed_files(index: Path) -> Iterator[Path]:
    """The files that a DICOMDIR lists. An image that is missing is given too, so that it gets its error."""

    @functools.cache
    def names_in(folder: Path) -> dict[str, str]:
        return {_disc_name(name): name for name in os.listdir(folder)} if folder.is_dir() else {}

    for record in read_tags(index).get("DirectoryRecordSequence") or ():
        file_id = record.get("ReferencedFileID")
        if not file_id or record.get("RecordInUseFlag") == 0:
            continue
        path = index.parent
        for part in ("/".join([file_id] if isinstance(file_id, str) else file_id)).split("/"):
            path /= part if (path / part).exists() else names_in(path).get(_disc_name(part), part)
        if record.get("DirectoryRecordType") == "IMAGE" or path.exists():
            yield path


def _disc_name(name: str) -> str:
    """A disc's IM1 may be mounted or copied as im1, or as IM1.;1."""
    return name.upper().removesuffix(";1").rstrip(". ")
