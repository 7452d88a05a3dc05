"""What the femur network sees and answers. Training and measuring share this contract."""

import numpy as np

from fetalus.arrays import Affine, Points
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.measurements.ellipses.crops import MAP_STRIDE, MAP_TO_CROP

CROP_SIZE = (192, 128)
MAPS = ("shaft", "left end", "right end", "hidden")
VERDICTS = ("femur", "ends_clear")
MAP_SIZE = (CROP_SIZE[0] // MAP_STRIDE, CROP_SIZE[1] // MAP_STRIDE)
MAP_POINTS = affine.apply(MAP_TO_CROP, pixel_grid(MAP_SIZE))
# A close crop turns the image until the bone lies across its middle, from -1 to 1 in the bone's own coordinates.
HALF_LENGTH_PX = 64
CLOSE_CROP_TO_BONE = np.linalg.inv(affine.from_center(CROP_SIZE) @ affine.scaling(HALF_LENGTH_PX, HALF_LENGTH_PX))


def bone_to_image(ends_px: Points) -> Affine:
    (x, y), (dx, dy) = ends_px.mean(axis=0), (ends_px[1] - ends_px[0]) / 2
    return np.array([[dx, -dy, x], [dy, dx, y], [0, 0, 1]])


def left_first(ends_px: Points) -> Points:
    return ends_px if ends_px[0, 0] <= ends_px[1, 0] else ends_px[::-1]
