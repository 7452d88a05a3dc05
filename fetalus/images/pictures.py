"""PNG, JPEG, BMP and TIFF. Their dpi describes a print, never the anatomy, so they have no scale."""

import threading
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images.scan import MAX_FRAME_PIXELS, Scan, check_size, to_gray

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP")
_EXIF_ORIENTATION = 0x0112
_WARNING_FILTERS = threading.Lock()  # they are the process's, so two threads must not save and restore them at once


def open_picture(path: Path) -> Scan:
    with _opened(path) as picture:
        # A JPEG's further frames are previews, not a loop.
        frame_count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        size = picture.size[::-1] if picture.format != "TIFF" and _orientation(picture) > 4 else picture.size

    def frames(start: int) -> Iterator[Gray]:
        with _opened(path) as picture:
            for frame in range(start, frame_count):
                picture.seek(frame)
                check_size(picture.size)
                is_plain = picture.mode in ("L", "RGB", "RGBA", "LA", "F") or picture.mode.startswith("I")
                upright = _upright(picture)
                yield to_gray(np.asarray(upright if is_plain else upright.convert("RGBA")))

    return Scan((size[0], size[1]), frame_count, frames)


def read_label_picture(path: Path) -> Array:
    """The stored values of a mask: palette indices stay indices."""
    with _opened(path) as picture:
        check_size(picture.size)
        values = np.asarray(_upright(picture))
    return to_gray(values) if values.ndim == 3 else values


def _orientation(picture: PIL.Image.Image) -> int:
    # Asking a PNG for EXIF data that it lacks decodes all of it.
    return int(picture.getexif().get(_EXIF_ORIENTATION, 1)) if "exif" in picture.info else 1


def _upright(picture: PIL.Image.Image) -> PIL.Image.Image:
    return PIL.ImageOps.exif_transpose(picture) if _orientation(picture) > 1 else picture


def _opened(path: Path) -> PIL.Image.Image:
    try:
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            return PIL.Image.open(path, formats=_FORMATS)
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"The image is too large. The limit is {MAX_FRAME_PIXELS // 10**6} megapixels.") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(
            "The file is damaged or not an image. Use DICOM, PNG, JPEG, BMP, TIFF, a video, NRRD, NIfTI or MHA."
        ) from error
