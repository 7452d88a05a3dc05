"""Simulated scans as DICOM files."""

from pathlib import Path

from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, UltrasoundImageStorage, UltrasoundMultiFrameImageStorage, generate_uid

from fetalus.arrays import Array

_CENTIMETERS, _TISSUE_2D = 3, 1


def save_dicom(path: Path, pixels: Array, pixel_size_mm: float, **tags: object) -> Path:
    """A still, or the frames of a loop, with one ultrasound region. `tags` are by keyword."""
    scan, region = Dataset(), Dataset()
    scan.file_meta = FileMetaDataset()
    scan.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    scan.SOPClassUID = UltrasoundImageStorage if pixels.ndim == 2 else UltrasoundMultiFrameImageStorage
    scan.Modality, scan.StudyInstanceUID, scan.SeriesInstanceUID = "US", generate_uid(), generate_uid()
    scan.set_pixel_data(pixels, "MONOCHROME2", 8)
    region.RegionSpatialFormat = region.RegionDataType = _TISSUE_2D
    region.RegionFlags = region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxX1, region.RegionLocationMaxY1 = scan.Columns - 1, scan.Rows - 1
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = _CENTIMETERS
    region.PhysicalDeltaX = region.PhysicalDeltaY = pixel_size_mm / 10
    scan.SequenceOfUltrasoundRegions = [region]
    for keyword, value in tags.items():
        setattr(scan, keyword, value)
    scan.save_as(path, enforce_file_format=True)
    return path
