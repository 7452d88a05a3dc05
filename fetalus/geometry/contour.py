"""Regions and sub-pixel outlines of maps that are positive inside."""

import cv2
import numpy as np

from fetalus.arrays import Array, Points


def regions_by_area(mask: Array) -> list[Array]:
    """Each connected region as a boolean mask with its holes filled, the largest first."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(contours, key=cv2.contourArea, reverse=True)[:4]
    return [cv2.drawContours(np.zeros(mask.shape, np.uint8), [c], 0, (1,), cv2.FILLED).view(bool) for c in largest]


def zero_crossings(level: Array, region: Array) -> Points:
    """Where `level` passes zero on the way out of `region`, in no order. The image's edge gives no points."""
    y, x = np.nonzero(region[:, :-1] != region[:, 1:])
    across = np.column_stack([x + _zero_between(level[y, x], level[y, x + 1]), y])
    y, x = np.nonzero(region[:-1] != region[1:])
    down = np.column_stack([x, y + _zero_between(level[y, x], level[y + 1, x])])
    return np.concatenate([across, down])


def _zero_between(first: Array, second: Array) -> Array:
    return np.asarray(np.abs(first) / (np.abs(first) + np.abs(second) + 1e-12))


def pixel_grid(size: tuple[int, int]) -> Array:
    """(x, y) of each pixel of an image of (width, height), shaped rows, columns, 2."""
    return np.stack(np.meshgrid(np.arange(size[0], dtype=float), np.arange(size[1], dtype=float)), axis=-1)


def sampled(level: Array, points: Points) -> Array:
    """Between its pixels. A point outside takes the nearest edge's value."""
    places = points.astype(np.float32)[None]
    return np.asarray(cv2.remap(level, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0])
