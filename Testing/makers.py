"""Input files for the tests."""

import functools
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.uid import ExplicitVRLittleEndian, UltrasoundImageStorage, UltrasoundMultiFrameImageStorage, generate_uid

from fetalus.images.scan import Image
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.femur import femur_phantom
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.phantoms.head import head_phantom
from fetalus.phantoms.head_volume import head_volume_phantom

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FETALUS_DATA", ROOT.parent / "shared/data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real images are not at {DATA}; set FETALUS_DATA")

head = functools.cache(head_phantom)
trunk = functools.cache(abdomen_phantom)
femur = functools.cache(femur_phantom)


def abdomen(seed):
    return trunk(seed).pixels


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


def item(**tags):
    dataset = Dataset()
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    return dataset


def encapsulated(dataset, syntax, *fragments, **tags):
    dataset.update(item(**tags, PixelData=encapsulate(list(fragments), has_bot=False)))
    dataset["PixelData"].is_undefined_length, dataset["PixelData"].VR = True, "OB"
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def nrrd(values, **fields):
    """A raw NRRD file. An underscore in a field's name is a space."""
    kind = {"u1": "uint8", "i2": "int16", "f4": "float", "f8": "double"}[values.dtype.str[1:]]
    stored = {"type": kind, "dimension": values.ndim, "sizes": " ".join(map(str, values.shape[::-1]))}
    stored |= {"encoding": "raw", "endian": "big" if values.dtype.str[0] == ">" else "little"}
    lines = "".join(f"{name.replace('_', ' ')}: {value}\n" for name, value in (stored | fields).items())
    return f"NRRD0005\n{lines}\n".encode() + values.tobytes()


def slice_files(folder, voxels, size_mm, heights_mm, **tags):
    """One series, with a position for each slice."""
    shared = {"StudyInstanceUID": generate_uid(), "SeriesInstanceUID": generate_uid(), **tags}
    shared["ImageOrientationPatient"] = [1, 0, 0, 0, 1, 0]
    places = ([0, 0, round(float(mm), 5)] for mm in heights_mm)
    return [
        save(folder / f"IM{k:03}.dcm", dicom(pixels, size_mm, ImagePositionPatient=place, **shared))
        for k, (pixels, place) in enumerate(zip(voxels, places, strict=True))
    ]


@functools.cache
def head_volume():
    """A head of 200 mm in an oblique pose: its voxels, which are twice as deep as wide, their size, and its plane."""
    phantom = head_volume_phantom(1, 200, voxels=150)
    size_mm = round(float(phantom.volume.spacing[0]), 6)
    return np.ascontiguousarray(phantom.volume.voxels[::2]), (size_mm, size_mm, 2 * size_mm), phantom.plane
