"""One module's work on one image: measure, correct, accept. The panel only shows this."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fetalus import InputError, __version__
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.scale import SizeMm
from fetalus.images.volume import Cut
from fetalus.measurements import measurement_of
from fetalus.measurements.findings import NOTHING_FOUND, Finding
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measuring import Correction, Job, Measured, records
from fetalus.measuring.files import pregnancy_with
from fetalus.measuring.stills import assess
from fetalus.measuring.volumes import PROPOSAL
from fetalus.result import LoopSummary, Result
from fetalus.scene import nodes
from fetalus.scene.editors import Editors
from fetalus.scene.exam_table import Accepted, ExamTable
from fetalus.scene.node_scale import BY_TRANSFORM
from fetalus.scene.nodes import Node, Scene
from fetalus.scene.slices import plane_of
from fetalus.scene.source import DicomFile, Source

_RESIZED = "A transform changes this image's size in the views. The measurement uses the image's own scale."


class Workspace:
    """What was found and corrected is saved in the scene under a digest of the pixels, so it stays with its frame.

    >>> workspace = Workspace(slicer.mrmlScene, task)
    >>> workspace.select(volume_node)
    >>> workspace.measure().size_mm
    """

    def __init__(self, scene: Scene, task: str, dicom_file: DicomFile = lambda _: None) -> None:
        self.scene, self.task, self._dicom_file = scene, task, dicom_file
        self.job, self.measurement = Job(task), measurement_of(task)
        self.plane_node: Node = None  # the slice node or markups plane that picks a volume's plane
        self.on_change: Callable[[], None] = lambda: None
        self.editors = Editors(scene, self.measurement, self.correct)
        self.source: Source | None = None
        self.cut: Cut | None = None
        self.measured: Measured | None = None
        self.correction = Correction()
        self._finding: Finding | None = None
        self._key, self._frame = "", 0
        self._plane: Plane | None = None
        self._loop: tuple[str, LoopSummary] | None = None

    @property
    def exam(self) -> ExamTable:
        return ExamTable.current(self.scene)

    @property
    def batch_pregnancy(self) -> Pregnancy | None:
        return self.source.batch_pregnancy if self.source else None

    @property
    def is_accepted(self) -> bool:
        """Whether the exam holds just what is on display."""
        now = self.measured.result if self.measured else None
        return now is not None and any(item.key == self._key and item.holds(now) for item in self.exam.accepted)

    @property
    def result(self) -> Result | None:
        """As the user may see it: accepting it counts as a review."""
        if self.measured is None:
            return None
        result = self.measured.result
        if self.is_accepted:
            return replace(result, reviewed=True, notes=tuple(note for note in result.notes if note != PROPOSAL))
        return result

    def select(self, volume: Node | None) -> None:
        self.source = Source(self.scene, volume, self._dicom_file) if volume else None
        self._key, self._loop = "", None
        stored = self.source and nodes.read_state(self.source.state, f"{self.task}.plane")
        self._plane = Plane(*map(tuple, stored.values())) if stored else None
        self.refresh()

    def refresh(self) -> None:
        """Follow a change of frame, pixels, scale or dates. Nothing is outlined anew."""
        self._look()
        self._show()

    def measure(self, plane: Plane | None = None, is_proposal: bool = False, is_live: bool = False) -> Result:
        """In a volume: in `plane`, in the node's own coordinates, or else in that of `plane_node`. Corrections stay."""
        cut = self._aim(plane)
        if not (is_live and self._finding):
            ((_, finder),) = self.job.finders()
            self._finding = finder.find(cut.image)
        assert self._finding is not None
        self._forget_stale_choice()
        if is_proposal:
            self._finding = replace(self._finding, notes=(*self._finding.notes, PROPOSAL))
        if not is_live:  # a stream would fill the scene
            self._store()
        self._show()
        assert self.result is not None
        return self.result

    def note_loop(self, summary: LoopSummary | None) -> None:
        """The search that chose the frame on display."""
        self._loop = (self._key, summary) if summary else None
        self._show()

    def start_by_hand(self) -> Cut:
        """The image to draw on, without running a network."""
        cut = self._aim(self._plane if self.measured else None)
        self._finding = self._finding or NOTHING_FOUND
        self._show()
        return cut

    def correct(self, **changes: Any) -> None:
        """Takes what a Correction takes."""
        if self.cut is not None:
            correction = self.measurement.checked(self.correction.changed(**changes), self.cut.image.size)
            self._finding, self.correction = self._finding or NOTHING_FOUND, correction
            self._store()
            self._show()

    def reset(self) -> None:
        self.set_correction(Correction())

    def set_correction(self, correction: Correction) -> None:
        self.correction = correction
        self.correct()

    def set_scale(self, size_mm: SizeMm | None) -> None:
        """For this image only. None goes back to the file's own."""
        source = self.required_source()
        source.scales, self._loop = replace(source.scales, given_mm=size_mm), None
        self.refresh()
        if self._finding and self._finding.method == self.job.method != DEFAULT_METHOD:
            self.measure(self._plane)  # its features are in millimeters

    def accept(self, fetus: str = "A") -> None:
        if self.measured is None or self.measured.result.status != "measured" or self.batch_pregnancy:
            raise InputError("There is no measurement of this exam to accept.")
        result = replace(self.measured.result, reviewed=True)
        origin = self.required_source().origin
        lmp = str(origin.exam.lmp) if origin.exam.lmp and origin.scan_date else None
        self.exam.accept(Accepted(fetus, self._key, result, origin.scan_date, lmp, __version__))
        self.on_change()

    def automatic(self) -> Measured | None:
        """The result without the user's corrections."""
        if self.cut is None or self._finding is None:
            return None
        return assess(self.measurement, self.cut.image, self._finding, self._pregnancy(), Correction())

    def release(self) -> None:
        """Let go of all nodes, as before the scene closes."""
        self.editors.release()
        self.source = self.cut = self.measured = self._finding = None

    def required_source(self) -> Source:
        if self.source is None or not self.source.has_pixels:
            raise InputError("Open a scan first: drop its file on the window, or use the DICOM module.")
        return self.source

    def _aim(self, plane: Plane | None) -> Cut:
        source = self.required_source()
        if source.is_volume:
            if plane is None and self.plane_node is None:
                raise InputError("A 3D volume needs a plane to measure in.")
            plane = plane or source.own_plane(plane_of(self.plane_node))
            source.volume().crossings(plane)  # refuses a plane that misses
            self._plane = plane
        self._look()
        assert self.cut is not None
        return self.cut

    def _look(self) -> None:
        source, self.cut = self.source, None
        if source and source.has_pixels and source.is_volume:
            self.cut = source.volume().cut(self._plane) if self._plane else None
        elif source and source.has_pixels:
            shown = source.own_plane(plane_of(self.plane_node)) if source.is_stack and self.plane_node else None
            self._frame, self._plane = source.frame_on_display(shown), None
            self.cut = source.frame(self._frame)
        if source and not self.batch_pregnancy:
            ExamTable.for_study(self.scene, source.origin.study_uid)
        key = f"{self.task}.{hashlib.sha256(self.cut.image.pixels.data).hexdigest()[:16]}" if self.cut else ""
        if key != self._key or not key:
            stored = nodes.read_state(source.state, key) if source and key else None
            self._key = key
            self._finding = stored and records.finding_from(stored["finding"])
            self.correction = records.correction_from(stored["correction"]) if stored else Correction()

    def _forget_stale_choice(self) -> None:
        """Another model may find other candidates."""
        if self._finding and (self.correction.choice or 1) > 1 + len(self._finding.others):
            self.correction = self.correction.changed(choice=None)

    def _store(self) -> None:
        assert self.source is not None and self._finding is not None
        stored = {
            "finding": records.finding_record(self._finding),
            "correction": records.correction_record(self.correction),
        }
        nodes.write_state(self.source.state, self._key, stored)
        if self._plane:
            nodes.write_state(self.source.state, f"{self.task}.plane", asdict(self._plane))

    def _pregnancy(self) -> Pregnancy:
        return pregnancy_with(self.batch_pregnancy or self.exam.pregnancy, self.required_source().origin.exam)

    def _show(self) -> None:
        if self.source is None or self.cut is None or self._finding is None:
            self.measured = None
            self.editors.hide()
        else:
            measured = assess(self.measurement, self.cut.image, self._finding, self._pregnancy(), self.correction)
            loop = self._loop[1] if self._loop and self._loop[0] == self._key else None
            place = {"volume_plane": self._plane} if self._plane else {"frame": self._frame, "loop": loop}
            result = replace(measured.result, file=self.source.node.GetName(), **place)
            to_world = nodes.to_world(self.source.node)
            if (
                result.size_mm
                and result.scale_source != BY_TRANSFORM
                and (to_world is None or not np.allclose(to_world[:3, :3].T @ to_world[:3, :3], np.eye(3), atol=0.01))
            ):
                result = result.noted(_RESIZED)
            self.measured = replace(measured, result=result, cut=self.cut if self._plane else None)
            self.editors.draw(self.measured, self.cut, self.source.node)
            if not self.batch_pregnancy:
                self.exam.mark_used(self.source.origin.study_uid)
        self.on_change()
