"""Opens a file with the engine's own readers, which also know video."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import slicer

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.batch.discovery import find_inputs
from fetalus.images.files import naming
from fetalus.images.input import Input
from fetalus.images.scan import Image
from fetalus.images.series import is_slice, slice_series
from fetalus.images.volume import Volume
from fetalus.reports.slicer_files import placement
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene
from fetalus.scene.origin import Origin
from fetalus.scene.source import Source


@dataclass(frozen=True)
class Decoded:
    name: str
    frames: list[Array]  # each indexed [k, j, i]
    ijk_to_ras: Array
    origin: Origin


def decode(source: Input | Path, progress: Callable[[float], None] = lambda _: None) -> Decoded:
    """Touches no MRML, so it may run in another thread."""
    source = source if isinstance(source, Input) else _input_at(source)
    with naming(source.label), source.on_disk() as local, local.opened() as opened:
        if isinstance(opened, Volume):
            frames, ijk_to_ras = [opened.voxels], opened.ijk_to_ras
        else:
            frames = []
            for pixels in opened.frames(0):
                frames.append(pixels[None])
                progress(len(frames) / opened.frame_count)
            first = Image(frames[0][0], opened.calibration) if frames else opened.image()
            ijk_to_ras = placement(Path(local.files[0]), first).pixel_to_ras
    origin = Origin.of_opened(source.path, opened).loaded_with(np.linalg.norm(ijk_to_ras[:3, :3], axis=0).tolist())
    return Decoded(Path(source.label).stem, frames, ijk_to_ras, origin)


def _input_at(path: Path) -> Input:
    """One slice stands for its volume, and an archive or a disc's index for its only scan."""
    first, *others = find_inputs([path])
    if others:
        raise InputError(f"{path}: holds {1 + len(others)} scans. Import it in the DICOM module, or run it as a batch.")
    if first.is_one_file and is_slice(first.path):
        volumes = slice_series(sorted(first.path.parent.iterdir()))
        return next((replace(first, files=tuple(map(str, paths))) for paths in volumes if first.path in paths), first)
    return first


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
