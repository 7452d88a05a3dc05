"""A mask as a segmentation, which Segment Editor may paint in."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import slicer

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.images.volume import Cut
from fetalus.measurements.shapes import MaskKind
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene
from fetalus.scene.segments import read_segments, write_segments

_CLASS = "vtkMRMLSegmentationNode"
_FAINT_FILL = 0.12


class MaskEditor:
    def __init__(self, scene: Scene, task: str, kind: MaskKind, correct: Callable[..., None]) -> None:
        self._scene, self._role, self.kind, self._correct = scene, f"{task}.structures", kind, correct
        self._place: tuple[Cut, Node] | None = None
        self._segmentation: Node = None
        self._observers: list[int] = []
        self._labels: Gray | None = None
        self._is_drawing = False

    @property
    def segmentation(self) -> Node:
        if self._segmentation is None or self._segmentation.GetScene() is None:
            self.release()
            self._segmentation = nodes.own_node(self._scene, _CLASS, self._role, self.kind.title)
            self._segmentation.CreateDefaultDisplayNodes()
            for event in (slicer.vtkSegmentation.SourceRepresentationModified, slicer.vtkSegmentation.SegmentRemoved):
                self._observers.append(self._segmentation.AddObserver(event, self._painted))
        return self._segmentation

    def draw(self, labels: Gray | None, cut: Cut, volume: Node) -> None:
        is_same_place = self._place is not None and np.array_equal(self._place[0].pixel_to_ras, cut.pixel_to_ras)
        self._place, node = (cut, volume), self.segmentation
        labels = np.zeros_like(cut.image.pixels) if labels is None else labels
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
        if not (is_same_place and self._labels is not None and np.array_equal(labels, self._labels)):
            self._is_drawing, self._labels = True, labels
            try:
                write_segments(node, labels, cut, self.kind.structures)
            finally:
                self._is_drawing = False
        node.SetDisplayVisibility(True)

    def fill_in(self, label: int | None) -> None:
        display = self.segmentation.GetDisplayNode()
        for structure in self.kind.structures:
            display.SetSegmentOpacity2DFill(structure.name, 1.0 if structure.label == label else _FAINT_FILL)

    def hide(self) -> None:
        self._place = None
        for node in nodes.with_role(self._scene, _CLASS, self._role):
            node.SetDisplayVisibility(False)

    def release(self) -> None:
        while self._observers:
            self._segmentation.RemoveObserver(self._observers.pop())
        self._segmentation = self._labels = None

    def _painted(self, *_: object) -> None:
        if self._is_drawing or self._place is None or self._labels is None or self._scene.IsBatchProcessing():
            return
        labels = np.zeros_like(self._labels)
        with suppress(InputError):  # no structure is left
            labels = read_segments(self.segmentation, *self._place, self.kind.structures)
        if not np.array_equal(labels, self._labels):
            self._labels = labels
            self._correct(**{self.kind.key: labels})
