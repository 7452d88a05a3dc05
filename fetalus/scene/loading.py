"""Opens a file with the engine's own readers, which also know MP4 and AVI."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import slicer

from fetalus.arrays import Array
from fetalus.images.files import naming, open_file
from fetalus.images.scan import Image
from fetalus.images.volume import Volume
from fetalus.reports.slicer_files import placement
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene
from fetalus.scene.source import Origin, Source


@dataclass(frozen=True)
class Decoded:
    name: str
    frames: list[Array]  # each indexed [k, j, i]
    ijk_to_ras: Array
    origin: Origin


def decode(path: Path, progress: Callable[[float], None] = lambda _: None) -> Decoded:
    """Touches no MRML, so it may run in another thread."""
    with naming(path):
        opened = open_file(path)
        if isinstance(opened, Volume):
            return Decoded(path.stem, [opened.voxels], opened.ijk_to_ras, Origin(str(path)))
        frames = []
        for pixels in opened.frames(0):
            frames.append(pixels[None])
            progress(len(frames) / opened.frame_count)
        ijk_to_ras = placement(
            path, opened.image() if not frames else Image(frames[0][0], opened.calibration)
        ).pixel_to_ras
    return Decoded(path.stem, frames, ijk_to_ras, Origin.of_scan(path, opened))


def add_to_scene(scene: Scene, decoded: Decoded) -> Node:
    """A volume node. For a loop it is the proxy of a new sequence."""
    node = nodes.fill_volume(
        scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", decoded.name), decoded.frames[0], decoded.ijk_to_ras
    )
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevelMinMax(0, 255)
    Source(scene, node).set_origin(decoded.origin)
    if len(decoded.frames) > 1:
        sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", decoded.name)
        sequence.SetIndexName("frame")
        sequence.SetIndexUnit("")
        for number, frame in enumerate(decoded.frames):
            sequence.SetDataNodeAtValue(
                nodes.fill_volume(slicer.vtkMRMLScalarVolumeNode(), frame, decoded.ijk_to_ras), str(number)
            )
        browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode", f"{decoded.name} browser")
        browser.AddProxyNode(node, sequence, False)
        browser.SetSelectedItemNumber(0)
    return node


def remove_from_scene(scene: Scene, node: Node) -> None:
    """Undo `add_to_scene`."""
    source = Source(scene, node)
    loop = [browser, browser.GetSequenceNode(node)] if (browser := source.browser) else []
    for part in (*loop, source.state, node):
        scene.RemoveNode(part)
