"""An ellipse with its two diameters, whose ends are handles, and a handle that moves it."""

import math
from collections.abc import Callable

import numpy as np

from fetalus.arrays import Points
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.volume import Cut
from fetalus.measurements.shapes import AXIS_COLOR, OUTLINE_COLOR, EllipseKind
from fetalus.reports.slicer_files import CURVE_POINTS
from fetalus.scene.markups import UNMOVED_PX, Markup
from fetalus.scene.nodes import Node, Scene


def _grip_px(ellipse: Ellipse) -> Points:
    """Beside the center, because the two diameters would take a click there."""
    return affine.apply(ellipse.matrix, [(0.25, 0.3)])


class EllipseEditor:
    def __init__(self, scene: Scene, task: str, kind: EllipseKind, correct: Callable[..., None]) -> None:
        self._kind, self._correct = kind, correct
        self.curve = Markup(scene, "ClosedCurve", f"{task}.ellipse", kind.title, OUTLINE_COLOR)
        self.long_axis, self.short_axis = (
            Markup(scene, "Line", f"{task}.{title.lower()}", title, AXIS_COLOR, self._moved)
            for title in kind.axis_titles
        )
        self.grip = Markup(scene, "Fiducial", f"{task}.grip", "Move the ellipse", OUTLINE_COLOR, self._moved)
        self.line = self.long_axis  # the one that is placed by hand
        self.markups = (self.curve, self.long_axis, self.short_axis, self.grip)
        self._cut: Cut | None = None
        self._ellipse: Ellipse | None = None
        self._held: Markup | None = None

    def draw(self, ellipse: Ellipse | None, cut: Cut, volume: Node) -> None:
        self._cut, self._ellipse = cut, ellipse
        if ellipse is None:
            self.hide()
            return
        _, *figures = self._kind.figures(ellipse, cut.image.calibration.pixel_aspect)
        axes = [cut.to_ras(figure.points_px) for figure in figures]
        if self._held in (self.long_axis, self.short_axis) and self._held:
            # A dragged diameter may outgrow the other. They swap names only when it is let go.
            held = np.diff(self._held.points, axis=0)[0]
            axes = 2 * [min(axes, key=lambda line: abs(held @ (line[1] - line[0])) / math.dist(*line))]
        shapes = (cut.to_ras(ellipse.outline(CURVE_POINTS)), *axes, cut.to_ras(_grip_px(ellipse)))
        for markup, points in zip(self.markups, shapes, strict=True):
            if markup is not self._held:
                markup.show(points, volume, ["move"] if markup is self.grip else [])

    def start_placing(self, cut: Cut, volume: Node) -> None:
        """Two clicks, at the ends of the long axis, make an ellipse."""
        self.hide()
        self._cut = cut
        self.line.start_placing(volume)

    def hide(self) -> None:
        self._ellipse = None
        for markup in self.markups:
            markup.hide()

    def _moved(self, markup: Markup, has_let_go: bool) -> None:
        if self._cut is None or len(markup.points) != (1 if markup is self.grip else 2):
            return
        aspect = self._cut.image.calibration.pixel_aspect
        points = self._cut.to_pixels(markup.points) * (1, aspect)
        before = self._ellipse and self._kind.scaled(self._ellipse, (1, aspect))
        (x, y), (across, down) = points.mean(axis=0), points[-1] - points[0]
        if markup is self.grip and before and self._ellipse:
            moved = before.transformed(affine.translation(*(points - _grip_px(self._ellipse) * (1, aspect))[0]))
        elif (half := math.hypot(across, down) / 2) > 1:
            other = (self.short_axis if markup is self.long_axis else self.long_axis).points
            other_half = (
                math.dist(*(self._cut.to_pixels(other) * (1, aspect))) / 2
                if before and len(other) == 2
                else half * self._kind.usual_axis_ratio
            )
            moved = Ellipse.from_axes(x, y, half, other_half, math.degrees(math.atan2(down, across)))
        else:
            return
        is_same = before and np.abs(before.signed_distance(moved.outline(8))).max() < UNMOVED_PX
        self._held = None if has_let_go else markup
        try:
            if has_let_go or not is_same:
                self._correct(**({} if is_same else {self._kind.key: self._kind.scaled(moved, (1, 1 / aspect))}))
        finally:
            self._held = None
