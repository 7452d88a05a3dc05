"""What the readers return: an image with its scale, and a file's frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fetalus import InputError
from fetalus.arrays import Array, Gray, Points
from fetalus.images.exam_tags import ExamTags
from fetalus.images.levels import to_bytes
from fetalus.images.scale import GIVEN, Calibration, Scale, SizeMm, as_size_mm

MAX_FRAME_PIXELS = 64_000_000
MAX_SIDE_PX = 32_000


@dataclass(frozen=True)
class Image:
    pixels: Gray
    calibration: Calibration = Calibration()

    @classmethod
    def from_array(cls, array: Array, pixel_size_mm: float | tuple[float, float] | None = None) -> "Image":
        """From gray or color values of any depth, rows first, and a pixel's size or (width, height) in millimeters.

        Raises InputError for what is no image, and for a size that is not positive.
        """
        pixels, size_mm = to_gray(np.asarray(array)), as_size_mm(pixel_size_mm)
        return cls(pixels, Calibration(given=Scale(size_mm, GIVEN) if size_mm else None))

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def scale_at(self, points: Points) -> Scale | None:
        return self.calibration.scale(self.clip(points))

    def clip(self, points: Points) -> Points:
        return np.asarray(np.clip(points, 0, np.subtract(self.size, 1)))


@dataclass(frozen=True)
class Scan:
    """A still or a loop. Nothing is decoded until `frames(start)` is read, and then one frame at a time."""

    size: tuple[int, int]
    frame_count: int
    frames: Callable[[int], Iterator[Gray]]
    calibration: Calibration = Calibration()
    exam: ExamTags = ExamTags()
    frame_calibrations: tuple[Calibration, ...] = ()  # only where they differ; `calibration` is then the first

    def __post_init__(self) -> None:
        check_size(self.size)

    def image(self, frame: int = 0) -> Image:
        pixels = next(self.frames(frame), None) if 0 <= frame < self.frame_count else None
        if pixels is None:
            raise InputError(f"There is no frame {frame}: the frames are 0 to {self.frame_count - 1}.")
        return Image(pixels, self.calibration_of(frame))

    def images(self, start: int = 0) -> Iterator[Image]:
        return (Image(pixels, self.calibration_of(frame)) for frame, pixels in enumerate(self.frames(start), start))

    def calibration_of(self, frame: int) -> Calibration:
        return self.frame_calibrations[frame] if self.frame_calibrations else self.calibration

    def with_user_scales(self, given_mm: SizeMm | None, fallback_mm: SizeMm | None) -> "Scan":
        first, *each = (c.with_user_scales(given_mm, fallback_mm) for c in (self.calibration, *self.frame_calibrations))
        return replace(self, calibration=first, frame_calibrations=tuple(each))


def check_size(size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_FRAME_PIXELS or max(size) > MAX_SIDE_PX:
        raise InputError(
            f"The image is too large: {size[0]} x {size[1]} pixels. "
            f"The limit is {MAX_FRAME_PIXELS // 10**6} megapixels, and {MAX_SIDE_PX} pixels a side."
        )
    if min(size) < 1:
        raise InputError("The image has no pixels.")


def to_gray(array: Array) -> Gray:
    """8-bit gray from gray, gray with alpha, RGB or RGBA. What is transparent becomes black."""
    if array.dtype.kind not in "buif":
        raise InputError(f"An array of {array.dtype} is not an image.")
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4):
        raise InputError(f"An array of shape {array.shape} is not a gray or color image.")
    check_size((array.shape[1], array.shape[0]))
    if array.ndim == 2:
        return to_bytes(array)
    channels = array.shape[2]
    gray = to_bytes(array[..., 0]) if channels < 3 else cv2.cvtColor(to_bytes(array[..., :3]), cv2.COLOR_RGB2GRAY)
    if channels in (2, 4) and (opaque := array[..., -1].max()) > array[..., -1].min():
        return np.asarray(gray * (array[..., -1] / opaque), dtype=np.uint8)
    return gray


def to_gray_slices(values: Array) -> Array:
    """Of a volume, indexed [k, j, i] and perhaps by color. All slices share their gray levels."""
    levels = to_bytes(values)
    return levels if levels.ndim == 3 else np.stack([to_gray(plane) for plane in levels])
