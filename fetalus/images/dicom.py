"""DICOM stills and loops, with their ultrasound regions."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, get_decoder, iter_pixels
from pydicom.uid import (
    JPEG2000,
    DeflatedExplicitVRLittleEndian,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    JPEG2000Lossless,
    JPEGBaseline8Bit,
    RLELossless,
    UncompressedTransferSyntaxes,
)

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images import lossless_jpeg
from fetalus.images.dicom_scale import frame_calibrations
from fetalus.images.exam_tags import exam_tags
from fetalus.images.scan import Scan, to_gray

# Scanners bend the standard in harmless ways, and pydicom would print a warning for each.
warnings.filterwarnings("ignore", module=r"pydicom\.")
for _syntax in lossless_jpeg.DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin("fetalus", (lossless_jpeg.__name__, "decode_frame"))


def read_tags(path: Path) -> Dataset:
    return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def open_dicom(path: Path) -> Scan:
    tags = read_tags(path)
    if "Rows" not in tags or "Columns" not in tags:
        raise InputError("This DICOM file holds no image, or is cut short.")
    size, frame_count = (int(tags.Columns), int(tags.Rows)), int(tags.get("NumberOfFrames") or 1)
    calibrations = frame_calibrations(tags)

    def frames(start: int) -> Iterator[Gray]:
        indices = range(start, frame_count) if start else None
        decoded = iter_pixels(_pixel_source(path, tags), indices=indices, decoding_plugin=_plugin_for(tags))
        for _, stored in zip(range(start, frame_count), decoded, strict=False):
            yield _gray(stored, tags)

    each = tuple(calibrations) if len(set(calibrations)) > 1 else ()
    return Scan(size, frame_count, frames, calibrations[0], exam_tags(tags), each)


def read_slice(path: Path, tags: Dataset) -> Gray:
    return _gray(next(iter_pixels(_pixel_source(path, tags), decoding_plugin=_plugin_for(tags))), tags)


def decodes_safely(path: Path) -> bool:
    """False where only GDCM or CharLS can decode the file. Damaged data makes them abort the process."""
    tags = read_tags(path)
    syntax = tags.file_meta.get("TransferSyntaxUID")
    return syntax is None or syntax in UncompressedTransferSyntaxes or bool(_plugin_for(tags))


def _plugin_for(tags: Dataset) -> str:
    """pydicom would try GDCM first. An empty name leaves the choice to it."""
    syntax, is_8_bit = tags.file_meta.get("TransferSyntaxUID"), tags.get("BitsAllocated") == 8
    if is_8_bit and syntax in (JPEGBaseline8Bit, JPEG2000, JPEG2000Lossless):
        return "pillow"
    return "pydicom" if syntax == RLELossless else ""


def _pixel_source(path: Path, tags: Dataset) -> Path | Dataset:
    """The path, from which pydicom streams frames, or the whole data set where it cannot."""
    syntax = tags.file_meta.get("TransferSyntaxUID")
    if syntax and syntax.name.startswith(("MPEG", "HEVC", "Fragmentable")):
        raise InputError(f"This DICOM file holds {syntax.name} video. Export it as MP4, or as DICOM with JPEG frames.")
    if syntax and syntax != DeflatedExplicitVRLittleEndian and tags.preamble:
        return path
    whole = pydicom.dcmread(path, force=True)
    if not syntax:
        whole.file_meta.TransferSyntaxUID = (
            ImplicitVRLittleEndian if whole.original_encoding[0] else ExplicitVRLittleEndian
        )
    return whole


def _gray(stored: Array, tags: Dataset) -> Gray:
    photometric = tags.get("PhotometricInterpretation")
    if photometric == "PALETTE COLOR":
        # Converting the palette, not the frame, is faster and keeps the gray levels alike in all frames.
        indices = np.arange(2 ** int(tags.BitsAllocated), dtype=stored.dtype)
        return np.asarray(to_gray(apply_color_lut(indices.reshape(-1, 256), tags)[..., :3]).ravel()[stored])
    return 255 - to_gray(stored) if photometric == "MONOCHROME1" else to_gray(stored)
