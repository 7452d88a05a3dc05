"""A volume node as the engine sees it: a still, a loop or a 3D volume, with the scale that can be trusted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import vtk

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.files import PICTURE_ENDINGS, is_dicom, open_file
from fetalus.images.scale import Calibration, Region, Scale, SizeMm
from fetalus.images.scan import Image, Scan, to_gray, to_gray_slices
from fetalus.images.volume import Cut, Volume
from fetalus.images.voxel_scale import VoxelScale
from fetalus.measuring import Scales
from fetalus.measuring.records import pregnancy_from, pregnancy_record
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene

DicomFile = Callable[[str], str | None]  # the file of a SOP instance UID
_SPACING_SOURCE = "header spacing"


@dataclass(frozen=True)
class Origin:
    """What the file behind a node says. It is kept in the scene, which may be opened where the file is not."""

    path: str | None = None
    size: tuple[int, int] | None = None
    calibration: Calibration | None = None  # None: the node's own spacing stands
    scan_date: str | None = None
    study_uid: str | None = None

    @classmethod
    def of_scan(cls, path: Path, scan: Scan) -> "Origin":
        return cls(
            str(path),
            scan.size,
            scan.calibration,
            str(scan.exam.scan_date) if scan.exam.scan_date else None,
            scan.exam.study_uid,
        )

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Origin":
        calibration = stored = record["calibration"]
        if stored:
            regions = (
                Region(
                    tuple(r["box_px"]), r["kind"], r["pixel_size_mm"] and tuple(r["pixel_size_mm"]), r["fits_picture"]
                )
                for r in stored["regions"]
            )
            spacings = tuple(
                Scale(tuple(s["size_mm"]), s["source"]) for s in stored.get("spacings", [stored.get("header")]) if s
            )
            calibration = Calibration(regions=tuple(regions), spacings=spacings, stated_aspect=stored["stated_aspect"])
        return cls(**{**record, "size": record["size"] and tuple(record["size"]), "calibration": calibration})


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

    @property
    def origin(self) -> Origin:
        # The frames of a sequence may come from different DICOM files.
        key = "origin." + self._uid
        if record := nodes.read_state(self.state, key):
            return Origin.from_record(record)
        origin = self._read_origin()
        if origin.path:
            self.set_origin(origin, key)
        return origin

    def set_origin(self, origin: Origin, key: str = "origin.") -> None:
        nodes.write_state(self.state, key, asdict(origin))

    @property
    def scan_date(self) -> date | None:
        return date.fromisoformat(day) if (day := self.origin.scan_date) else None

    @property
    def scales(self) -> Scales:
        given, fallback = (
            size and tuple(size) for size in nodes.read_state(self.state, self._scales_key) or (None, None)
        )
        return Scales(given, fallback)

    @scales.setter
    def scales(self, scales: Scales) -> None:
        nodes.write_state(self.state, self._scales_key, [scales.given_mm, scales.fallback_mm])

    @property
    def batch_pregnancy(self) -> Pregnancy | None:
        """Set for a case that was opened from a batch, which is not the exam's patient."""
        return pregnancy_from(record) if (record := nodes.read_state(self.state, "batch")) else None

    @batch_pregnancy.setter
    def batch_pregnancy(self, pregnancy: Pregnancy | None) -> None:
        nodes.write_state(self.state, "batch", pregnancy and pregnancy_record(pregnancy))

    @property
    def calibration(self) -> Calibration:
        origin, (x_mm, y_mm, _) = self.origin, self.node.GetSpacing()
        if self.is_volume:
            return self.volume().calibration
        if origin.calibration is None:
            return self.scales.over(Calibration.of_spacings([((x_mm, y_mm), _SPACING_SOURCE)]))
        # A cropped or resampled copy keeps the file's identity, but not its geometry.
        return self.scales.over(origin.calibration if origin.size == self._dimensions[:2] else Calibration())

    @property
    def own_aspect(self) -> float:
        """A pixel's height over its width, by the file."""
        return replace(self.calibration, given=None).pixel_aspect

    @property
    def is_volume(self) -> bool:
        """Slicer also loads a loop as a stack of slices. Only its file tells the two apart."""
        return self._dimensions[2] > 1 and self.origin.calibration is None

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

    def frame_on_display(self, view: Plane | None) -> int:
        """`view` is the slice view's plane, which picks the frame of a stack."""
        if self._dimensions[2] > 1:
            k = (np.linalg.inv(self.ijk_to_ras) @ (*view.origin_ras, 1))[2] if view else 0
            return int(np.clip(round(k), 0, self._dimensions[2] - 1))
        return max(0, browser.GetSelectedItemNumber()) if (browser := self.browser) else 0

    def frame(self, number: int) -> Cut:
        """Of a sequence, only the frame on display can be had."""
        pixel_to_ras, k = self.ijk_to_ras, number if self._dimensions[2] > 1 else 0
        pixel_to_ras[:, 3] = pixel_to_ras @ (0, 0, k, 1)
        return Cut(Image(to_gray(self._values(self.node)[k]).copy(), self.calibration), pixel_to_ras)

    def frames(self) -> Iterator[Image]:
        """All frames. The iterator touches no MRML, so another thread may read it."""
        if (browser := self.browser) and self._dimensions[2] == 1:
            sequence, master = browser.GetSequenceNode(self.node), browser.GetMasterSequenceNode()
            items = (
                sequence.GetDataNodeAtValue(master.GetNthIndexValue(n), False)
                for n in range(browser.GetNumberOfItems())
            )
            stored = [self._values(item)[0] for item in items]
        else:
            stored = list(self._values(self.node))
        calibration = self.calibration
        return (Image(to_gray(values), calibration) for values in stored)

    def volume(self) -> Volume:
        """In the node's own coordinates."""
        changed_at = self.node.GetImageData().GetMTime()
        if self._voxels is None or self._voxels[0] != changed_at:
            values = self._values(self.node)
            self._voxels = (
                changed_at,
                to_gray_slices(values),
            )
        x_mm, y_mm, z_mm = self.node.GetSpacing()
        in_plane = Calibration.of_spacings([((x_mm, y_mm), _SPACING_SOURCE)], z_mm)
        return self.scales.over_volume(
            Volume(self._voxels[1], self.ijk_to_ras, VoxelScale.of_slices(in_plane, [z_mm], (x_mm, y_mm, z_mm)))
        )

    def size_from_ruler(self, ends_ras: Array, length_mm: float) -> SizeMm:
        spacing, aspect = np.array(self.node.GetSpacing()), self.own_aspect
        steps = np.linalg.solve(self.ijk_to_ras[:3, :3], ends_ras[1] - ends_ras[0])
        length_px = float(np.linalg.norm(steps * (spacing / spacing[0] if self.is_volume else (1, aspect, 0))))
        if length_px < 10:
            raise InputError("The ruler line is too short to be exact. Draw it along several centimeters.")
        return length_mm / length_px, length_mm / length_px * aspect

    def own_plane(self, world: Plane) -> Plane:
        """A plane in patient coordinates, in those of the node."""
        to_world = nodes.to_world(self.node)
        if to_world is None:
            raise InputError("A warping transform bends every plane. Harden it in the Data module first.")
        to_own = np.linalg.inv(to_world)[:3]
        return Plane.from_axes(
            to_own @ (*world.origin_ras, 1), to_own @ (*world.right_ras, 0), to_own @ (*world.down_ras, 0)
        )

    def in_world(self, cut: Cut) -> Cut:
        to_world = nodes.to_world(self.node)
        return cut if to_world is None else replace(cut, pixel_to_ras=to_world @ cut.pixel_to_ras)

    @property
    def ijk_to_ras(self) -> Array:
        matrix = vtk.vtkMatrix4x4()
        self.node.GetIJKToRASMatrix(matrix)
        return nodes.to_array(matrix)

    @property
    def has_pixels(self) -> bool:
        return min(self._dimensions) > 0

    @property
    def _scales_key(self) -> str:
        """A node may be refilled, by a stream or a sequence. A typed scale does not pass to another file or size."""
        return f"scales.{self._dimensions[0]}x{self._dimensions[1]}.{self._uid}"

    @property
    def _uid(self) -> str:
        return (self.node.GetAttribute("DICOM.instanceUIDs") or "")[:64]

    @property
    def _dimensions(self) -> tuple[int, int, int]:
        image = self.node.GetImageData()
        return image.GetDimensions() if image and image.GetPointData().GetScalars() else (0, 0, 0)

    @staticmethod
    def _values(node: Node) -> Array:
        return nodes.voxels_of(node.GetImageData())

    def _read_origin(self) -> Origin:
        uids = (self.node.GetAttribute("DICOM.instanceUIDs") or "").split()
        stored = self.browser.GetSequenceNode(self.node) if self.browser else self.node
        storage = stored.GetStorageNode()
        name = self._dicom_file(uids[0]) if uids else storage and storage.GetFileName()
        if len(uids) > 1:  # a series of slices
            return Origin()
        path, size = Path(name or ""), self._dimensions[:2]
        with suppress(OSError, InputError):
            if name and is_dicom(path) and isinstance(scan := open_file(path), Scan):
                return Origin.of_scan(path, scan)
        # Slicer gives pictures their dpi as spacing, and DICOM whatever its reader guessed.
        has_no_scale = uids or path.name.lower().endswith((*PICTURE_ENDINGS, ".dcm"))
        return Origin(None if uids else name or None, size, Calibration() if has_no_scale else None)
