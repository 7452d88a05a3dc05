"""DICOM stills and loops, with their ultrasound regions."""

import math
import warnings
from collections.abc import Iterator
from datetime import date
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
from fetalus.images.scale import REGION_SLACK_PX, Calibration, Region, Scale, header_scale
from fetalus.images.scan import Scan, to_gray

_REGION_KINDS = {0: "none", 1: "2D", 2: "M-mode", 3: "spectral", 4: "waveform", 5: "graphics"}
_TISSUE, _COLOR_FLOW, _CENTIMETERS = 1, 2, 3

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
    regions = tuple(_region(item, size) for item in tags.get("SequenceOfUltrasoundRegions") or ())
    vertical, horizontal = _pair(tags.get("PixelAspectRatio")) or (1, 1)
    calibration = Calibration(regions=regions, header=_pixel_spacing(tags), stated_aspect=vertical / horizontal)

    def frames(start: int) -> Iterator[Gray]:
        indices = range(start, frame_count) if start else None
        decoded = iter_pixels(_pixel_source(path, tags), indices=indices, decoding_plugin=_plugin_for(tags))
        for _, stored in zip(range(start, frame_count), decoded, strict=False):
            yield _gray(stored, tags)

    return Scan(
        size, frame_count, frames, calibration, _scan_date(tags), str(tags.get("StudyInstanceUID") or "") or None
    )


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


def _region(item: Dataset, size: tuple[int, int]) -> Region:
    x0, y0, x1, y1 = (int(item.get(f"RegionLocation{corner}") or 0) for corner in ("MinX0", "MinY0", "MaxX1", "MaxY1"))
    kind = _REGION_KINDS.get(item.get("RegionSpatialFormat"), "none")
    is_metric = item.get("PhysicalUnitsXDirection") == item.get("PhysicalUnitsYDirection") == _CENTIMETERS
    size_mm = _pair([10 * abs(item.get(f"PhysicalDelta{axis}") or 0) for axis in "XY"])
    has_scale = kind == "2D" and item.get("RegionDataType") in (_TISSUE, _COLOR_FLOW) and is_metric
    fits = x1 < size[0] + REGION_SLACK_PX and y1 < size[1] + REGION_SLACK_PX
    return Region((x0, y0, x1, y1), kind, size_mm if has_scale else None, fits)


def _pixel_spacing(tags: Dataset) -> Scale | None:
    shared = (tags.get("SharedFunctionalGroupsSequence") or [Dataset()])[0]
    measures = (shared.get("PixelMeasuresSequence") or [tags])[0]
    spacing = _pair(measures.get("PixelSpacing"))
    # DICOM gives the distance between rows first.
    return header_scale((spacing[1], spacing[0]), "DICOM PixelSpacing") if spacing else None


def _pair(values: object) -> tuple[float, float] | None:
    try:
        first, second = np.asarray(values, dtype=float).tolist()
    except (TypeError, ValueError):
        return None
    return (first, second) if 0 < first < math.inf and 0 < second < math.inf else None


def _scan_date(tags: Dataset) -> date | None:
    # ContentDate comes last: it may be the day on which the picture was exported.
    for keyword in ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "SeriesDate", "ContentDate"):
        try:
            day = date.fromisoformat(str(tags.get(keyword, "")).replace(".", "")[:8])
        except ValueError:
            continue
        if day.year > 1970:  # anonymizers write 1900 or 1970
            return day
    return None
