"""Exporting the case on display, measuring a folder, and reviewing its cases."""

import json
import shutil
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

import fetalus
from fetalus import InputError
from fetalus.batch import review
from fetalus.batch.discovery import find_inputs
from fetalus.batch.folder import REPORT_NAME
from fetalus.batch.journal import JournalLine
from fetalus.growth.charts import DATING_CHARTS
from fetalus.images.masks import read_structures
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measuring import Job, Scales
from fetalus.measuring.records import correction_from, job_from
from fetalus.panel.busy import Progress
from fetalus.panel.parameters import chosen
from fetalus.panel.section import Section
from fetalus.reports.case_files import Extras
from fetalus.scene.loading import remove_from_scene

_RUN_FROM_FOLDER = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from fetalus.cli.main import main; sys.exit(main())"
)


@dataclass
class _Review:
    out: Path
    paths: list[str]
    position: int = -1
    node: Any = None
    job: Job | None = None
    saved: object = None  # the result as the folder has it


class BatchSection(Section):
    def connect(self) -> None:
        self._review: _Review | None = None
        on, ui = self.panel.on, self.ui
        on(ui.exportButton.clicked, self._export)
        on(ui.reportButton.clicked, self._open_report)
        on(ui.batchButton.clicked, self._run)
        on(ui.previousButton.clicked, lambda: self._step(-1))
        on(ui.nextButton.clicked, lambda: self._step(1))
        on(ui.saveReviewButton.clicked, self._save_review)

    def show(self) -> None:
        under_review = self._under_review()
        self.ui.saveReviewButton.enabled = bool(under_review and self.workspace.measured)
        self.ui.reviewLabel.visible = bool(under_review)
        if under_review:
            number, paths = under_review.position, under_review.paths
            self.ui.reviewLabel.text = _("Case {number} of {count}: {name}").format(
                number=number + 1, count=len(paths), name=Path(paths[number]).name
            )

    def _out(self) -> Path:
        if not (out := chosen(self.panel.parameters.outputFolder)):
            raise InputError(_("Choose an output folder first."))
        return out

    def _export(self) -> None:
        measured, result, automatic, cut = (
            self.workspace.measured,
            self.workspace.result,
            self.workspace.automatic(),
            self.workspace.cut,
        )
        if not (measured and result and automatic and cut):
            raise InputError(_("Measure first."))
        source, extras = self.panel.source, Extras(self.ui.structuredReportCheckBox.checked)
        path = Path(source.origin.path) if source.origin.path and Path(source.origin.path).is_file() else None
        review.export_case(self._out(), replace(measured, result=result), automatic, path, extras, cut)
        self.panel.widget.say(_("Exported to {folder}").format(folder=self._out()))

    def _open_report(self) -> None:
        if not (report := self._out() / REPORT_NAME).is_file():
            raise InputError(_("The output folder holds no report yet."))
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(report)))

    def _run(self) -> None:
        """In the command line's own process: it uses all cores, and a crash cannot take Slicer along."""
        if not (folder := chosen(self.panel.parameters.inputFolder)):
            raise InputError(_("Choose an input folder first."))
        command = [
            shutil.which("PythonSlicer"),
            "-c",
            _RUN_FROM_FOLDER,
            str(Path(fetalus.__file__).parents[1]),
            *self._arguments(folder),
        ]
        process = slicer.util.launchConsoleProcess(command, useStartupEnvironment=False)
        statuses: Counter[str] = Counter()
        messages: list[str] = []

        def follow(progress: Progress) -> None:
            count = len(find_inputs([folder]))
            # Once its output is closed, the command stops at its next result.
            with process:
                for line in process.stdout:
                    if line.startswith("{"):
                        statuses[json.loads(line)["status"]] += 1
                    elif line.startswith(("fetalus: ", "Earlier outputs", "A worker did not start")):
                        messages.append(line.removeprefix("fetalus: ").strip())
                    progress(statuses.total() / count)

        self._review = None
        self.panel.busy.run(_("Measuring"), follow)
        counts = _("{measured} measured, {unscaled} without a scale, {refused} refused, {error} not read.").format_map(
            statuses
        )
        stopped = "" if process.returncode == 0 or statuses["error"] else _("The batch stopped early.")
        self.panel.widget.say(" ".join(filter(None, [stopped, counts, *messages])))

    def _arguments(self, folder: Path) -> list[str]:
        """The exam's dates belong to one patient, so only its charts go along."""
        job, charts = self.panel.widget.prepared(self.panel.job(), isForBatch=True), self.workspace.exam.pregnancy
        sizes = chosen(self.panel.parameters.pixelSizesFile)
        options = {
            "out": self._out(),
            "method": job.method != DEFAULT_METHOD and job.method,
            "model": job.model,
            "chart": charts.chart != DATING_CHARTS[0] and charts.chart,
            "growth-chart": charts.growth_chart,
            "pixel-sizes": sizes,
            "pixel-size": not sizes and self.ui.fallbackSizeSpinBox.value,
        }
        flags = ["--json", *(["--sr"] if self.ui.structuredReportCheckBox.checked else [])]
        return [
            self.workspace.task,
            str(folder.absolute()),
            *flags,
            *(f"--{name}={value}" for name, value in options.items() if value),
        ]

    def _under_review(self) -> _Review | None:
        source = self.workspace.source
        return self._review if self._review and source and source.node is self._review.node else None

    def _step(self, direction: int) -> None:
        if self._review is None or self._review.out != self._out():
            self._review = _Review(self._out(), review.cases_to_review(self._out(), self.workspace.task))
        current = self._review
        if self._under_review() and self.workspace.measured and self.workspace.measured.result != current.saved:
            self._save_review()  # stepping on must not lose a correction
        if not 0 <= current.position + direction < len(current.paths):
            raise InputError(_("There are no more cases in that direction."))
        current.position += direction
        entry = review.case_to_review(current.out, self.workspace.task, current.paths[current.position])
        before, current.node = current.node, None
        if before and before.GetScene():
            remove_from_scene(slicer.mrmlScene, before)
        job = job_from(entry.settings["job"])
        current.node = self.panel.open_file(entry.input, job.pregnancy)
        current.job = self._restore(entry, job)
        current.saved = self.workspace.measured and self.workspace.measured.result
        self.show()

    def _restore(self, entry: JournalLine, job: Job) -> Job:
        """Measure as the batch did, and lay any earlier review over it."""
        given, fallback = (size and tuple(size) for size in entry.settings["scales"].values())
        earlier = entry.review_in_force
        if earlier and earlier["given_mm"]:
            given = tuple(earlier["given_mm"])
        source = self.panel.source
        source.scales = Scales(given, fallback)
        if entry.result.frame and not source.is_volume:
            self.panel.frames.go_to_frame(entry.result.frame)
        self.panel.measure(entry.result.volume_plane, job=replace(job, mask=None))
        if job.mask and self.workspace.cut and (kind := self.workspace.measurement.mask):
            self.workspace.correct(labels=read_structures(job.mask, self.workspace.cut.image.size, kind.structures))
        if earlier:
            self.workspace.set_correction(correction_from(earlier["correction"]))
        return job

    def _save_review(self) -> None:
        current, measured = self._under_review(), self.workspace.measured
        if current and current.job and measured:
            path, given_mm = current.paths[current.position], self.panel.source.scales.given_mm
            review.save_review(current.out, path, measured, current.job, self.workspace.correction, given_mm)
            current.saved = measured.result
            self.panel.widget.say(_("The row of {name} is updated.").format(name=Path(path).name))
