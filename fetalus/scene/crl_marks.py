"""The CRL line with its calipers, the segmentation, and the evidence for a criterion."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import slicer

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.crl.evidence import evidence_for
from fetalus.images.volume import Cut
from fetalus.measuring import Measured
from fetalus.scene import nodes
from fetalus.scene.markups import Markup
from fetalus.scene.nodes import Node, Scene
from fetalus.scene.segments import read_segments, write_segments
from fetalus.structures import STRUCTURES

_SEGMENTATION = ("vtkMRMLSegmentationNode", "crl.structures")


class CrlMarks:
    def __init__(self, scene: Scene, correct: Callable[..., None]) -> None:
        self._scene, self._correct = scene, correct
        self.line = Markup(scene, "Line", "crl.line", "CRL", (255, 255, 255), self._moved)
        self.evidence = Markup(scene, "Curve", "crl.evidence", "Evidence", (255, 120, 40))
        self.criterion: str | None = None  # whose evidence is shown
        self._shown: tuple[Measured | None, Cut, Node] | None = None
        self._segmentation: Node = None
        self._observers: list[int] = []
        self._labels: Gray | None = None
        self._is_drawing = self._is_held = False

    @property
    def segmentation(self) -> Node:
        if self._segmentation is None or self._segmentation.GetScene() is None:
            self._release_segmentation()
            self._segmentation = nodes.own_node(self._scene, *_SEGMENTATION, "Fetus")
            self._segmentation.CreateDefaultDisplayNodes()
            for event in (slicer.vtkSegmentation.SourceRepresentationModified, slicer.vtkSegmentation.SegmentRemoved):
                self._observers.append(self._segmentation.AddObserver(event, self._painted))
        return self._segmentation

    def draw(self, measured: Measured, cut: Cut, volume: Node) -> None:
        is_same_place = self._shown is not None and np.array_equal(self._shown[1].pixel_to_ras, cut.pixel_to_ras)
        self._shown, result = (measured, cut, volume), measured.result
        if not (result.crown_px and result.rump_px):
            self.line.hide()
        elif not self._is_held:
            self.line.show(cut.to_ras(np.array([result.crown_px, result.rump_px])), volume, ("crown", "rump"))
        labels = np.zeros_like(cut.image.pixels) if measured.labels is None else measured.labels
        node = self.segmentation
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
        if not (is_same_place and self._labels is not None and np.array_equal(labels, self._labels)):
            self._is_drawing, self._labels = True, labels
            try:
                write_segments(node, labels, cut)
            finally:
                self._is_drawing = False
        node.SetDisplayVisibility(True)
        self.show_evidence(self.criterion)

    def show_evidence(self, criterion: str | None) -> None:
        self.criterion = criterion
        if self._shown is None:
            return
        measured, cut, volume = self._shown
        if measured is None:
            return
        evidence = (
            evidence_for(criterion, measured.result, measured.labels, cut.image.calibration.pixel_aspect)
            if criterion
            else None
        )
        if evidence and len(evidence.path_px):
            self.evidence.show(cut.to_ras(evidence.path_px), volume, ("", evidence.text))
        else:
            self.evidence.hide()
        display = self.segmentation.GetDisplayNode()
        for label, name in STRUCTURES.items():
            display.SetSegmentOpacity2DFill(name, 1.0 if evidence and evidence.structure == label else 0.12)

    def start_placing(self, cut: Cut, volume: Node) -> None:
        """Two clicks: crown, then rump."""
        self._shown = (None, cut, volume)
        self.line.start_placing(volume)

    def hide(self) -> None:
        self._shown = None
        self.line.hide()
        self.evidence.hide()
        for node in nodes.with_role(self._scene, *_SEGMENTATION):
            node.SetDisplayVisibility(False)

    def release(self) -> None:
        self.line.release()
        self.evidence.release()
        self._release_segmentation()

    def _release_segmentation(self) -> None:
        while self._observers:
            self._segmentation.RemoveObserver(self._observers.pop())
        self._segmentation = self._labels = None

    def _moved(self, line: Markup, has_let_go: bool) -> None:
        if self._shown is None or len(line.points) != 2:
            return
        measured, cut, _ = self._shown
        ends = cut.to_pixels(line.points)
        before = [measured.result.crown_px, measured.result.rump_px] if measured and measured.result.crown_px else []
        # Hovering, selecting and clicking also report a point as modified.
        is_same = bool(before) and np.abs(ends - np.array(before)).max() < 1e-3
        self._is_held = not has_let_go
        try:
            if has_let_go or not is_same:
                self._correct(**({} if is_same else {"ends_px": tuple(map(tuple, ends.tolist()))}))
        finally:
            self._is_held = False

    def _painted(self, *_: object) -> None:
        if self._is_drawing or self._shown is None or self._labels is None or self._scene.IsBatchProcessing():
            return
        cut, volume = self._shown[1:]
        labels = np.zeros_like(self._labels)
        with suppress(InputError):  # no structure is left
            labels = read_segments(self.segmentation, cut, volume)
        if not np.array_equal(labels, self._labels):
            self._labels = labels
            self._correct(labels=labels)
