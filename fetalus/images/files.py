"""Opens any supported file. Each format's library is loaded only when a file needs it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images.scan import Image, Scan
from fetalus.images.volume import Volume

HEADER_ENDINGS = (".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd")
VIDEO_ENDINGS = (".mp4", ".m4v", ".mov", ".avi", ".wmv", ".asf", ".mpg", ".mpeg", ".m2v", ".vob", ".mkv", ".webm")
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".gif", ".webp")
DICOM_ENDINGS = (".dcm", ".dicom", ".dic", ".ima")
MAX_FILE_BYTES = 16 * 10**9
KRETZ_ADVICE = (
    "Install the SlicerHeart extension, load the file through Slicer's Add Data (.vol) or its DICOM module, and "
    "measure it there or save it as NRRD."
)


def open_file(path: Path) -> Scan | Volume:
    """Raises InputError, whose message gives the cause but not the path, here and while frames are read."""
    with plain_errors():
        opened = _open(path)
    if isinstance(opened, Volume):
        return opened

    def frames(start: int) -> Iterator[Gray]:
        with plain_errors():
            yield from opened.frames(start)

    return replace(opened, frames=frames)


def read_image(path: Path | str, frame: int = 0) -> Image:
    """One frame of a still or a loop, with the file's own scale."""
    with naming(path):
        opened = open_file(Path(path))
        if isinstance(opened, Volume):
            raise InputError("This is a 3D volume, not a still.")
        return opened.image(frame)


def read_gray(path: Path) -> Gray:
    return read_image(path).pixels


def read_labels(path: Path) -> Array:
    """A 2D mask with its values as stored."""
    with naming(path), plain_errors():
        if not path.name.lower().endswith(HEADER_ENDINGS):
            from fetalus.images.pictures import read_label_picture

            return read_label_picture(path)
        from fetalus.images.headers import read_label_volume

        values, _ = read_label_volume(path)
        if len(values) > 1:
            raise InputError("A mask must have a single slice.")
        return values[0].max(axis=-1)


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
    # Old scanners leave out the preamble and begin with the tags of group 2 or 8.
    return start[128:] == b"DICM" or (start[:2] in (b"\x02\x00", b"\x08\x00") and start[3:4] == b"\x00")


def needs_isolation(path: Path) -> bool:
    """Whether this file's decoder might crash or print, and so belongs in a process of its own."""
    try:
        if not path.is_file() or not is_dicom(path):
            return not path.name.lower().endswith(PICTURE_ENDINGS)
        from fetalus.images.dicom import decodes_safely

        return not decodes_safely(path)
    except Exception:  # the reader will name the cause
        return True


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the path before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _open(path: Path) -> Scan | Volume:
    size_bytes = path.stat().st_size
    if path.is_dir():
        raise InputError("The folder holds no images, or cannot be read.")
    if not path.is_file():
        raise InputError("This is not an ordinary file.")
    if size_bytes == 0:
        raise InputError("The file is empty.")
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(f"The file is too large. The limit is {MAX_FILE_BYTES // 10**9} GB.")
    with path.open("rb") as file:
        if file.read(9) == b"KRETZFILE":
            raise InputError(f"This is a GE Kretz 3D volume. {KRETZ_ADVICE}")
    if is_dicom(path):
        from fetalus.images.dicom import open_dicom

        return open_dicom(path)
    if path.name.lower().endswith(HEADER_ENDINGS):
        from fetalus.images.headers import open_with_header

        return open_with_header(path)
    if path.name.lower().endswith(VIDEO_ENDINGS):
        from fetalus.images.native_paths import ascii_path
        from fetalus.images.video import open_video

        return open_video(lambda: ascii_path(path, path.suffix.lower()))
    from fetalus.images.pictures import open_picture

    return open_picture(path)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from error
    except Exception as error:  # decoders raise every kind of error on damaged data
        detail = re.sub(r"\s+", " ", str(error).split("ERROR: ")[-1]).strip()[:200] or type(error).__name__
        raise InputError(f"The file is damaged or cut short ({detail}). Export it again.") from error
