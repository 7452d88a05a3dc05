"""A zipped study."""

import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from fetalus import InputError
from fetalus.images.data_files import data_file_names
from fetalus.images.files import MAX_FILE_BYTES, plain_errors

ARCHIVE_ENDING = ".zip"
MAX_ARCHIVE_FILES = 20_000
MAX_UNPACKED_INPUT_BYTES = 2 * 10**9
_ENCRYPTED = 1
_UNPACK = "Unpack it yourself, and give the folder."


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong while it is open is raised as an InputError."""
    with plain_errors():
        if path.exists() and not path.is_file():
            raise InputError("This is not an ordinary file.")
        try:
            # macOS and Linux write their names as UTF-8 without marking them so.
            archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(path)
        with archive:
            try:
                yield archive
            except NotImplementedError as error:  # such as Deflate64, with which Windows packs large folders
                raise InputError(f"The archive's compression cannot be read. {_UNPACK}") from error


def member_names(archive: zipfile.ZipFile) -> list[str]:
    """Its files in order, if the archive is within the limits."""
    members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    if len(members) > MAX_ARCHIVE_FILES or sum(member.file_size for member in members) > MAX_FILE_BYTES:
        limit = f"{MAX_ARCHIVE_FILES:,} files and {MAX_FILE_BYTES // 10**9} GB unpacked"
        raise InputError(f"The archive is too large. The limit is {limit}. {_UNPACK}")
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise InputError(f"The archive needs a password. {_UNPACK}")
    counts = Counter(member.filename for member in members)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"The archive holds two files named {twice[0]}. {_UNPACK}")
    return sorted(counts, key=lambda name: name.split("/"))


def with_data_files(archive: zipfile.ZipFile, names: Sequence[str]) -> list[zipfile.ZipInfo]:
    """These members, and after them those in which a header keeps its pixels."""
    beside = [str(PurePosixPath(name).parent / data) for name in names for data in data_file_names(name, archive.open)]
    present = set(archive.namelist()) if beside else set()
    return [archive.getinfo(name) for name in (*names, *(name for name in beside if name in present))]


def unpack(archive: zipfile.ZipFile, names: Sequence[str], folder: Path) -> list[Path]:
    members = with_data_files(archive, names)
    if sum(member.file_size for member in members) > MAX_UNPACKED_INPUT_BYTES:
        limit = f"{MAX_UNPACKED_INPUT_BYTES // 10**9} GB for one scan"
        raise InputError(f"This is too large to read from an archive. The limit is {limit}. {_UNPACK}")
    try:
        # `extract` keeps each file inside the folder, whatever its name.
        return [Path(archive.extract(member, folder)) for member in members][: len(names)]
    except OSError as error:
        raise InputError(f"This cannot be unpacked into the temporary folder: {error.strerror or error}.") from error
