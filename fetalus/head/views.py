"""What the head network sees and answers. Training and measuring share this contract."""

import numpy as np

from fetalus.arrays import Affine, Array
from fetalus.geometry import affine
from fetalus.geometry.contour import regions_by_area, zero_crossings
from fetalus.geometry.ellipse import Ellipse, fit_ellipse

VIEW_SIZE = (224, 192)
GLANCE_SIZE = (160, 128)  # enough to find a head that fills a usual part of its picture
MAP_STRIDE = 4
EDGE_SOFTNESS_PX = 1.5  # the map is the distance to the skull in these steps
MAP_TO_VIEW = affine.resizing(MAP_STRIDE, MAP_STRIDE)
# A close view turns and stretches the image until the head fills this ellipse.
CIRCLE_TO_CLOSE_VIEW = affine.from_center(VIEW_SIZE) @ affine.scaling(92, 76)
CLOSE_VIEW_TO_CIRCLE = np.linalg.inv(CIRCLE_TO_CLOSE_VIEW)
MIRROR = affine.mirroring(VIEW_SIZE[0])


def close_view(guess: Ellipse) -> Affine:
    """View to image."""
    return np.asarray(guess.matrix @ CLOSE_VIEW_TO_CIRCLE)


def outlined_ellipses(logits: Array, view_to_image: Affine, threshold: float = 0.0) -> list[Ellipse]:
    """The ellipse around each region of the network's map, in image pixels, the largest first."""
    level = logits - threshold
    fits = (fit_ellipse(zero_crossings(level, region)) for region in regions_by_area(level > 0))
    return [fit.transformed(view_to_image @ MAP_TO_VIEW) for fit in fits if fit]
