"""DICOM stills, loops and volumes."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.filereader import data_element_generator
from pydicom.pixels import apply_color_lut, get_decoder, iter_pixels
from pydicom.tag import BaseTag, Tag
from pydicom.uid import (
    JPEG2000,
    DeflatedExplicitVRLittleEndian,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    JPEG2000Lossless,
    RLELossless,
    UncompressedTransferSyntaxes,
)

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images import pillow_jpeg
from fetalus.images.dicom_scale import frame_calibrations, frame_count_of
from fetalus.images.dicom_video import holds_video, open_wrapped_video
from fetalus.images.dicom_volume import build_volume, stack_of_frames
from fetalus.images.exam_tags import exam_tags
from fetalus.images.files import KRETZ_ADVICE
from fetalus.images.scan import Scan, to_gray
from fetalus.images.volume import Volume

_AFTER_PIXELS = 0x7FE1

# Scanners bend the standard in harmless ways, and pydicom would print a warning for each.
warnings.filterwarnings("ignore", module=r"pydicom\.")
for _syntax in pillow_jpeg.DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin("fetalus", (pillow_jpeg.__name__, "decode_frame"))


def read_tags(path: Path) -> Dataset:
    return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def holds_private_pixels(path: Path) -> bool:
    """GE keeps volumes and raw loops behind the picture, where only SlicerHeart reads them."""
    with path.open("rb") as file:
        return bool(_private_pixels(file, pydicom.dcmread(file, stop_before_pixels=True, force=True)))


def open_dicom(path: Path) -> Scan | Volume:
    with path.open("rb") as file:
        tags = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        if "KRETZ_US" in _private_pixels(file, tags):
            raise InputError(f"This DICOM file carries a GE Kretz 3D volume. {KRETZ_ADVICE}")
    if "Rows" not in tags or "Columns" not in tags:
        raise InputError("This DICOM file holds no image, or is cut short.")
    size, frame_count = (int(tags.Columns), int(tags.Rows)), frame_count_of(tags)
    calibrations = frame_calibrations(tags)

    def frames(start: int) -> Iterator[Gray]:
        indices = range(start, frame_count) if start else None
        for _, stored in zip(range(start, frame_count), _decoded(path, tags, indices), strict=False):
            yield _gray(stored, tags)

    each = tuple(calibrations) if len(set(calibrations)) > 1 else ()
    scan = Scan(size, frame_count, frames, calibrations[0], exam_tags(tags), each)
    if holds_video(tags):
        return open_wrapped_video(path, scan)
    stack = stack_of_frames(tags)
    return build_volume(stack, [tags], lambda: stored_slices(path, tags)) if stack else scan


def stored_slices(path: Path, tags: Dataset) -> Iterator[Array]:
    """Gray frames at their full depth, so that all slices of a volume can be given the same gray levels."""
    is_plain = tags.get("PhotometricInterpretation") == "MONOCHROME2" and tags.get("BitsAllocated") != 8
    for _, stored in zip(range(frame_count_of(tags)), _decoded(path, tags), strict=False):
        yield stored if is_plain else _gray(stored, tags)


def decodes_safely(path: Path) -> bool:
    """False where only GDCM or CharLS can decode the file. Damaged data makes them abort the process."""
    tags = read_tags(path)
    syntax = tags.file_meta.get("TransferSyntaxUID")
    return syntax is None or syntax in UncompressedTransferSyntaxes or bool(_plugin_for(tags))


def _private_pixels(file: BinaryIO, tags: Dataset) -> list[str]:
    """The makers of the private blocks that follow the pixel data, at which `file` stands."""
    rest: dict[BaseTag, Any] = {tag: tags.get_item(tag) for tag in tags.keys() if tag.group == _AFTER_PIXELS}  # noqa: SIM118
    is_implicit, is_little_endian = tags.original_encoding
    with suppress(Exception):  # what is wrong with the pixel data is named when it is decoded
        for element in data_element_generator(file, bool(is_implicit), bool(is_little_endian), defer_size=128):
            rest[element.tag] = element
    makers = (
        rest.get(Tag(_AFTER_PIXELS, tag.element >> 8))
        for tag in rest
        if tag.group == _AFTER_PIXELS and tag.element & 0xFF == 1
    )
    names = (maker.value for maker in makers if maker and maker.value)
    return [(name.decode(errors="replace") if isinstance(name, bytes) else str(name)).strip(" \0") for name in names]


def _decoded(path: Path, tags: Dataset, indices: range | None = None) -> Iterator[Array]:
    return iter_pixels(_pixel_source(path, tags), indices=indices, raw=True, decoding_plugin=_plugin_for(tags))


def _plugin_for(tags: Dataset) -> str:
    """pydicom would try GDCM first. An empty name leaves the choice to it."""
    syntax, is_8_bit = tags.file_meta.get("TransferSyntaxUID"), tags.get("BitsAllocated") == 8
    if is_8_bit and syntax in pillow_jpeg.LOSSY_SYNTAXES:
        return "fetalus"
    if is_8_bit and syntax in (JPEG2000, JPEG2000Lossless):
        return "pillow"
    return "pydicom" if syntax == RLELossless else ""


def _pixel_source(path: Path, tags: Dataset) -> Path | Dataset:
    """The path, from which pydicom streams frames, or the whole data set where it cannot."""
    syntax = tags.file_meta.get("TransferSyntaxUID")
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
    if stored.ndim == 3 and _is_luma_and_chroma(stored, photometric):
        return to_gray(stored[..., 0])
    return 255 - to_gray(stored) if photometric == "MONOCHROME1" else to_gray(stored)


def _is_luma_and_chroma(stored: Array, photometric: str | None) -> bool:
    """Tags often name the wrong color space, and a JPEG's Adobe marker makes its decoder convert on its own.

    A scan's own values tell: black is (0, 128, 128) in YBR, and any other gray (y, 128, 128).
    """
    sample = stored[::8, ::8].reshape(-1, stored.shape[2])[:, :3].astype(int)
    is_dark = sample[:, 0] < 32
    as_ybr = np.abs(sample[:, 1:] - 128).max(axis=1) < np.where(is_dark, 32, 4)
    as_rgb = np.ptp(sample, axis=1) < np.where(is_dark, 32, 4)
    if stored.dtype == np.uint8 and abs(lead := as_ybr.mean() - as_rgb.mean()) > 0.02:
        return bool(lead > 0)
    return photometric in ("YBR_FULL", "YBR_FULL_422", "YBR_PARTIAL_422")
