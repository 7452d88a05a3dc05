"""NRRD, NIfTI and MHA: stills, loops and volumes whose header gives the spacing."""

import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images.header_scale import SPATIAL_KINDS, stated_scale
from fetalus.images.header_text import HeaderText, path_for_itk, read_header_text
from fetalus.images.native_paths import ascii_folder
from fetalus.images.raw_voxels import raw_voxels
from fetalus.images.scale import Calibration
from fetalus.images.scan import Scan, to_gray, to_gray_slices
from fetalus.images.volume import LPS_TO_RAS, SERIES_OF_VOLUMES, Volume, check_voxel_count
from fetalus.images.voxel_scale import VoxelScale


@dataclass(frozen=True)
class Header:
    text: HeaderText
    reader: sitk.ImageFileReader
    tags: dict[str, str]

    @property
    def components_are_frames(self) -> bool:
        """ITK hands over the list axis of a Slicer sequence as a pixel's components, unless it has colors too."""
        kinds, components = self.text.words("kinds"), self.reader.GetNumberOfComponents()
        others = [kind for kind in kinds if kind not in (*SPATIAL_KINDS, "time")]
        is_sequence = any(key.endswith("index values") for key in self.tags) or ".seq." in self.text.path.name.lower()
        return components > 4 or (components > 1 and others == ["list"] and (is_sequence or kinds[0] != "list"))

    @property
    def slice_count(self) -> int:
        size = self.reader.GetSize()
        # PLUS records a tracked loop as an MHA or NRRD with tags for each frame.
        is_loop = self.tags.get("NRRD_kinds[2]") in ("time", "list") or any(
            key.startswith("Seq_Frame") for key in self.tags
        )
        return 1 if len(size) < 3 or is_loop else int(size[2])

    @property
    def calibration(self) -> Calibration:
        """Of a still or a loop."""
        return stated_scale(self.text, self.tags, self.reader.GetSpacing(), is_volume=False)[0]

    @property
    def voxel_scale(self) -> VoxelScale:
        spacing = self.reader.GetSpacing()[:3]
        return VoxelScale.of_slices(*stated_scale(self.text, self.tags, spacing, is_volume=True), spacing)

    def read_image(self) -> sitk.Image:
        with path_for_itk(self.text) as name:
            self.reader.SetFileName(name)
            return self.reader.Execute()


def read_header(path: Path) -> Header:
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    text, reader = read_header_text(path), sitk.ImageFileReader()
    with path_for_itk(text) as name:
        reader.SetFileName(name)
        reader.ReadImageInformation()
    check_voxel_count(reader.GetSize(), reader.GetNumberOfComponents())
    return Header(text, reader, {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()})


def ijk_to_ras(header: Header) -> Array:
    reader, matrix = header.reader, np.eye(4)
    dimension = reader.GetDimension()
    spatial = min(dimension, 3)
    direction = np.reshape(reader.GetDirection(), (dimension, dimension))
    matrix[:spatial, :spatial] = (direction * reader.GetSpacing())[:spatial, :spatial]
    matrix[:spatial, 3] = reader.GetOrigin()[:spatial]
    return LPS_TO_RAS @ matrix


def open_with_header(path: Path) -> Scan | Volume:
    header = read_header(path)
    (width, height, *further), components = header.reader.GetSize(), header.reader.GetNumberOfComponents()
    slices, are_frames = header.slice_count, header.components_are_frames
    frame_count = math.prod(further) // slices * (components if are_frames else 1)
    if slices > 1 and frame_count > 1:
        raise InputError(SERIES_OF_VOLUMES)

    def planes(image: sitk.Image) -> Array:
        """A view, which is valid while the image lives."""
        values = sitk.GetArrayViewFromImage(image)
        if are_frames:
            return np.moveaxis(values, -1, 0).reshape(-1, height, width)
        return values.reshape(-1, height, width, *([components] if components > 1 else []))

    if slices > 1:
        if components == 1 and (raw := raw_voxels(header.text, _numpy_type(header.reader))):
            voxels = raw.read((slices, height, width))
        else:
            image = header.read_image()
            voxels = to_gray_slices(planes(image)).copy()
        return Volume(voxels, ijk_to_ras(header), header.voxel_scale)

    def frames(start: int) -> Iterator[Gray]:
        image = header.read_image()
        for plane in planes(image)[start:]:
            yield to_gray(plane).copy()

    return Scan((width, height), frame_count, frames, header.calibration)


def _numpy_type(reader: sitk.ImageFileReader) -> str:
    return str(sitk.GetArrayFromImage(sitk.Image(1, 1, reader.GetPixelID())).dtype.str[1:])


def read_label_volume(path: Path) -> tuple[Array, dict[str, str]]:
    """The stored values, indexed [k, j, i, layer], and the header's tags."""
    header = read_header(path)
    width, height, *_ = header.reader.GetSize()
    values = sitk.GetArrayFromImage(header.read_image())
    return values.reshape(-1, height, width, header.reader.GetNumberOfComponents()), header.tags


def write_volume(values: Array, ijk_to_ras: Array, path: Path, tags: dict[str, str] | None = None) -> None:
    matrix, image = LPS_TO_RAS @ ijk_to_ras, sitk.GetImageFromArray(values)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(matrix[:3, 3].tolist())
    for key, value in (tags or {}).items():
        image.SetMetaData(key, value)
    if str(path.absolute()).isascii():
        sitk.WriteImage(image, str(path), useCompression=True)
        return
    with ascii_folder() as folder:
        plain = folder / ("image.nii.gz" if path.suffix == ".gz" else f"image{path.suffix}")
        sitk.WriteImage(image, str(plain), useCompression=True)
        shutil.copyfile(plain, path)
