"""One markups node that the extension draws, and that the user may drag."""

from collections.abc import Callable, Sequence

import numpy as np
import slicer
import vtk

from fetalus.arrays import Array, Color
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene

UNMOVED_PX = 1e-3  # hovering, selecting and clicking also report a point as modified
_Markups = slicer.vtkMRMLMarkupsNode


class Markup:
    """The node is made when it is first needed, and found again in a reopened scene.

    Its points are in the coordinates of a volume, whose transform it shares. It never shows a length, since
    Slicer's own would come from a spacing that is often wrong.
    """

    def __init__(
        self,
        scene: Scene,
        kind: str,
        role: str,
        name: str,
        color: Color,
        on_moved: Callable[["Markup", bool], None] | None = None,
    ) -> None:
        """`on_moved` gets this markup, and whether the user has let go. Without it the points are locked."""
        self._scene, self._class_name, self._role, self._name = scene, f"vtkMRMLMarkups{kind}Node", role, name
        self._color, self._on_moved = color, on_moved
        self._node: Node = None
        self._observers: list[int] = []
        self._is_drawing = False

    @property
    def node(self) -> Node:
        if self._node is None or self._node.GetScene() is None:
            self.release()
            self._node = nodes.own_node(self._scene, self._class_name, self._role, self._name)
            self._style(self._node)
            for event in (
                _Markups.PointModifiedEvent,
                _Markups.PointPositionDefinedEvent,
                _Markups.PointEndInteractionEvent,
            ):
                has_let_go = event != _Markups.PointModifiedEvent
                self._observers.append(self._node.AddObserver(event, lambda *_, done=has_let_go: self._moved(done)))
        return self._node

    @property
    def points(self) -> Array:
        """Those that are placed, so not the one that hovers under the pointer."""
        placed = [
            n
            for n in range(self.node.GetNumberOfControlPoints())
            if self.node.GetNthControlPointPositionStatus(n) == _Markups.PositionDefined
        ]
        return np.array([self.node.GetNthControlPointPosition(n) for n in placed]).reshape(-1, 3)

    def show(self, points_ras: Array, volume: Node, labels: Sequence[str] = ()) -> None:
        node, self._is_drawing = self.node, True
        batch = node.StartModify()
        try:
            node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
            if node.GetNumberOfControlPoints() != len(points_ras):
                node.RemoveAllControlPoints()
                for point in points_ras.tolist():
                    node.AddControlPoint(vtk.vtkVector3d(point))
            for index, point in enumerate(points_ras.tolist()):
                node.SetNthControlPointPosition(index, *point)
                node.SetNthControlPointLabel(index, labels[index] if index < len(labels) else "")
            node.GetDisplayNode().SetPointLabelsVisibility(bool(labels))
            node.SetDisplayVisibility(True)
        finally:
            node.EndModify(batch)
            self._is_drawing = False

    def hide(self) -> None:
        for node in nodes.with_role(self._scene, self._class_name, self._role):
            node.SetDisplayVisibility(False)

    def start_placing(self, volume: Node) -> None:
        """The next clicks in a view put its points."""
        self.show(np.empty((0, 3)), volume)
        selection, interaction = (
            self._scene.GetNodeByID(f"vtkMRML{name}NodeSingleton") for name in ("Selection", "Interaction")
        )
        selection.SetReferenceActivePlaceNodeClassName(self._class_name)
        selection.SetActivePlaceNodeID(self.node.GetID())
        interaction.SetPlaceModePersistence(False)
        interaction.SetCurrentInteractionMode(interaction.Place)

    def release(self) -> None:
        while self._observers:
            self._node.RemoveObserver(self._observers.pop())
        self._node = None

    def _moved(self, has_let_go: bool) -> None:
        if self._on_moved and not self._is_drawing and not self._scene.IsBatchProcessing():
            self._on_moved(self, has_let_go)

    def _style(self, node: Node) -> None:
        node.CreateDefaultDisplayNodes()
        node.SetLocked(self._on_moved is None)
        for index in range(node.GetNumberOfMeasurements()):
            node.GetNthMeasurement(index).SetEnabled(False)
        if self._class_name == "vtkMRMLMarkupsCurveNode":
            node.SetCurveTypeToLinear()
        display, color = node.GetDisplayNode(), [value / 255 for value in self._color]
        display.SetSelectedColor(*color)
        display.SetPropertiesLabelVisibility(False)
        display.SetPointLabelsVisibility(False)
        display.SetGlyphScale(2.2 if self._on_moved else 0.5)
        display.SetLineThickness(0.14 if self._on_moved else 1.0)
        display.SetTextScale(2.6)
        display.SetSnapMode(display.SnapModeUnconstrained)
