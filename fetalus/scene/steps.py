"""The steps of the classic pipeline as nodes."""

import numpy as np

from fetalus.classic.pipeline import Steps
from fetalus.images.scan import Image
from fetalus.images.volume import Cut
from fetalus.reports.overlay import MEASURE_COLOR
from fetalus.reports.steps import EDGE_COLOR, MIDLINE_COLOR, likelihood_on_image, polar_picture
from fetalus.scene import nodes
from fetalus.scene.markups import Markup
from fetalus.scene.nodes import Node, Scene

_ROLE = "hc.steps."


def show_steps(scene: Scene, steps: Steps, cut: Cut, volume: Node) -> tuple[tuple[Node, Cut], tuple[Node, Cut]]:
    """Draws center, first path and fitted points. Returns the likelihood map and the polar image."""
    likelihood = nodes.own_node(scene, "vtkMRMLScalarVolumeNode", _ROLE + "likelihood", "Skull likelihood")
    nodes.fill_volume(likelihood, likelihood_on_image(steps, cut.image.size)[None], cut.pixel_to_ras)
    likelihood.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    polar = nodes.own_node(scene, "vtkMRMLVectorVolumeNode", _ROLE + "polar", "Polar image with both paths")
    # Far from the scan, so that its markups do not show on this picture.
    away = np.diag([-1.0, -1, 1, 1])
    away[2, 3] = cut.pixel_to_ras[2, 3] + 5000
    picture = polar_picture(cut.image, steps)
    nodes.fill_volume(polar, picture[None], away)
    for node in (likelihood, polar):
        node.CreateDefaultDisplayNodes()
        node.SetHideFromEditors(True)  # they are no scans to choose
    midline = steps.points(steps.midline_mm)[::3]
    for kind, name, color, points in (
        ("Fiducial", "Hough center", MEASURE_COLOR, steps.center_px[None]),
        ("Curve", "First path", MIDLINE_COLOR, np.vstack([midline, midline[:1]])),
        ("Fiducial", "Fitted points", EDGE_COLOR, steps.points(steps.edge_mm)[steps.is_fitted]),
    ):
        markup = Markup(scene, kind, _ROLE + name, name, color)
        markup.show(cut.to_ras(points), volume, [name] if len(points) == 1 else [])
        markup.node.GetDisplayNode().SetGlyphScale({"Hough center": 1.5, "Fitted points": 0.8}.get(name, 0.3))
        markup.release()
    return (likelihood, cut), (polar, Cut(Image.from_array(picture), away))


def remove_steps(scene: Scene) -> None:
    for node in nodes.drawn_under(scene, _ROLE):
        scene.RemoveNode(node)
