"""The last step: a small network follows the skull's edge in a band that is unrolled around the ellipse."""

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Network
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse, fit_ellipse
from fetalus.geometry.lines import as_complex
from fetalus.images.crops import Pyramid
from fetalus.measurements.ellipses.crops import CIRCLE_TO_CLOSE_CROP, CROP_SIZE, close_crop

BAND_SIZE = (128, 48)  # angles, radii
BAND_RADII = np.linspace(0.7, 1.22, BAND_SIZE[1])  # 1 is the guessed ellipse


def _angles(count: int) -> Array:
    """From the top, so that mirroring the image only reverses them."""
    return (np.arange(count) + 0.5) * 2 * np.pi / count - np.pi / 2


def _directions(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


RAY_ANGLES = _angles(32)  # at which the network gives a radius
_RAYS = _directions(RAY_ANGLES)
_BAND_IN_CROP = affine.apply(
    CIRCLE_TO_CLOSE_CROP, BAND_RADII[:, None, None] * _directions(_angles(2 * BAND_SIZE[0]))
).astype(np.float32)


def unrolled(crop: Gray) -> Gray:
    """The band of a close crop."""
    return cv2.resize(cv2.remap(crop, _BAND_IN_CROP, None, cv2.INTER_LINEAR), BAND_SIZE, interpolation=cv2.INTER_AREA)


def true_radii(truth: Ellipse, circle_to_image: Affine) -> Array:
    outline = as_complex(affine.apply(np.linalg.inv(circle_to_image), truth.outline(120)))
    return np.interp(RAY_ANGLES, np.angle(outline), np.abs(outline), period=2 * np.pi)


def refined(network: Network, pyramid: Pyramid, guess: Ellipse) -> tuple[Ellipse, float]:
    """With the error that is to be expected, as a share of the size. A network of format 1 gives 0 for that."""
    radii, *spread = network(unrolled(pyramid.crop(close_crop(guess), CROP_SIZE)))
    return fit_ellipse(affine.apply(guess.matrix, _RAYS * radii[:, None])) or guess, float(np.sum(spread))
