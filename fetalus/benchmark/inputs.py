"""Simulated inputs, from seeds that nothing was trained or tuned on."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fetalus.images.drawing import png_bytes
from fetalus.images.scan import Image
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.dicom_files import save_dicom
from fetalus.phantoms.femur import femur_phantom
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
    make: dict[str, Callable[[int], Any]] = {"hc": head_phantom, "ac": abdomen_phantom, "fl": femur_phantom}
    phantoms = map(make[task], _SEEDS) if task in make else map(fetus_phantom, _SEEDS, poses)
    return [Image.from_array(phantom.pixels, phantom.pixel_size_mm) for phantom in phantoms]


def repeated(task: str, count: int) -> list[Image]:
    return list(itertools.islice(itertools.cycle(images(task)), count))


def sweep(task: str, count: int) -> list[Image]:
    """At the first image's scale, as the frames of one loop are."""
    size_mm, center = _pixel_size_mm(images(task)[0]), np.divide(USUAL_SIZE, 2).tolist()
    zooms = (cv2.getRotationMatrix2D(center, 0, _pixel_size_mm(image) / size_mm) for image in images(task))
    frames = [cv2.warpAffine(image.pixels, zoom, USUAL_SIZE) for image, zoom in zip(images(task), zooms, strict=True)]
    return [Image.from_array(frame, size_mm) for frame in itertools.islice(itertools.cycle(frames), count)]


def png_folder(scratch: Path, task: str, count: int) -> Path:
    folder = scratch / f"{task}-{count}"
    if not folder.exists():
        folder.mkdir()
        for number, data in zip(range(count), itertools.cycle([png_bytes(image.pixels) for image in images(task)])):
            (folder / f"{number:05}.png").write_bytes(data)
    return folder


def dicom_loop(scratch: Path, count: int) -> Path:
    frames = np.stack([image.pixels for image in sweep("hc", count)]).squeeze()
    return save_dicom(scratch / f"{count}.dcm", frames, _pixel_size_mm(images("hc")[0]))


def exam_folder(scratch: Path, count: int) -> Path:
    """DICOM files of every view, ten to a patient."""
    folder = scratch / f"exam-{count}"
    if not folder.exists():
        folder.mkdir()
        views = itertools.chain.from_iterable(zip(*map(images, ("hc", "ac", "fl")), strict=True))
        for number, image in zip(range(count), itertools.cycle(views)):
            tags = {"PatientID": str(number // 10), "StudyDate": "20260301"}
            save_dicom(folder / f"{number:05}.dcm", image.pixels, _pixel_size_mm(image), **tags)
    return folder


def video(scratch: Path, task: str, count: int) -> Path:
    path = scratch / f"{task}-{count}.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, USUAL_SIZE, isColor=False)
    # A loop dwells on each view, which also keeps the file of a usual size.
    for image in sweep(task, count // 25):
        for _ in range(25):
            writer.write(image.pixels)
    writer.release()
    return path


def _pixel_size_mm(image: Image) -> float:
    scale = image.calibration.scale()
    assert scale is not None
    return scale.size_mm[0]
