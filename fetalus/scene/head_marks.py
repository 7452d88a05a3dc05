"""The ellipse with its two diameters, whose ends are handles, and a handle that moves it."""

import math
from collections.abc import Callable

import numpy as np

from fetalus.arrays import Points
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.head.biometry import axis_ends_px
from fetalus.images.volume import Cut
from fetalus.measuring import Measured
from fetalus.reports.overlay import AXIS_COLOR, MEASURE_COLOR
from fetalus.reports.slicer_files import CURVE_POINTS
from fetalus.scene.markups import Markup
from fetalus.scene.nodes import Node, Scene

_USUAL_CEPHALIC_RATIO = 0.8


def _grip_px(ellipse: Ellipse) -> Points:
    """Beside the center, because the two diameters would take a click there."""
    return affine.apply(ellipse.matrix, [(0.25, 0.3)])


class HeadMarks:
    def __init__(self, scene: Scene, correct: Callable[..., None]) -> None:
        self._correct = correct
        self.curve = Markup(scene, "ClosedCurve", "hc.ellipse", "HC", MEASURE_COLOR)
        self.ofd = Markup(scene, "Line", "hc.ofd", "OFD", AXIS_COLOR, self._moved)
        self.bpd = Markup(scene, "Line", "hc.bpd", "BPD", AXIS_COLOR, self._moved)
        self.grip = Markup(scene, "Fiducial", "hc.grip", "Move the ellipse", MEASURE_COLOR, self._moved)
        self._markups = (self.curve, self.ofd, self.bpd, self.grip)
        self._cut: Cut | None = None
        self._ellipse: Ellipse | None = None
        self._held: Markup | None = None

    def draw(self, measured: Measured, cut: Cut, volume: Node) -> None:
        self._cut, self._ellipse = cut, measured.result.ellipse_px
        if self._ellipse is None:
            self.hide()
            return
        ends = cut.to_ras(np.array(axis_ends_px(self._ellipse, cut.image.calibration.pixel_aspect)))
        ofd, bpd = ends[0::2], ends[1::2]
        if self._held in (self.ofd, self.bpd) and self._held:
            # A dragged diameter may outgrow the other. They swap names only when it is let go.
            held = np.diff(self._held.points, axis=0)[0]
            ofd = bpd = min((ofd, bpd), key=lambda line: abs(held @ (line[1] - line[0])) / math.dist(*line))
        shapes = (cut.to_ras(self._ellipse.outline(CURVE_POINTS)), ofd, bpd, cut.to_ras(_grip_px(self._ellipse)))
        for markup, points in zip(self._markups, shapes, strict=True):
            if markup is not self._held:
                markup.show(points, volume, ["move"] if markup is self.grip else [])

    def start_placing(self, cut: Cut, volume: Node) -> None:
        """Two clicks, at forehead and occiput, make an ellipse."""
        self.hide()
        self._cut = cut
        self.ofd.start_placing(volume)

    def hide(self) -> None:
        self._ellipse = None
        for markup in self._markups:
            markup.hide()

    def release(self) -> None:
        for markup in self._markups:
            markup.release()

    def _moved(self, markup: Markup, has_let_go: bool) -> None:
        if self._cut is None or len(markup.points) != (1 if markup is self.grip else 2):
            return
        aspect = self._cut.image.calibration.pixel_aspect
        points = self._cut.to_pixels(markup.points) * (1, aspect)
        before = self._ellipse and self._ellipse.transformed(affine.scaling(1, aspect))
        (x, y), (across, down) = points.mean(axis=0), points[-1] - points[0]
        if markup is self.grip and before and self._ellipse:
            moved = before.transformed(affine.translation(*(points - _grip_px(self._ellipse) * (1, aspect))[0]))
        elif (half := math.hypot(across, down) / 2) > 1:
            other = (self.bpd if markup is self.ofd else self.ofd).points
            has_other = before and len(other) == 2
            other_half = (
                math.dist(*(self._cut.to_pixels(other) * (1, aspect))) / 2
                if has_other
                else half * _USUAL_CEPHALIC_RATIO
            )
            moved = Ellipse.from_axes(x, y, half, other_half, math.degrees(math.atan2(down, across)))
        else:
            return
        # Hovering, selecting and clicking also report a point as modified.
        is_same = before and np.abs(before.signed_distance(moved.outline(8))).max() < 1e-3
        self._held = None if has_let_go else markup
        try:
            if has_let_go or not is_same:
                self._correct(**({} if is_same else {"ellipse_px": moved.transformed(affine.scaling(1, 1 / aspect))}))
        finally:
            self._held = None
