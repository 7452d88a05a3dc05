"""Small resampled crops of an image, as the networks take them."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from fetalus.arrays import Affine, Gray
from fetalus.geometry import affine

LARGE_SCREEN_PX = 1100
_LARGEST_STEP_PX = 1.6  # a coarser step would alias speckle and thin bone


class Pyramid:
    """An image with its halvings, made on demand, so that a crop costs the same at any size."""

    def __init__(self, pixels: Gray) -> None:
        self.pixels = pixels
        self._levels = [pixels]
        self.size = (pixels.shape[1], pixels.shape[0])

    def crop(self, crop_to_image: Affine, size: tuple[int, int]) -> Gray:
        """Resample to (width, height). What lies outside the image is black."""
        (p, q), (r, s) = crop_to_image[:2, :2].tolist()
        step_px, level = abs(p * s - q * r) ** 0.5, 0
        while step_px / 2**level > _LARGEST_STEP_PX and min(self._level(level).shape) >= 4:
            level += 1
        matrix = affine.resizing(0.5**level, 0.5**level) @ crop_to_image
        return cv2.warpAffine(self._level(level), matrix[:2], size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def _level(self, level: int) -> Gray:
        while len(self._levels) <= level:
            rows, columns = (n // 2 for n in self._levels[-1].shape)
            even = self._levels[-1][: 2 * rows, : 2 * columns]
            self._levels.append(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        return self._levels[level]


def warp_labels(labels: Gray, crop_to_image: Affine, size: tuple[int, int]) -> Gray:
    return cv2.warpAffine(labels, crop_to_image[:2], size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


def whole_crop(image_size: tuple[int, int], crop_size: tuple[int, int], pixel_aspect: float = 1.0) -> Affine:
    """Crop to image, for a crop that shows all of it undistorted. `pixel_aspect` is a pixel's height over its width."""
    step_px = max(image_size[0] / crop_size[0], image_size[1] * pixel_aspect / crop_size[1])
    shrink = affine.scaling(step_px, step_px / pixel_aspect)
    return np.asarray(affine.from_center(image_size) @ shrink @ np.linalg.inv(affine.from_center(crop_size)))


def half_crops(image_size: tuple[int, int], crop_size: tuple[int, int], pixel_aspect: float) -> Iterator[Affine]:
    """Crops of half the width: the middle, and on a large screen, where a scan may be anywhere, eight around it."""
    middle = affine.from_center(image_size)
    half = middle @ affine.scaling(0.5, 0.5) @ np.linalg.inv(middle) @ whole_crop(image_size, crop_size, pixel_aspect)
    shifts = (0, -0.25, 0.25) if max(image_size) >= LARGE_SCREEN_PX else (0,)
    for x, y in itertools.product(shifts, repeat=2):
        yield affine.translation(x * image_size[0], y * image_size[1]) @ half


def closer_crops(image_size: tuple[int, int], crop_size: tuple[int, int], pixel_aspect: float) -> Iterator[Affine]:
    """The whole image and then, where a scan may be a small part of it, its halves."""
    yield whole_crop(image_size, crop_size, pixel_aspect)
    if max(image_size) >= LARGE_SCREEN_PX or image_size[0] > 2 * image_size[1]:
        yield from half_crops(image_size, crop_size, pixel_aspect)


def brighter_side_left(pixels: Gray) -> tuple[Gray, Affine]:
    """The same pixels for an image and for its mirror image, so that both get one answer; and the map back."""
    width = pixels.shape[1]
    left, right = pixels[:, : width // 2], pixels[:, width - width // 2 :]
    if width < 2 or cv2.sumElems(left)[0] >= cv2.sumElems(right)[0]:
        return pixels, np.eye(3)
    return cv2.flip(pixels, 1), affine.mirroring(width)
