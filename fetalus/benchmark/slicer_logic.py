"""A click and a drag as the modules handle them, on MRML from slicer-core and without rendering."""

import itertools
from collections.abc import Callable

import numpy as np
import slicer

from fetalus.benchmark import inputs
from fetalus.scene import nodes
from fetalus.scene.workspace import Workspace


def click_and_drag(task: str) -> tuple[Callable[[], None], Callable[[], None]]:
    scene = slicer.vtkMRMLScene()
    placed = np.diag([-0.13, -0.13, 1, 1])
    volumes = [
        nodes.fill_volume(scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), i.pixels[None], placed)
        for i in inputs.images(task)
    ]
    workspace, next_volume, steps_mm = Workspace(scene, task), itertools.cycle(volumes), itertools.cycle((0.5, -0.3))
    line = workspace.editors.shape.line

    def click() -> None:
        workspace.select(next(next_volume))
        workspace.measure()

    def drag() -> None:
        line.node.SetNthControlPointPosition(0, *(line.points[0] + (next(steps_mm), 0, 0)))

    click()
    return click, drag
