"""Simulated inputs, from seeds that nothing was trained or tuned on."""

import functools
import itertools
from pathlib import Path

import cv2
import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, UltrasoundMultiFrameImageStorage, generate_uid

from fetalus.images.drawing import png_bytes
from fetalus.images.scan import Image
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.phantoms.head import head_phantom

_SEEDS = range(700_000, 700_012)
USUAL_SIZE = (800, 540)


@functools.cache
def images(task: str, size: tuple[int, int] = USUAL_SIZE) -> list[Image]:
    if size != USUAL_SIZE:
        zoom = np.divide(size, USUAL_SIZE)
        return [Image.from_array(cv2.resize(i.pixels, size), tuple(_pixel_size_mm(i) / zoom)) for i in images(task)[:4]]
    poses = (
        Pose(tilt_deg=seed % 30 - 15, width_share=0.45 + 0.03 * (seed % 10), head_left=seed % 2 == 0) for seed in _SEEDS
    )
    phantoms = map(head_phantom, _SEEDS) if task == "hc" else map(fetus_phantom, _SEEDS, poses)
    return [Image.from_array(phantom.pixels, phantom.pixel_size_mm) for phantom in phantoms]


def repeated(task: str, count: int) -> list[Image]:
    return list(itertools.islice(itertools.cycle(images(task)), count))


def png_folder(scratch: Path, task: str, count: int) -> Path:
    folder = scratch / f"{task}-{count}"
    if not folder.exists():
        folder.mkdir()
        for number, data in zip(range(count), itertools.cycle([png_bytes(image.pixels) for image in images(task)])):
            (folder / f"{number:05}.png").write_bytes(data)
    return folder


def dicom_loop(scratch: Path, count: int) -> Path:
    loop = Dataset()
    loop.file_meta = FileMetaDataset()
    loop.file_meta.TransferSyntaxUID, loop.SOPClassUID = ExplicitVRLittleEndian, UltrasoundMultiFrameImageStorage
    loop.SOPInstanceUID, loop.PixelSpacing = generate_uid(), [0.15, 0.15]
    loop.set_pixel_data(np.stack([image.pixels for image in repeated("hc", count)]).squeeze(), "MONOCHROME2", 8)
    loop.save_as(scratch / f"{count}.dcm", enforce_file_format=True)
    return scratch / f"{count}.dcm"


def video(scratch: Path, task: str, count: int) -> Path:
    path = scratch / f"{task}-{count}.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, USUAL_SIZE, isColor=False)
    # A loop dwells on each view, which also keeps the file of a usual size.
    for image in repeated(task, count // 25):
        for _ in range(25):
            writer.write(image.pixels)
    writer.release()
    return path


def _pixel_size_mm(image: Image) -> float:
    scale = image.calibration.scale()
    assert scale is not None
    return scale.size_mm[0]
