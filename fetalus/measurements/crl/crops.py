"""What the CRL networks see and answer. Training and measuring share this contract."""

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray
from fetalus.geometry import affine
from fetalus.measurements.crl.outline import Outline

CROP_SIZE = (256, 160)
LABEL_STRIDE = 2
LANDMARK_STRIDE = 4
_FETUS_ROOM = (200, 128)  # what a close crop gives to the fetus


def close_crop(outline: Outline) -> Affine:
    """Crop to image. The crown comes to the left and the face up, whichever way the fetus lies."""
    crown, rump = outline.ends
    along = (rump - crown) / outline.length
    axes = np.array([along, outline.toward_back(outline.ends)])
    points = np.vstack(outline.edges) @ axes.T
    low, high = points.min(axis=0), points.max(axis=0)
    to_image = affine.translation(*((low + high) / 2 @ axes))
    to_image[:2, :2] = axes.T * ((high - low) / _FETUS_ROOM).max()
    return np.asarray(
        affine.scaling(1, 1 / outline.pixel_aspect) @ to_image @ np.linalg.inv(affine.from_center(CROP_SIZE))
    )


def most_likely(logits: Array, zoom: int = 1) -> Gray:
    """Labels from the logits of each, enlarged `zoom` times."""
    planes = [cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR) for plane in logits]
    labels, best = np.zeros(planes[0].shape, np.uint8), planes[0]
    for label, plane in enumerate(planes[1:], start=1):
        np.putmask(labels, plane > best, label)
        best = np.maximum(best, plane)
    return labels
