"""The steps of a method as nodes."""

import numpy as np

from fetalus.images.scan import Image
from fetalus.images.volume import LPS_TO_RAS, Cut
from fetalus.measurements.findings import Steps
from fetalus.scene import nodes
from fetalus.scene.markups import Markup
from fetalus.scene.nodes import Node, Scene

_FAR_AWAY_MM = 5000  # from the scan, so that its markups do not show on a picture that stands alone


def show_steps(scene: Scene, task: str, steps: Steps, cut: Cut, volume: Node) -> dict[str, tuple[Node, Cut]]:
    """Draws the traces on the image. Returns the maps, by title."""
    maps = {}
    for title, values in steps.maps(cut.image).items():
        is_apart, placed = values.ndim == 3, cut
        node = nodes.own_node(
            scene, f"vtkMRML{'Vector' if is_apart else 'Scalar'}VolumeNode", _role(task, title.lower()), title
        )
        if is_apart:
            placed = Cut(Image.from_array(values), LPS_TO_RAS.copy())
            placed.pixel_to_ras[2, 3] = cut.pixel_to_ras[2, 3] + _FAR_AWAY_MM
        nodes.fill_volume(node, np.asarray(values)[None], placed.pixel_to_ras)
        node.SetAndObserveTransformNodeID(None if is_apart else volume.GetTransformNodeID())
        node.CreateDefaultDisplayNodes()
        node.SetHideFromEditors(True)  # it is no scan to choose
        maps[title] = node, placed
    for title, (points, color, is_joined) in steps.traces().items():
        markup = Markup(scene, "Curve" if is_joined else "Fiducial", _role(task, title), title, color)
        markup.show(cut.to_ras(points), volume, [title] if len(points) == 1 else [])
        markup.node.GetDisplayNode().SetGlyphScale(1.5 if len(points) == 1 else 0.3 if is_joined else 0.8)
        markup.release()
    return maps


def remove_steps(scene: Scene, task: str) -> None:
    for node in nodes.drawn_under(scene, _role(task, "")):
        scene.RemoveNode(node)


def _role(task: str, name: str) -> str:
    return f"{task}.steps.{name}"
