"""All that one measurement draws: an editor for each of its shapes, a criterion's evidence, and any rivals."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fetalus.arrays import Color, Points
from fetalus.images.volume import Cut
from fetalus.measurements.parts import Evidence
from fetalus.measurements.protocol import Measurement
from fetalus.measurements.shapes import EllipseKind, LineKind
from fetalus.measuring import Measured
from fetalus.reports.overlay import EVIDENCE_COLOR, RIVAL_COLOR
from fetalus.scene.ellipse_editor import EllipseEditor
from fetalus.scene.line_editor import LineEditor
from fetalus.scene.markups import Markup
from fetalus.scene.mask_editor import MaskEditor
from fetalus.scene.nodes import Node, Scene

_EDITORS: dict[str, Any] = {EllipseKind.key: EllipseEditor, LineKind.key: LineEditor}
_MOST_PATHS = 6


class Paths:
    """Locked curves, each with a word beside it."""

    def __init__(self, scene: Scene, role: str, name: str, color: Color) -> None:
        roles = (role, *(f"{role}.{number}" for number in range(2, _MOST_PATHS + 1)))
        self.markups = [Markup(scene, "Curve", own_role, name, color) for own_role in roles]
        self._shown = len(self.markups)  # a reopened scene may show any

    def show(self, paths: Sequence[tuple[Points, str]], cut: Cut, volume: Node) -> None:
        for markup, (path_px, text) in zip(self.markups, paths, strict=False):
            markup.show(cut.to_ras(path_px), volume, ("", text))
        self.hide(keep=len(paths))

    def hide(self, keep: int = 0) -> None:
        for markup in self.markups[keep : self._shown]:
            markup.hide()
        self._shown = keep


class Editors:
    def __init__(self, scene: Scene, measurement: Measurement, correct: Callable[..., None]) -> None:
        task, self._kind = measurement.task, measurement.shape
        self.shape: EllipseEditor | LineEditor = _EDITORS[self._kind.key](scene, task, self._kind, correct)
        self.mask = MaskEditor(scene, task, measurement.mask, correct) if measurement.mask else None
        self.evidence = Paths(scene, f"{task}.evidence", "Evidence", EVIDENCE_COLOR)
        self.rivals = Paths(scene, f"{task}.rival", f"Another {measurement.subject}", RIVAL_COLOR)
        self.criterion: str | None = None  # whose evidence is shown
        self._shown: tuple[Measured, Cut, Node] | None = None

    def draw(self, measured: Measured, cut: Cut, volume: Node) -> None:
        self._shown = measured, cut, volume
        self.shape.draw(measured.result.shape, cut, volume)
        if self.mask:
            self.mask.draw(measured.labels, cut, volume)
        outlines = ((self._kind.points(shape), number) for number, shape in measured.rivals)
        self.rivals.show([(np.vstack([path, path[:1]]), str(number)) for path, number in outlines], cut, volume)
        self.show_evidence(self.criterion)

    def show_evidence(self, criterion: str | None) -> None:
        self.criterion = criterion
        if self._shown is None:
            return
        measured, cut, volume = self._shown
        evidence = measured.evidence(criterion) if criterion else Evidence()
        texts = (evidence.text, *[""] * len(evidence.paths_px))
        self.evidence.show(list(zip(evidence.paths_px, texts, strict=False)), cut, volume)
        if self.mask:
            self.mask.fill_in(evidence.structure)

    def hide(self) -> None:
        self._shown = None
        for part in (self.shape, self.evidence, self.rivals, *filter(None, [self.mask])):
            part.hide()

    def release(self) -> None:
        self._shown = None
        for markup in (*self.shape.markups, *self.evidence.markups, *self.rivals.markups):
            markup.release()
        if self.mask:
            self.mask.release()
