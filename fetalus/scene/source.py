"""A volume node as the engine sees it: a still, a loop or a 3D volume, with the scale that can be trusted."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import vtk

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.files import HEADER_ENDINGS
from fetalus.images.scale import Calibration, SizeMm
from fetalus.images.scan import Image, to_gray, to_gray_slices
from fetalus.images.volume import Cut, Volume, moved_plane
from fetalus.measuring import Scales
from fetalus.measuring.records import pregnancy_from, pregnancy_record
from fetalus.scene import nodes
from fetalus.scene.node_scale import NodeScale
from fetalus.scene.nodes import Node, Scene
from fetalus.scene.origin import OPEN_IT_HERE, Origin, read_origin

DicomFile = Callable[[str], str | None]  # the file of a SOP instance UID
_UIDS = "DICOM.instanceUIDs"


class Source:
    """Never changes the node. What the user adds, such as a scale, is kept in a hidden node beside it."""

    def __init__(self, scene: Scene, node: Node, dicom_file: DicomFile = lambda _: None) -> None:
        self.scene, self.node, self._dicom_file = scene, node, dicom_file
        kept = [
            n
            for n in nodes.with_role(scene, "vtkMRMLScriptedModuleNode", "source")
            if n.GetNodeReference("volume") is node
        ]
        self.state = (
            kept[0] if kept else nodes.add_node(scene, "vtkMRMLScriptedModuleNode", "source", "FetalUltrasoundSource")
        )
        self.state.SetNodeReferenceID("volume", node.GetID())
        self._voxels: tuple[int, Array] | None = None
        self._origins: dict[str, Origin] = {}
        self._slice = 0  # of a stack: the last that was asked for

    @property
    def origin(self) -> Origin:
        return self._origin_of(self.node)

    def set_origin(self, origin: Origin, uid: str = "") -> None:
        nodes.write_state(self.state, f"origin.{uid}", origin.to_record())
        self._origins.pop(uid, None)

    @property
    def scan_date(self) -> date | None:
        return date.fromisoformat(day) if (day := self.origin.scan_date) else None

    @property
    def scales(self) -> Scales:
        return self._scales_of(self.node, self._slice)

    @scales.setter
    def scales(self, scales: Scales) -> None:
        nodes.write_state(self.state, self._scales_key(self.node, self._slice), [scales.given_mm, scales.fallback_mm])

    @property
    def batch_pregnancy(self) -> Pregnancy | None:
        """Set for a case that was opened from a batch, which is not the exam's patient."""
        return pregnancy_from(record) if (record := nodes.read_state(self.state, "batch")) else None

    @batch_pregnancy.setter
    def batch_pregnancy(self, pregnancy: Pregnancy | None) -> None:
        nodes.write_state(self.state, "batch", pregnancy and pregnancy_record(pregnancy))

    @property
    def calibration(self) -> Calibration:
        """Of the frame on display."""
        if self.is_volume:
            return self.volume().calibration
        frame = self._slice if self._dimensions[2] > 1 else self.frame_on_display(None)
        return _with_scales(self._node_scale(self.node).calibration(frame, self.frame_count), self.scales)

    @property
    def own_aspect(self) -> float:
        """A pixel's height over its width, without a typed scale."""
        return self._node_scale(self.node).calibration().pixel_aspect

    @property
    def is_volume(self) -> bool:
        return self._dimensions[2] > 1 and self._node_scale(self.node).is_volume

    @property
    def is_stack(self) -> bool:
        """A loop whose frames are the node's slices."""
        return self._dimensions[2] > 1 and not self.is_volume

    @property
    def browser(self) -> Node | None:
        browsers = nodes.nodes_of(self.scene, "vtkMRMLSequenceBrowserNode")
        return next((browser for browser in browsers if browser.IsProxyNodeID(self.node.GetID())), None)

    @property
    def frame_count(self) -> int:
        if self._dimensions[2] > 1:
            return 1 if self.is_volume else self._dimensions[2]
        return browser.GetNumberOfItems() if (browser := self.browser) else 1

    def frame_on_display(self, shown: Plane | None) -> int:
        """`shown` is the slice view's plane, which picks the frame of a stack."""
        if self._dimensions[2] > 1:
            k = (np.linalg.inv(self.ijk_to_ras) @ (*shown.origin_ras, 1))[2] if shown else 0
            return int(np.clip(round(k), 0, self._dimensions[2] - 1))
        return max(0, browser.GetSelectedItemNumber()) if (browser := self.browser) else 0

    def frame(self, number: int) -> Cut:
        """Of a sequence, only the frame on display can be had."""
        pixel_to_ras, self._slice = self.ijk_to_ras, number if self._dimensions[2] > 1 else 0
        pixel_to_ras[:, 3] = pixel_to_ras @ (0, 0, self._slice, 1)
        return Cut(Image(to_gray(self._values(self.node)[self._slice]).copy(), self.calibration), pixel_to_ras)

    def frames(self) -> Iterator[Image]:
        """All frames, each with its own scale. The iterator touches no MRML, so another thread may read it."""
        count = self.frame_count
        if (browser := self.browser) and self._dimensions[2] == 1:
            if self.origin.voxel_scale:
                raise InputError(f"This is a 3D volume, which Slicer loaded as a loop. {OPEN_IT_HERE}")
            sequence, master = browser.GetSequenceNode(self.node), browser.GetMasterSequenceNode()
            places = [(sequence.GetDataNodeAtValue(master.GetNthIndexValue(n), False), 0) for n in range(count)]
        else:
            places = [(self.node, k) for k in range(self._dimensions[2])]
        stored = [
            (
                self._values(node)[k],
                _with_scales(self._node_scale(node).calibration(n, count), self._scales_of(node, k)),
            )
            for n, (node, k) in enumerate(places)
        ]
        return (Image(to_gray(values), calibration) for values, calibration in stored)

    def volume(self) -> Volume:
        """In the node's own coordinates."""
        changed_at = self.node.GetImageData().GetMTime()
        if self._voxels is None or self._voxels[0] != changed_at:
            self._voxels = changed_at, to_gray_slices(self._values(self.node))
        scale = self._node_scale(self.node).voxel_scale()
        return self.scales.over_volume(Volume(self._voxels[1], self.ijk_to_ras, scale))

    def size_from_ruler(self, ends_ras: Array, length_mm: float) -> SizeMm:
        aspect = self.own_aspect
        voxel_mm = np.array(self.volume().voxel_mm if self.is_volume else (1, aspect, 0))
        steps = np.linalg.solve(self.ijk_to_ras[:3, :3], ends_ras[1] - ends_ras[0])
        length_px = float(np.linalg.norm(steps * voxel_mm / voxel_mm[0]))
        if length_px < 10:
            raise InputError("The ruler line is too short to be exact. Draw it along several centimeters.")
        return length_mm / length_px, length_mm / length_px * aspect

    def own_plane(self, world: Plane) -> Plane:
        """A plane in patient coordinates, in those of the node."""
        to_world = nodes.to_world(self.node)
        if to_world is None:
            raise InputError("A warping transform bends every plane. Harden it in the Data module first.")
        return moved_plane(world, np.linalg.inv(to_world))

    def in_world(self, cut: Cut) -> Cut:
        to_world = nodes.to_world(self.node)
        return cut if to_world is None else replace(cut, pixel_to_ras=to_world @ cut.pixel_to_ras)

    @property
    def ijk_to_ras(self) -> Array:
        return _ijk_to_ras(self.node)

    @property
    def has_pixels(self) -> bool:
        return min(self._dimensions) > 0

    @property
    def _dimensions(self) -> tuple[int, int, int]:
        return _dimensions(self.node)

    @staticmethod
    def _values(node: Node) -> Array:
        return nodes.voxels_of(node.GetImageData())

    # Below, `node` is this source's own, or an item of its sequence. Each item may come from another DICOM file.

    def _uids(self, node: Node) -> str:
        return str(node.GetAttribute(_UIDS) or self.node.GetAttribute(_UIDS) or "")

    def _identity(self, node: Node) -> str:
        """A node may be refilled, by a stream or a sequence. What is kept does not pass to another file or size."""
        width, height, _ = _dimensions(node)
        return f"{width}x{height}.{self._uids(node)[:64]}"

    def _scales_key(self, node: Node, k: int) -> str:
        is_still = self._origin_of(node).is_many_stills and not self.is_volume
        return f"scales.{self._identity(node)}" + f".{k}" * is_still

    def _scales_of(self, node: Node, k: int) -> Scales:
        stored = nodes.read_state(self.state, self._scales_key(node, k)) or (None, None)
        given, fallback = (size and tuple(size) for size in stored)
        return Scales(given, fallback)

    def _origin_of(self, node: Node) -> Origin:
        uid = self._uids(node)[:64]
        if uid not in self._origins:
            origin = self._stored_or_read_origin(node, uid)
            if origin.path is None:  # the node may yet be filled or saved
                return origin
            self._origins[uid] = origin
        return self._origins[uid]

    def _stored_or_read_origin(self, node: Node, uid: str) -> Origin:
        record = nodes.read_state(self.state, f"origin.{uid}")
        if record and ("calibrations" in record or len(self._files(node)) < 2):  # a series used to count as one file
            return Origin.from_record(record)
        if min(_dimensions(node)) < 1:
            return Origin()
        origin = read_origin(self._files(node), bool(uid), self._values(node))
        if origin.path:
            self.set_origin(origin, uid)
        return origin

    def _files(self, node: Node) -> list[Path | None]:
        if uids := self._uids(node).split():
            return [Path(name) if (name := self._dicom_file(uid)) else None for uid in uids]
        storage = (self.browser.GetSequenceNode(self.node) if self.browser else self.node).GetStorageNode()
        if not (storage and storage.GetFileName()):
            return []
        # The others are a series, or the data of a header.
        first, *listed = (
            Path(storage.GetFullNameFromNthFileName(n)) for n in range(-1, storage.GetNumberOfFileNames())
        )
        return [first] if first.name.lower().endswith(HEADER_ENDINGS) else [*dict.fromkeys((first, *listed))]

    def _node_scale(self, node: Node) -> NodeScale:
        origin, spacing, to_world = self._origin_of(node), node.GetSpacing(), nodes.to_world(self.node)
        is_whole = origin.size == _dimensions(node)[:2]
        if not is_whole and (origin.path or "").lower().endswith(HEADER_ENDINGS):
            origin = Origin()  # a header's spacing is the node's own, which resampling keeps true
        sizes, distances = (origin.loaded_sizes, origin.loaded_distances) if is_whole else (None, None)
        if origin.calibrations and None in (sizes, distances):
            # What no file accounts for counts as set only if it changes from now on.
            key = f"first spacing.{self._identity(node)}"
            if not (first := nodes.read_state(self.state, key)):
                nodes.write_state(self.state, key, first := spacing)
            sizes, distances = (
                ((first[0], first[1]),) if sizes is None else sizes,
                (first[2],) if distances is None else distances,
            )
        world_axes = None if to_world is None else (to_world @ _ijk_to_ras(node))[:3, :3]
        origin = replace(origin, loaded_sizes=sizes, loaded_distances=distances)
        return NodeScale(origin, _dimensions(node), spacing, world_axes)


def _with_scales(own: Calibration, typed: Scales) -> Calibration:
    scaled = typed.over(own)
    return replace(scaled, given=scaled.given or own.given)


def _dimensions(node: Node) -> tuple[int, int, int]:
    image = node.GetImageData()
    return image.GetDimensions() if image and image.GetPointData().GetScalars() else (0, 0, 0)


def _ijk_to_ras(node: Node) -> Array:
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return nodes.to_array(matrix)
