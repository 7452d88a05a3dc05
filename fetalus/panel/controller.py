"""Connects a panel to its workspace: which image is chosen, and measuring it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin

from fetalus.classic.hough import load_itk
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.volume import Cut
from fetalus.measuring import Job
from fetalus.panel import layouts, packages
from fetalus.panel.batch_section import BatchSection
from fetalus.panel.busy import Busy
from fetalus.panel.crl_section import CrlSection
from fetalus.panel.exam_section import ExamSection
from fetalus.panel.frames_section import FramesSection
from fetalus.panel.head_section import HeadSection
from fetalus.panel.parameters import chosen
from fetalus.panel.result_section import ResultSection
from fetalus.panel.scale_section import ScaleSection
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
        self.task = (HeadSection if self.workspace.task == "hc" else CrlSection)(self)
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
        for node in nodes.drawn_under(slicer.mrmlScene, "crl." if self.workspace.task == "hc" else "hc."):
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
        model = chosen(self.parameters.modelFile)
        if self.workspace.task == "crl":
            return Job("crl", model=model or self.parameters.network.value)
        return Job("hc", self.parameters.method.value, model)

    def prepared(self, job: Job, loads_itk: bool = True) -> Job:
        """With the packages that its method needs."""
        if job.method != "neural":
            packages.ensure(packages.CLASSIC)
            if loads_itk and not load_itk.cache_info().currsize:
                self.busy.run(
                    _("Loading ITK. This takes a while, once in a session."),
                    lambda _progress: load_itk(),
                    has_steps=False,
                )
        return job

    def measure(self, plane: Plane | None = None, is_proposal: bool = False, job: Job | None = None) -> None:
        self.workspace.required_source()
        self.workspace.job, self.workspace.view = self.prepared(job or self.job()), self.frames.view()
        result = self.workspace.measure(plane, is_proposal)
        if self.source.is_volume and (plane or self.parameters.markupsPlane):
            self.fit_view()
        if result.status == "unscaled":
            self.ui.scaleSection.collapsed = False
        self.task.measured()

    def open_file(self, path: Path | None = None, batch_pregnancy: Pregnancy | None = None) -> Any:
        name = path or qt.QFileDialog.getOpenFileName(self.widget.parent, _("Open a scan"))
        if not name:
            return None
        node = loading.add_to_scene(
            slicer.mrmlScene, self.busy.run(_("Reading"), lambda progress: loading.decode(Path(name), progress))
        )
        Source(slicer.mrmlScene, node).batch_pregnancy = batch_pregnancy
        self._choose_newest()
        return node

    def fit_view(self) -> None:
        if self.workspace.source:
            layouts.show_image(self.frames.view_name, self.workspace.source.node, self.workspace.cut)

    def show(self) -> None:
        for section in (self.result, self.scale, self.exam, self.frames, self.batch, self.task):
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
                if view := layouts.slice_node(name):
                    self.addObserver(view, "ModifiedEvent", self._view_moved)
        if before and before.node is node and not is_new:
            self.workspace.refresh()
            return
        self.scale.forget_ruler()
        self.task.forget_image()
        self.workspace.view = layouts.slice_node(self.parameters.sliceView.name)
        self.workspace.select(node)
        if (source := self.workspace.source) and source.has_pixels:
            self.ui.growthPlotButton.checked = False
            layouts.use_one_view(is_flat=not source.is_volume)
        self.fit_view()

    def _view_moved(self, view: Any, _event: str) -> None:
        source = self.workspace.source
        is_followed = source and (source.is_stack or (self.ui.liveCheckBox.checked and source.is_volume))
        if is_followed and view.GetLayoutName() == self.frames.view_name:
            self._follow_timer.start(0)

    def _follow(self) -> None:
        if self.workspace.source is None or self.workspace.source.node.GetScene() is None:
            return
        self.workspace.view = self.frames.view()
        if (
            self._is_entered
            and self.ui.liveCheckBox.checked
            and self.workspace.source.has_pixels
            and not self.busy.is_running
        ):
            self.workspace.job = self.prepared(self.job())
            self.workspace.measure(is_live=True)
        elif Controller._last_entered is self:
            self.workspace.refresh()

    def follow_soon(self) -> None:
        self._follow_timer.start(0)

    def start_by_hand(self) -> Cut:
        self.workspace.view = self.frames.view()
        return self.workspace.start_by_hand()
