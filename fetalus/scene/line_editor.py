"""A line whose two calipers are handles."""

from collections.abc import Callable

import numpy as np

from fetalus.images.volume import Cut
from fetalus.measurements.shapes import LINE_COLOR, Ends, LineKind
from fetalus.scene.markups import UNMOVED_PX, Markup
from fetalus.scene.nodes import Node, Scene


class LineEditor:
    def __init__(self, scene: Scene, task: str, kind: LineKind, correct: Callable[..., None]) -> None:
        self._kind, self._correct = kind, correct
        self.line = Markup(scene, "Line", f"{task}.line", kind.title, LINE_COLOR, self._moved)
        self.markups = (self.line,)
        self._cut: Cut | None = None
        self._ends: Ends | None = None
        self._is_held = False

    def draw(self, ends: Ends | None, cut: Cut, volume: Node) -> None:
        self._cut, self._ends = cut, ends
        if ends is None:
            self.line.hide()
        elif not self._is_held:
            self.line.show(cut.to_ras(np.array(ends)), volume, self._kind.end_names or ())

    def start_placing(self, cut: Cut, volume: Node) -> None:
        self._cut, self._ends = cut, None
        self.line.start_placing(volume)

    def hide(self) -> None:
        self._cut = None
        self.line.hide()

    def _moved(self, line: Markup, has_let_go: bool) -> None:
        if self._cut is None or len(line.points) != 2:
            return
        ends = self._cut.to_pixels(line.points)
        is_same = self._ends is not None and np.abs(ends - self._ends).max() < UNMOVED_PX
        self._is_held = not has_let_go
        try:
            if has_let_go or not is_same:
                self._correct(**({} if is_same else {self._kind.key: self._kind.restored(ends.tolist())}))
        finally:
            self._is_held = False
