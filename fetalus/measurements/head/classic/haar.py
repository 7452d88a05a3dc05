"""Twelve Haar-like features a size, from integral images: six kernels, upright and turned by 45 degrees."""

import math

import cv2
import numpy as np

from fetalus.arrays import Array, Gray

KERNELS = {
    "horizontal edge": [[1, 1], [-1, -1]],
    "vertical edge": [[1, -1], [1, -1]],
    "rectangle": [[1, -1], [-1, 1]],
    "horizontal line": [[-1, -1, -1], [1, 1, 1], [-1, -1, -1]],
    "vertical line": [[-1, 1, -1], [-1, 1, -1], [-1, 1, -1]],
    "center-surround": [[-1, -1, -1], [-1, 1, -1], [-1, -1, -1]],
}


def haar_features(pixels: Gray, sizes_px: list[float]) -> Array:
    """Rows, columns, and for each size the upright and then the turned KERNELS. Beyond the image it is black.

    Each is the mean of the kernel's positive part minus the mean of its negative part.
    """
    margin = math.ceil(max(sizes_px)) + 6
    upright, _, turned = cv2.integral3(np.pad(pixels, margin), sdepth=cv2.CV_32S)
    planes = []
    for size_px in sizes_px:
        for integral, is_turned in ((upright, False), (turned, True)):
            cells = {n: _cell_means(integral, margin, pixels.shape, n, size_px / n, is_turned) for n in (2, 3)}
            totals = {n: sum(cells[n][1:], cells[n][0]) for n in cells}
            for kernel in KERNELS.values():
                n = len(kernel)
                first, *rest = (cell for cell, sign in zip(cells[n], np.ravel(kernel), strict=True) if sign > 0)
                positive, negative = 1 + len(rest), n * n - 1 - len(rest)
                planes.append(
                    cv2.addWeighted(sum(rest, first), 1 / positive + 1 / negative, totals[n], -1 / negative, 0)
                )
    return cv2.merge(planes)


def _cell_means(
    integral: Array, margin: int, shape: tuple[int, ...], count: int, cell_px: float, is_turned: bool
) -> list[Array]:
    """For each of a kernel's count x count cells, row by row: its mean, for the kernel centered on every pixel."""
    side = max(1, round(cell_px / math.sqrt(2) if is_turned else cell_px))
    # A cell's edges as (y, x) steps in the integral image, and the kernel's first corner from its center.
    right, down = np.array([(side, side), (side, -side)] if is_turned else [(0, side), (side, 0)])
    corner = np.array((-count * side, 1) if is_turned else (-(count * side // 2),) * 2) + margin
    offsets = [row * down + column * right for row in range(count) for column in range(count)]
    low, high = np.min(offsets, axis=0), np.max(offsets, axis=0)

    def window(values: Array, start: Array, size: Array | tuple[int, ...]) -> Array:
        return values[start[0] : start[0] + size[0], start[1] : start[1] + size[1]]

    first, across, below, last = (
        window(integral, corner + low + step, shape + high - low) for step in (0, right, down, right + down)
    )
    means = (first - across - below + last).astype(np.float32) / np.float32(side * side * (1 + is_turned))
    return [window(means, offset - low, shape) for offset in offsets]
