"""Tells whether an input has changed since it was measured."""

import hashlib
import io
from contextlib import suppress
from pathlib import Path

from fetalus import InputError
from fetalus.images.archive import open_archive, with_data_files
from fetalus.images.data_files import data_file_names
from fetalus.images.input import Input

_HASHED_UP_TO_BYTES = 256 * 10**6
_UNREADABLE = "unreadable"


def fingerprint(source: Input | Path) -> str:
    """Of every file that holds the input's tags or pixels."""
    source = Input.of(source)
    if source.archive:
        try:
            with open_archive(Path(source.archive)) as archive:
                parts = [f"{m.file_size} bytes with CRC {m.CRC:08x}" for m in with_data_files(archive, source.files)]
        except InputError:
            return _UNREADABLE
    else:
        parts = [of_file(path) for path in (*map(Path, source.files), *data_files(source))]
    return parts[0] if len(parts) == 1 else hashlib.sha256("\n".join(parts).encode()).hexdigest()


def data_files(source: Input) -> list[Path]:
    with suppress(OSError, ValueError):
        if source.is_one_file and source.path.is_file():
            names = data_file_names(source.name, io.FileIO)
            return [path for name in names if (path := source.path.parent / name).exists()]
    return []


def of_file(path: Path) -> str:
    try:
        status = path.stat()
        if status.st_size > _HASHED_UP_TO_BYTES or not path.is_file():
            return f"{status.st_size} bytes at {status.st_mtime_ns}"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return _UNREADABLE
