"""Dates, charts, and the table of accepted measurements."""

from dataclasses import replace
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from fetalus import InputError
from fetalus.growth.charts import CHART_TITLES, DATING_CHARTS, GROWTH_CHARTS
from fetalus.growth.dates import parse_date
from fetalus.panel import layouts
from fetalus.panel.section import Section, set_quietly
from fetalus.scene.exam_table import ExamTable
from fetalus.scene.plots import plot_growth


class ExamSection(Section):
    def connect(self) -> None:
        ui, on = self.ui, self.panel.on
        self._dates = {"scan_date": ui.scanDateEdit, "lmp": ui.lmpEdit, "established_due_date": ui.dueDateEdit}
        self._charts = {
            "chart": (ui.chartComboBox, DATING_CHARTS),
            "growth_chart": (ui.growthChartComboBox, GROWTH_CHARTS),
        }
        self._shown: object = None
        for edit in self._dates.values():
            on(edit.editingFinished, self._apply)
        for box, names in self._charts.values():
            box.addItems([CHART_TITLES[name] for name in names])
            on(box.activated, self._apply)
        ui.examTableView.verticalHeader().hide()
        self._plot_timer = self.panel.timer(self._update_plot)
        on(ui.acceptButton.clicked, self._accept)
        on(ui.copyButton.clicked, self._copy)
        on(ui.removeButton.clicked, self._remove)
        on(ui.newExamButton.clicked, self._start_anew)
        on(ui.growthPlotButton.clicked, self._toggle_plot)

    def show(self) -> None:
        workspace, ui = self.workspace, self.ui
        exam, result, is_batch_case = workspace.exam, workspace.result, workspace.batch_pregnancy is not None
        pregnancy = workspace.batch_pregnancy or exam.pregnancy
        if self._shown != (exam.table, pregnancy):
            self._shown = exam.table, pregnancy
            ui.examTableView.setMRMLTableNode(exam.table)
            for name, edit in self._dates.items():
                set_quietly(edit, "text", str(getattr(pregnancy, name) or ""))
            for name, (box, names) in self._charts.items():
                set_quietly(box, "currentIndex", names.index(getattr(pregnancy, name)))
        for widget in (*self._dates.values(), ui.chartComboBox, ui.growthChartComboBox):
            widget.enabled = not is_batch_case
        file_date = workspace.source and workspace.source.scan_date
        ui.scanDateEdit.placeholderText = (
            _("{date} (from DICOM)").format(date=file_date) if file_date else _("YYYY-MM-DD")
        )
        is_accepted = workspace.is_accepted
        ui.acceptButton.enabled = bool(result and result.status == "measured") and not is_batch_case
        ui.acceptButton.text = _("Accepted") if is_accepted else _("Accept")
        if ui.growthPlotButton.checked:
            self._plot_timer.start(100)

    def _apply(self) -> None:
        """A date that cannot be read counts as none, so that no earlier one lives on behind it."""
        known: dict[str, Any] = {name: names[box.currentIndex] for name, (box, names) in self._charts.items()}
        problem = None
        for name, edit in self._dates.items():
            try:
                known[name] = parse_date(edit.text) if edit.text.strip() else None
            except InputError as error:
                known[name], problem = None, error
        exam = self.workspace.exam
        exam.pregnancy = replace(exam.pregnancy, **known)
        # What was typed wrongly stays, to be mended.
        self._shown = (exam.table, exam.pregnancy) if problem else None
        self.workspace.refresh()
        if problem:
            raise problem

    def _accept(self) -> None:
        self.workspace.accept(self.panel.parameters.fetus.name)
        self.ui.examSection.collapsed = False
        self.ui.examTableView.resizeColumnsToContents()

    def _copy(self) -> None:
        if not self.workspace.exam.accepted:
            raise InputError(_("The exam is empty. Accept a measurement first."))
        qt.QApplication.clipboard().setText(self.workspace.exam.as_text())
        self.panel.widget.say(_("The exam is on the clipboard."))

    def _remove(self) -> None:
        exam = self.workspace.exam
        exam.remove(
            {exam.rows()[index.row()].key for index in self.ui.examTableView.selectionModel().selectedIndexes()}
        )
        self.workspace.refresh()

    def _start_anew(self) -> None:
        ExamTable.start(slicer.mrmlScene)
        self.workspace.refresh()

    def _toggle_plot(self) -> None:
        if not self.ui.growthPlotButton.checked:
            layouts.use_one_view()
        elif chart := plot_growth(slicer.mrmlScene, self.workspace.result, self.workspace.task):
            layouts.show_plot(self.panel.frames.view_name, chart)
        else:
            self.ui.growthPlotButton.checked = False
            raise InputError(
                _("The growth chart needs a measurement that can be dated, at an age that the chart covers.")
            )
        self.panel.fit_view()

    def _update_plot(self) -> None:
        plot_growth(slicer.mrmlScene, self.workspace.result, self.workspace.task)
