"""Connects a panel to its workspace: which image is chosen, and measuring it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin

from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.input import Input
from fetalus.images.volume import Cut
from fetalus.measurements import REGISTRY
from fetalus.measuring import Job
from fetalus.measuring.files import pregnancy_with
from fetalus.panel import layouts
from fetalus.panel.batch_section import BatchSection
from fetalus.panel.busy import Busy
from fetalus.panel.checklist_section import ChecklistSection
from fetalus.panel.exam_section import ExamSection
from fetalus.panel.frames_section import FramesSection
from fetalus.panel.mask_section import MaskSection
from fetalus.panel.parameters import chosen
from fetalus.panel.result_section import ResultSection
from fetalus.panel.scale_section import ScaleSection
from fetalus.panel.steps_section import StepsSection
from fetalus.scene import loading, nodes
from fetalus.scene.source import Source

if TYPE_CHECKING:
    from fetalus.panel.module import PanelWidget


class Controller(VTKObservationMixin):
    _last_entered: "Controller | None" = None  # the other module lies dormant, so that it cannot switch the exam

    def __init__(self, widget: "PanelWidget") -> None:
        super().__init__()
        self.widget, self.ui, self.workspace = widget, widget.ui, widget.logic.workspace
        self.busy = Busy(self.ui)
        self._is_entered = False
        # Changes that come faster than they are handled collapse into one, so late frames are dropped.
        self._follow_timer = self.timer(self._follow)
        self._choose_timer = self.timer(self._choose_newest)
        self.result, self.scale, self.exam = ResultSection(self), ScaleSection(self), ExamSection(self)
        self.frames, self.batch = FramesSection(self), BatchSection(self)
        self.sections = [self.result, self.scale, self.exam, self.frames, self.batch, ChecklistSection(self)]
        measurement = self.workspace.measurement
        self.sections += [MaskSection(self)] if measurement.mask else []
        self.sections += [StepsSection(self)] if len(measurement.methods) > 1 else []
        self.workspace.on_change = self.show
        self.on(self.ui.imageSelector.currentNodeChanged, self._select)

    @property
    def parameters(self) -> Any:
        return self.widget.parameters

    @property
    def source(self) -> Source:
        return self.workspace.required_source()

    def on(self, signal: Any, action: Callable[[], object]) -> None:
        signal.connect(self.widget.guarded(action))

    def timer(self, action: Callable[[], object]) -> Any:
        timer = qt.QTimer(self.widget.parent)
        timer.setSingleShot(True)
        timer.timeout.connect(self.widget.guarded(action, keeps_message=True))
        return timer

    def enter(self) -> None:
        self._is_entered, Controller._last_entered = True, self
        for task in set(REGISTRY) - {self.workspace.task}:
            for node in nodes.drawn_under(slicer.mrmlScene, f"{task}."):
                node.SetDisplayVisibility(False)
        if not self._choose_newest():
            self._select()

    def leave(self, closing: bool) -> None:
        """The markups stay live while another module, such as Segment Editor, is open."""
        self._is_entered = False
        if closing:
            self.busy.cancel()
            self.removeObservers()
            self.scale.release()
            self.workspace.release()

    def job(self) -> Job:
        return Job(self.workspace.task, **self.widget.jobOptions(chosen(self.parameters.modelFile)))

    def measure(self, plane: Plane | None = None, is_proposal: bool = False, job: Job | None = None) -> None:
        self.workspace.required_source()
        self.workspace.job, self.workspace.plane_node = (
            self.widget.prepared(job or self.job()),
            self.frames.plane_node(),
        )
        result = self.workspace.measure(plane, is_proposal)
        if self.source.is_volume and (plane or self.parameters.markupsPlane):
            self.fit_view()
        if result.status == "unscaled":
            self.ui.scaleSection.collapsed = False
        for section in self.sections:
            section.measured()

    def open_file(self, source: Input | Path | None = None, batch_dates: Pregnancy | None = None) -> Any:
        """A case of a batch keeps the dates that the batch used: the user's, and else its file's own."""
        given = source or qt.QFileDialog.getOpenFileName(self.widget.parent, _("Open a scan"))
        if not given:
            return None
        wanted = given if isinstance(given, Input) else Path(given)
        decoded = self.busy.run(_("Reading"), lambda progress: loading.decode(wanted, progress))
        node = loading.add_to_scene(slicer.mrmlScene, decoded)
        Source(slicer.mrmlScene, node).batch_pregnancy = batch_dates and pregnancy_with(
            batch_dates, decoded.origin.exam
        )
        self._choose_newest()
        return node

    def fit_view(self) -> None:
        if self.workspace.source:
            layouts.show_image(self.frames.view_name, self.workspace.source.node, self.workspace.cut)

    def show(self) -> None:
        for section in self.sections:
            section.show()

    def _choose_newest(self) -> bool:
        scans = nodes.scans_in(slicer.mrmlScene)
        if not (self._is_entered and scans) or scans[-1] is self.parameters.newestVolume or self.busy.is_running:
            return False
        if scans[-1].GetImageData() is None:  # still being loaded
            self._choose_timer.start(300)
            return False
        self.parameters.newestVolume = scans[-1]
        self.parameters.inputVolume = scans[-1]
        self._select(is_new=True)
        return True

    def _select(self, is_new: bool = False) -> None:
        if not self._is_entered or slicer.mrmlScene.IsBatchProcessing():
            return
        node, before = self.ui.imageSelector.currentNode(), self.workspace.source
        self.removeObservers()
        self.addObserver(slicer.mrmlScene, slicer.mrmlScene.NodeAddedEvent, lambda *_args: self._choose_timer.start(50))
        if node:
            for event in (node.ImageDataModifiedEvent, node.TransformModifiedEvent, "ModifiedEvent"):
                self.addObserver(node, event, lambda *_args: self._follow_timer.start(0))
            for name in ("Red", "Green", "Yellow"):
                if slice_node := layouts.slice_node(name):
                    self.addObserver(slice_node, "ModifiedEvent", self._slice_moved)
        if before and before.node is node and not is_new:
            self.workspace.refresh()
            return
        for section in self.sections:
            section.forget_image()
        self.workspace.plane_node = layouts.slice_node(self.parameters.sliceView.name)
        self.workspace.select(node)
        if (source := self.workspace.source) and source.has_pixels:
            self.ui.growthPlotButton.checked = False
            layouts.use_one_view(is_flat=not source.is_volume)
        self.fit_view()

    def _slice_moved(self, slice_node: Any, _event: str) -> None:
        source = self.workspace.source
        is_followed = source and (source.is_stack or (self.ui.liveCheckBox.checked and source.is_volume))
        if is_followed and slice_node.GetLayoutName() == self.frames.view_name:
            self._follow_timer.start(0)

    def _follow(self) -> None:
        if self.workspace.source is None or self.workspace.source.node.GetScene() is None:
            return
        self.workspace.plane_node = self.frames.plane_node()
        if (
            self._is_entered
            and self.ui.liveCheckBox.checked
            and self.workspace.source.has_pixels
            and not self.busy.is_running
        ):
            self.workspace.job = self.widget.prepared(self.job())
            self.workspace.measure(is_live=True)
        elif Controller._last_entered is self:
            self.workspace.refresh()

    def follow_soon(self) -> None:
        self._follow_timer.start(0)

    def start_by_hand(self) -> Cut:
        self.workspace.plane_node = self.frames.plane_node()
        return self.workspace.start_by_hand()
