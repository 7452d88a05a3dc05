"""Loops and volumes: the best frame, the plane search, and live mode."""

from contextlib import closing
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from fetalus import InputError
from fetalus.measuring.loops import BestFrame, measure_frames
from fetalus.measuring.volumes import find_plane, why_no_plane
from fetalus.panel import layouts
from fetalus.panel.busy import Progress
from fetalus.panel.section import Section
from fetalus.reports.slicer_files import plane_nrrd
from fetalus.scene.plots import plot_scores


class FramesSection(Section):
    def connect(self) -> None:
        self.panel.on(self.ui.bestFrameButton.clicked, self._find_best_frame)
        self.panel.on(self.ui.findPlaneButton.clicked, self._find_plane)
        self.panel.on(self.ui.liveCheckBox.toggled, self.panel.follow_soon)
        self.panel.on(self.ui.savePlaneButton.clicked, self.save_plane)

    @property
    def view_name(self) -> str:
        source = self.workspace.source
        return self.panel.parameters.sliceView.name if source and source.is_volume else "Red"

    def plane_node(self) -> Any:
        """The node that gives the plane to measure in."""
        source = self.workspace.source
        return (source and source.is_volume and self.panel.parameters.markupsPlane) or layouts.slice_node(
            self.view_name
        )

    def show(self) -> None:
        source, ui = self.workspace.source, self.ui
        is_volume = bool(source and source.is_volume)
        ui.framesRow.visible = source is not None
        ui.bestFrameButton.visible = bool(source and source.frame_count > 1 and not is_volume)
        ui.findPlaneButton.visible = is_volume and self.panel.widget.findsPlanes
        ui.planeSection.visible = is_volume
        ui.savePlaneButton.enabled = self.workspace.cut is not None

    def save_plane(self, path: Path | None = None) -> None:
        name = path or qt.QFileDialog.getSaveFileName(
            self.panel.widget.parent, _("Save plane image"), "plane.nrrd", "NRRD (*.nrrd)"
        )
        if name and (cut := self.workspace.cut):
            Path(name).write_bytes(plane_nrrd(cut.image.pixels, self.panel.source.in_world(cut)))

    def _find_best_frame(self) -> None:
        source = self.panel.source
        job = self.panel.job().for_scoring()
        frames, count, best = source.frames(), source.frame_count, BestFrame(job)

        def search(progress: Progress) -> None:
            with closing(measure_frames(frames, job)) as measured_frames:
                for measured in measured_frames:
                    best.add(measured)
                    progress(len(best.scores) / count)

        self.panel.busy.run(_("Scoring frames"), search)
        result = best.choice().result
        self.ui.growthPlotButton.checked = False
        layouts.show_plot(self.view_name, plot_scores(slicer.mrmlScene, best.scores, result.frame, self.workspace.task))
        if result.frame is None:
            self.panel.fit_view()
            raise InputError(result.reason)
        self.go_to_frame(result.frame)
        self.panel.measure()
        self.workspace.note_loop(result.loop)

    def go_to_frame(self, frame: int) -> None:
        source = self.panel.source
        if source.browser and not source.is_stack:
            source.browser.SetPlaybackActive(False)
            source.browser.SetSelectedItemNumber(frame)
        layouts.show_image(self.view_name, source.node, source.frame(frame))

    def _find_plane(self) -> None:
        volume, job = self.panel.source.volume(), self.panel.job()
        plane = self.panel.busy.run(_("Searching"), lambda progress: find_plane(volume, job, progress))
        if plane is None:
            raise InputError(why_no_plane(job))
        self.panel.measure(plane, is_proposal=True)
