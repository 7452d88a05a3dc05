"""The steps of the classic pipeline as pictures."""

from dataclasses import dataclass

import cv2
import numpy as np

from fetalus import NOTICE
from fetalus.arrays import Array, Color, Points
from fetalus.geometry import affine
from fetalus.images.drawing import draw_path, ultrasound_only, with_caption
from fetalus.images.scan import Image
from fetalus.measurements.head.classic.pipeline import Steps
from fetalus.measurements.shapes import AXIS_COLOR, OUTLINE_COLOR

MIDLINE_COLOR, EDGE_COLOR = (255, 90, 90), AXIS_COLOR
_PANEL_SIZE = (640, 432)


@dataclass(frozen=True)
class ShownSteps:
    steps: Steps

    def picture(self, image: Image) -> Array:
        return steps_picture(image, self.steps)

    def maps(self, image: Image) -> dict[str, Array]:
        return {"Likelihood": likelihood_on_image(self.steps, image.size), "Polar": polar_picture(image, self.steps)}

    def traces(self) -> dict[str, tuple[Points, Color, bool]]:
        steps = self.steps
        midline = steps.points(steps.midline_mm)[::3]
        return {
            "Hough center": (steps.center_px[None], OUTLINE_COLOR, False),
            "First path": (np.vstack([midline, midline[:1]]), MIDLINE_COLOR, True),
            "Fitted points": (steps.points(steps.edge_mm)[steps.is_fitted], EDGE_COLOR, False),
        }


def likelihood_on_image(steps: Steps, size: tuple[int, int]) -> Array:
    return cv2.warpAffine(steps.likelihood, steps.likelihood_to_image[:2], size, borderMode=cv2.BORDER_REPLICATE)


def polar_picture(image: Image, steps: Steps) -> Array:
    """RGB: the angle runs across and the radius down, with both paths."""
    width, height = _PANEL_SIZE
    picture = cv2.cvtColor(cv2.resize(steps.polar(_without_screen(image)).T, _PANEL_SIZE), cv2.COLOR_GRAY2RGB)
    to_picture = affine.resizing(width / len(steps.rays_px), height / len(steps.radii_mm))
    for path_mm, color in ((steps.midline_mm, MIDLINE_COLOR), (steps.edge_mm, EDGE_COLOR)):
        rows = np.interp(path_mm, steps.radii_mm, np.arange(len(steps.radii_mm)))
        draw_path(picture, affine.apply(to_picture, np.column_stack([np.arange(len(rows)), rows])), color)
    return picture


def steps_picture(image: Image, steps: Steps) -> Array:
    pixels = _without_screen(image)
    zoom = min(_PANEL_SIZE[0] / image.size[0], _PANEL_SIZE[1] / image.size[1])
    to_panel = affine.resizing(zoom, zoom)
    likelihood = np.where(pixels == image.pixels, 255 * likelihood_on_image(steps, image.size), 0).astype(np.uint8)
    heat, centered, fitted = (
        cv2.cvtColor(cv2.warpAffine(p, to_panel[:2], _PANEL_SIZE), cv2.COLOR_GRAY2RGB)
        for p in (likelihood, pixels, pixels)
    )
    cv2.drawMarker(
        centered,
        tuple(np.rint(affine.apply(to_panel, steps.center_px)).astype(int).tolist()),
        OUTLINE_COLOR,
        cv2.MARKER_CROSS,
        24,
        2,
    )
    draw_path(centered, affine.apply(to_panel, steps.points(steps.midline_mm)), MIDLINE_COLOR, closed=True)
    if steps.ellipse_px:
        draw_path(fitted, affine.apply(to_panel, steps.ellipse_px.outline()), OUTLINE_COLOR, closed=True)
    for x, y in np.rint(affine.apply(to_panel, steps.points(steps.edge_mm)[steps.is_fitted])).astype(int).tolist():
        cv2.circle(fitted, (x, y), 2, EDGE_COLOR, cv2.FILLED, cv2.LINE_AA)
    panels = [
        with_caption(heat, "1. Skull likelihood", [f"From the forest of the pipeline '{steps.name}'."]),
        with_caption(centered, "2. Hough center", ["With the first path around it."]),
        with_caption(polar_picture(image, steps), "3. Polar image", ["Red: the first path. Blue: the outer edge."]),
        with_caption(fitted, "4. Fitted points and ellipse", [NOTICE]),
    ]
    return np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])


def _without_screen(image: Image) -> Array:
    kept, (x, y) = ultrasound_only(image)
    return np.pad(kept, ((y, image.size[1] - y - kept.shape[0]), (x, image.size[0] - x - kept.shape[1])))
