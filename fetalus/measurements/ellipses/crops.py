"""What a network for an ellipse sees and answers. Training and measuring share this contract."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Affine, Array, sigmoid
from fetalus.geometry import affine
from fetalus.geometry.contour import regions_by_area, zero_crossings
from fetalus.geometry.ellipse import Ellipse, fit_ellipse

CROP_SIZE = (224, 192)
GLANCE_SIZE = (160, 128)  # enough to find what fills a usual part of its picture
MAP_STRIDE = 4
EDGE_SOFTNESS_PX = 1.5  # the map is the distance to the outline in these steps
MAP_TO_CROP = affine.resizing(MAP_STRIDE, MAP_STRIDE)
MAPS_STRIDE = 8
MAPS_TO_CROP = affine.resizing(MAPS_STRIDE, MAPS_STRIDE)
# A close crop turns and stretches the image until the ellipse fills these semi-axes.
CLOSE_RADII_PX = (92, 76)
CIRCLE_TO_CLOSE_CROP = affine.from_center(CROP_SIZE) @ affine.scaling(*CLOSE_RADII_PX)
CLOSE_CROP_TO_CIRCLE = np.linalg.inv(CIRCLE_TO_CLOSE_CROP)
MIRROR = affine.mirroring(CROP_SIZE[0])


@dataclass(frozen=True)
class Layout:
    """The names of the checklist's outputs, in order."""

    landmarks: tuple[str, ...]
    signs: tuple[str, ...]

    @property
    def maps(self) -> tuple[str, ...]:
        return ("hidden", *self.landmarks)


def close_crop(guess: Ellipse) -> Affine:
    """Crop to image."""
    return np.asarray(guess.matrix @ CLOSE_CROP_TO_CIRCLE)


def inside(ellipse: Ellipse, points: Array) -> Array:
    """What the map should say at these points of a crop, from 0 to 1."""
    return sigmoid(-ellipse.signed_distance(points) / EDGE_SOFTNESS_PX)


def outlined_ellipses(logits: Array, crop_to_image: Affine, threshold: float = 0.0) -> list[Ellipse]:
    """The ellipse around each region of the network's map, in image pixels, the largest first."""
    level = logits - threshold
    fits = (fit_ellipse(zero_crossings(level, region)) for region in regions_by_area(level > 0))
    return [fit.transformed(crop_to_image @ MAP_TO_CROP) for fit in fits if fit]
