"""NRRD, NIfTI and MHA: stills, loops and volumes whose header gives the spacing."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images.scale import Calibration
from fetalus.images.scan import Scan, to_bytes, to_gray
from fetalus.images.volume import MAX_VOXELS, Volume

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_SOURCE = "header spacing"


def read_header(path: Path) -> sitk.ImageFileReader:
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    if math.prod(reader.GetSize()) * reader.GetNumberOfComponents() > MAX_VOXELS:
        raise InputError(f"The volume is too large: {reader.GetSize()}. The limit is {MAX_VOXELS:,} values.")
    return reader


def header_tags(reader: sitk.ImageFileReader) -> dict[str, str]:
    return {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}


def ijk_to_ras(reader: sitk.ImageFileReader) -> Array:
    dimension, matrix = reader.GetDimension(), np.eye(4)
    spatial = min(dimension, 3)
    direction = np.reshape(reader.GetDirection(), (dimension, dimension))
    matrix[:spatial, :spatial] = (direction * reader.GetSpacing())[:spatial, :spatial]
    matrix[:spatial, 3] = reader.GetOrigin()[:spatial]
    return LPS_TO_RAS @ matrix


def open_with_header(path: Path) -> Scan | Volume:
    reader = read_header(path)
    size, spacing, components = reader.GetSize(), reader.GetSpacing(), reader.GetNumberOfComponents()
    tags = header_tags(reader)
    has_time_axis = any(value == "time" for key, value in tags.items() if key.startswith("NRRD_kinds"))
    # A Slicer sequence has a list axis, which ITK hands over as the components of a pixel.
    components_are_frames = components > 4 or (components > 1 and any(key.endswith("index values") for key in tags))
    slices = size[2] if len(size) > 2 and not (has_time_axis and len(size) == 3) else 1
    frame_count = math.prod(size[2:]) // slices * (components if components_are_frames else 1)
    if slices > 1 and frame_count > 1:
        raise InputError("The file is a series of volumes. Save the one that you want to measure on its own.")

    def planes() -> Array:
        values = sitk.GetArrayFromImage(reader.Execute())
        if components_are_frames:
            return np.moveaxis(values, -1, 0).reshape(-1, size[1], size[0])
        return values.reshape(-1, size[1], size[0], *([components] if components > 1 else []))

    if slices > 1:
        voxels = to_bytes(planes()) if components == 1 else np.stack([to_gray(plane) for plane in planes()])
        return Volume.of_slices(
            voxels, ijk_to_ras(reader), Calibration.of_spacings([(spacing[:2], _SOURCE)], spacing[2])
        )

    def frames(start: int) -> Iterator[Gray]:
        return (to_gray(plane) for plane in planes()[start:])

    return Scan((size[0], size[1]), frame_count, frames, Calibration.of_spacings([(spacing[:2], _SOURCE)]))


def read_label_volume(path: Path) -> tuple[Array, dict[str, str]]:
    """The stored values, indexed [k, j, i, layer], and the header's tags."""
    reader = read_header(path)
    width, height, *_ = reader.GetSize()
    values = sitk.GetArrayFromImage(reader.Execute())
    return values.reshape(-1, height, width, reader.GetNumberOfComponents()), header_tags(reader)


def write_volume(values: Array, ijk_to_ras: Array, path: Path, tags: dict[str, str] | None = None) -> None:
    matrix, image = LPS_TO_RAS @ ijk_to_ras, sitk.GetImageFromArray(values)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(matrix[:3, 3].tolist())
    for key, value in (tags or {}).items():
        image.SetMetaData(key, value)
    sitk.WriteImage(image, str(path), useCompression=True)
