"""The center of the skull, by ITK's circle Hough transform. This is the only place that imports `itk`."""

import functools
import importlib.util
import warnings
from typing import Any

import cv2
import numpy as np

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.geometry import affine

_LARGEST_RADIUS_PX = 45  # the map is shrunk to this, since only the center is wanted
_VOTES_FROM = 0.5  # likelihood
_BLUR = 0.15  # of the largest radius: a head is no circle, so its votes scatter


def require_itk() -> None:
    if importlib.util.find_spec("itk") is None:
        raise InputError('The classic methods need ITK. In the checkout, run: pip install ".[classic]"')


@functools.cache
def load_itk() -> Any:
    """Takes several seconds, once in a process."""
    require_itk()
    with warnings.catch_warnings(action="ignore"):
        import itk

        return itk, itk.HoughTransform2DCirclesImageFilter[itk.F, itk.IT, itk.F]


def hough_center(likelihood: Array, radii_px: tuple[float, float]) -> Array:
    itk, hough_filter = load_itk()
    zoom = min(1.0, _LARGEST_RADIUS_PX / radii_px[1])
    size = np.maximum(np.rint(np.multiply(likelihood.shape[::-1], zoom)), 1).astype(int)
    small = cv2.resize(likelihood.astype(np.float32), tuple(size.tolist()), interpolation=cv2.INTER_AREA)
    hough = hough_filter.New(
        Input=itk.GetImageFromArray(small),
        MinimumRadius=radii_px[0] * zoom,
        MaximumRadius=radii_px[1] * zoom,
        Threshold=_VOTES_FROM,
        SigmaGradient=1.5,
        GradientNormThreshold=0.01,
    )
    hough.Update()
    # GetCircles() gives wrong centers inside Slicer, where a second ITK is loaded. The accumulator is right.
    votes = cv2.GaussianBlur(
        itk.GetArrayFromImage(hough.GetOutput()).astype(np.float32), (0, 0), _BLUR * radii_px[1] * zoom
    )
    return affine.apply(affine.resizing(*(likelihood.shape[::-1] / size)), cv2.minMaxLoc(votes)[3])
