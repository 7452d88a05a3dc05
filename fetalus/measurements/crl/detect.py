"""Finds the fetus: one look at the whole image, then close looks until crown and rump settle."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Affine, Array, Gray, Network
from fetalus.geometry import affine
from fetalus.geometry.contour import regions_by_area
from fetalus.geometry.lines import as_complex
from fetalus.images.crops import Pyramid, warp_labels, whole_crop
from fetalus.measurements.crl.crops import CROP_SIZE, LABEL_STRIDE, LANDMARK_STRIDE, close_crop, most_likely
from fetalus.measurements.crl.outline import Outline, outline_of

_SETTLED_SHIFT = 0.03  # of the length
_SIDEWAYS_WEIGHT = 0.25  # sliding along a round end hardly changes the length
_MOST_CLOSE_LOOKS = 4
_LANDMARK_REACH = 0.12  # of the length
_WORKING_PX = 640


@dataclass(frozen=True)
class Detection:
    logits: Array
    crop_to_image: Affine
    fetus_logit: float
    # For crown and rump: how sure the network is of that landmark, near that end of the mask's longest chord.
    landmark_logits: tuple[float, float]
    length_px: float
    unsteadiness: float  # how far the ends moved at the last look, as a part of the length

    def labels(self, size: tuple[int, int]) -> Gray:
        return _labels(self.logits, self.crop_to_image, size, zoom=2 * LABEL_STRIDE)


def find_fetus(
    network: Network, pyramid: Pyramid, pixel_aspect: float = 1.0, start: Affine | None = None
) -> Detection | None:
    """`start` is the first crop to the image. By default it shows all."""
    start = whole_crop(pyramid.size, CROP_SIZE, pixel_aspect) if start is None else start
    # Between looks, the outline is kept on a grid of square pixels whose size does not grow with the image.
    grid_to_image = whole_crop(pyramid.size, (_WORKING_PX, _WORKING_PX), pixel_aspect)
    crop_to_grid = np.linalg.inv(grid_to_image) @ start
    detection, previous = None, None
    for look in range(1 + _MOST_CLOSE_LOOKS):
        logits, landmarks, verdict = network(pyramid.crop(grid_to_image @ crop_to_grid, CROP_SIZE))
        outline = outline_of(_labels(logits, crop_to_grid, (_WORKING_PX, _WORKING_PX), zoom=1))
        if outline is None:
            return None
        if previous is not None:
            moved = as_complex(outline.ends - previous.ends) / as_complex(np.diff(outline.ends, axis=0))
            shift = float(np.hypot(moved.real, _SIDEWAYS_WEIGHT * moved.imag).max())
            landmark_logits = _landmark_logits(landmarks, outline, crop_to_grid)
            length_px = outline.length * grid_to_image[0, 0]
            detection = Detection(
                logits, grid_to_image @ crop_to_grid, float(verdict[0]), landmark_logits, length_px, shift
            )
            if shift < _SETTLED_SHIFT and look > 1:
                break
        previous, crop_to_grid = outline, close_crop(outline)
    return detection


def _labels(logits: Array, crop_to_image: Affine, size: tuple[int, int], zoom: int) -> Gray:
    labels = most_likely(logits, zoom)
    for region in regions_by_area(labels > 0)[:1]:
        labels *= region
    step = LABEL_STRIDE / zoom
    return warp_labels(labels, np.linalg.inv(crop_to_image @ affine.resizing(step, step)), size)


def _landmark_logits(landmarks: Array, outline: Outline, crop_to_grid: Affine) -> tuple[float, float]:
    ends = affine.apply(np.linalg.inv(crop_to_grid @ affine.resizing(LANDMARK_STRIDE, LANDMARK_STRIDE)), outline.ends)
    y, x = np.ogrid[: landmarks.shape[1], : landmarks.shape[2]]
    reach = _LANDMARK_REACH * np.hypot(*(ends[1] - ends[0]))
    crown, rump = (
        float(plane.max(where=np.hypot(x - end[0], y - end[1]) <= reach, initial=-20.0))
        for plane, end in zip(landmarks, ends, strict=True)
    )
    return crown, rump
