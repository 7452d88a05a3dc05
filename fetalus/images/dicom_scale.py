"""All that DICOM tags say of the size of a frame's pixels."""

from dataclasses import replace

import numpy as np
from pydicom import Dataset

from fetalus.images.scale import REGION_SLACK_PX, Calibration, Region, SizeMm
from fetalus.images.spacing import agree

_REGION_KINDS = {0: "none", 1: "2D", 2: "M-mode", 3: "spectral", 4: "waveform", 5: "graphics"}
_TISSUE, _COLOR_FLOW, _CENTIMETERS = 1, 2, 3
_FROM_PAPER_OR_FILM = ("DF", "SD", "SI", "DRW")
_SPACING = "DICOM PixelSpacing"


def frame_count_of(tags: Dataset) -> int:
    return int(tags.get("NumberOfFrames") or 1)


def first_item(tags: Dataset, *keywords: str) -> Dataset:
    """Down through nested sequences. Empty where one is missing."""
    for keyword in keywords:
        tags = (tags.get(keyword) or [Dataset()])[0]
    return tags


def numbers(values: object, count: int) -> tuple[float, ...]:
    """Empty unless there are just so many."""
    try:
        found = np.asarray(values.split(b"\\") if isinstance(values, bytes) else values, dtype=float).ravel()
    except (TypeError, ValueError):
        return ()
    return tuple(found.tolist()) if len(found) == count and np.isfinite(found).all() else ()


def philips_voxel_mm(tags: Dataset) -> tuple[float, ...]:
    """Philips exports a volume as a loop, with its spacing in a private tag. Empty for other files."""
    try:
        return numbers(tags.get_private_item(0x200D, 0x03, "Philips US Imaging DD 036").value, 3)
    except KeyError:
        return ()


def frame_groups(tags: Dataset) -> list[Dataset]:
    """Each frame's functional groups, or none."""
    groups = list(tags.get("PerFrameFunctionalGroupsSequence") or ())
    return (groups + [Dataset()] * (frame_count_of(tags) - len(groups)))[: frame_count_of(tags)] if groups else []


def frame_calibrations(tags: Dataset, slice_distance_mm: float | None = None) -> list[Calibration]:
    """One for each frame, or one for all."""
    size = int(tags.Columns), int(tags.Rows)
    regions = tuple(_region(item, size) for item in tags.get("SequenceOfUltrasoundRegions") or ())
    vertical, horizontal = _pair(tags.get("PixelAspectRatio")) or (1, 1)
    shared = first_item(tags, "SharedFunctionalGroupsSequence", "PixelMeasuresSequence")

    def calibration(of_frame: SizeMm | None) -> Calibration:
        sizes = (_size_mm(shared), _size_mm(tags), of_frame, _pair(philips_voxel_mm(tags)[:2]))
        sources = (_SPACING, _SPACING, f"{_SPACING} of the frame", "DICOM Philips voxel size")
        stated = [(size_mm, source) for size_mm, source in zip(sizes, sources, strict=True) if size_mm]
        of_patient = [(size_mm, source) for size_mm, source in stated if not _is_of_paper(size_mm, tags)]
        found = Calibration.of_spacings(of_patient, slice_distance_mm)
        if stated and not of_patient:
            found = Calibration(doubt="The file was scanned from paper or film, and its spacing is that of the sheet.")
        return replace(found, regions=regions, stated_aspect=vertical / horizontal)

    own_sizes = [_size_mm(first_item(group, "PixelMeasuresSequence")) for group in frame_groups(tags)] or [None]
    by_size = {size_mm: calibration(size_mm) for size_mm in set(own_sizes)}
    return [by_size[size_mm] for size_mm in own_sizes]


def stored_spacings(tags: Dataset) -> list[SizeMm]:
    """Every pair of numbers that another program might take for this file's spacing, rightly or not."""
    holders = [tags, first_item(tags, "SharedFunctionalGroupsSequence", "PixelMeasuresSequence")]
    holders += [first_item(group, "PixelMeasuresSequence") for group in frame_groups(tags)]
    keywords = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio")
    pairs = [_size_mm(holder, keyword) for holder in holders for keyword in keywords]
    for item in tags.get("SequenceOfUltrasoundRegions") or ():
        pairs += [_pair([unit * abs(item.get(f"PhysicalDelta{axis}") or 0) for axis in "XY"]) for unit in (1, 10)]
    return list(dict.fromkeys(size_mm for pair in pairs if pair for size_mm in (pair, pair[::-1])))


def stored_slice_distances(tags: Dataset) -> list[float]:
    """Likewise for the distance between its frames."""
    holders = (tags, first_item(tags, "SharedFunctionalGroupsSequence", "PixelMeasuresSequence"))
    keywords = ("SpacingBetweenSlices", "SliceThickness", "FrameTime")
    return [abs(mm) for holder in holders for keyword in keywords for mm in numbers(holder.get(keyword), 1)]


def _is_of_paper(size_mm: SizeMm, tags: Dataset) -> bool:
    """PS3.3 10.7.1.1: a PixelSpacing that repeats the scanner's was never calibrated."""
    if scanned_mm := _size_mm(tags, "NominalScannedPixelSpacing"):
        return agree(size_mm, scanned_mm)
    return tags.get("ConversionType") in _FROM_PAPER_OR_FILM and not tags.get("PixelSpacingCalibrationType")


def _region(item: Dataset, size: tuple[int, int]) -> Region:
    x0, y0, x1, y1 = (int(item.get(f"RegionLocation{corner}") or 0) for corner in ("MinX0", "MinY0", "MaxX1", "MaxY1"))
    kind = _REGION_KINDS.get(item.get("RegionSpatialFormat"), "none")
    is_metric = item.get("PhysicalUnitsXDirection") == item.get("PhysicalUnitsYDirection") == _CENTIMETERS
    size_mm = _pair([10 * abs(item.get(f"PhysicalDelta{axis}") or 0) for axis in "XY"])
    has_scale = kind == "2D" and item.get("RegionDataType") in (_TISSUE, _COLOR_FLOW) and is_metric
    fits = x1 < size[0] + REGION_SLACK_PX and y1 < size[1] + REGION_SLACK_PX
    return Region((x0, y0, x1, y1), kind, size_mm if has_scale else None, fits)


def _size_mm(tags: Dataset, keyword: str = "PixelSpacing") -> SizeMm | None:
    spacing = _pair(tags.get(keyword))
    # DICOM gives the distance between rows first.
    return spacing and (spacing[1], spacing[0])


def _pair(values: object) -> tuple[float, float] | None:
    pair = numbers(values, 2)
    return (pair[0], pair[1]) if pair and min(pair) > 0 else None
