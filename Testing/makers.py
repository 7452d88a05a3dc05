"""Input files for the tests."""

import functools
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, UltrasoundImageStorage, UltrasoundMultiFrameImageStorage, generate_uid

from fetalus.images.scan import Image
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.phantoms.head import abdomen_phantom, head_phantom

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FETALUS_DATA", ROOT.parent / "shared/data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real images are not at {DATA}; set FETALUS_DATA")

head = functools.cache(head_phantom)
abdomen = functools.cache(abdomen_phantom)


@functools.cache
def fetus(seed=12, **pose):
    return fetus_phantom(seed, Pose(**pose))


def scaled(phantom):
    return Image.from_array(phantom.pixels, phantom.pixel_size_mm)


def region(box, size_mm, spatial_format=1, data_type=1, units=3):
    item = Dataset()
    item.RegionSpatialFormat, item.RegionDataType, item.RegionFlags = spatial_format, data_type, 0
    item.RegionLocationMinX0, item.RegionLocationMinY0, item.RegionLocationMaxX1, item.RegionLocationMaxY1 = box
    item.PhysicalUnitsXDirection = item.PhysicalUnitsYDirection = units
    item.PhysicalDeltaX, item.PhysicalDeltaY = (float(size) / 10 for size in np.broadcast_to(size_mm, 2))
    return item


def dicom(pixels, size_mm=None, regions=(), photometric="MONOCHROME2", **tags):
    """An ultrasound data set. `size_mm` makes one region over the whole picture."""
    frames = len(pixels) if pixels.ndim == 3 + (photometric == "RGB") else 1
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.SOPClassUID = UltrasoundMultiFrameImageStorage if frames > 1 else UltrasoundImageStorage
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID, dataset.SOPInstanceUID = (generate_uid() for _ in range(3))
    dataset.Modality, dataset.PatientName, dataset.PatientID = "US", "Simulated^Patient", "SIM-4711"
    dataset.StudyDate, dataset.InstanceNumber, dataset.SeriesNumber = "20260301", 1, 1
    dataset.set_pixel_data(pixels, photometric, 8 * pixels.itemsize, generate_instance_uid=False)
    if size_mm is not None:
        regions = [region((0, 0, dataset.Columns - 1, dataset.Rows - 1), size_mm)]
    if regions:
        dataset.SequenceOfUltrasoundRegions = list(regions)
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    return dataset


def save(path, content):
    """A data set, an array as a picture, or bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Dataset):
        content.save_as(path, enforce_file_format=True)
    else:
        path.write_bytes(content if isinstance(content, bytes) else cv2.imencode(path.suffix, content)[1].tobytes())
    return path


def save_video(path, frames):
    codec = cv2.VideoWriter.fourcc(*("mp4v" if path.suffix == ".mp4" else "MJPG"))
    video = cv2.VideoWriter(str(path), codec, 20, frames[0].shape[::-1])
    for frame in frames:
        video.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    video.release()
    return path
