"""Shapes that a user drew into a label image."""

from pathlib import Path

import cv2
import numpy as np

from fetalus import InputError
from fetalus.geometry.contour import regions_by_area, zero_crossings
from fetalus.geometry.ellipse import Ellipse, fit_ellipse
from fetalus.images.files import read_labels
from fetalus.measurements.shapes import Ends, LineKind

LABEL_ENDINGS = ("_annotation.png", "_mask.png")


def ellipse_of_label(path: Path) -> Ellipse:
    """A thin outline is fitted through all its pixels, a filled mask along its edge."""
    labels = read_labels(path)
    drawn = labels > labels.max() / 2
    is_filled = cv2.erode(drawn.astype(np.uint8), np.ones((5, 5), np.uint8)).sum() > drawn.sum() / 2
    points = zero_crossings(drawn - 0.5, regions_by_area(drawn)[0]) if is_filled else np.argwhere(drawn)[:, ::-1]
    ellipse = fit_ellipse(points)
    if ellipse is None or drawn.mean() > 0.95:
        raise InputError(f"{path}: holds no outline or mask. Draw it in white on black.")
    return ellipse


def ends_of_label(path: Path) -> Ends:
    """Of a line, of two dots, or of a mask of a bone: the middle of each end, on its long axis."""
    labels = read_labels(path)
    points = np.argwhere(labels > labels.max() / 2)[:, ::-1].astype(float)
    if not 2 <= len(points) <= 0.5 * labels.size:
        raise InputError(f"{path}: holds no line or mask. Draw it in white on black.")
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, -1]
    return LineKind.restored(
        sorted(points[abs(along - end) < 0.5].mean(axis=0).tolist() for end in (min(along), max(along)))
    )
