"""The controls that only FetalCRLQuality has: the checklist, and correcting the mask."""

from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from fetalus import InputError
from fetalus.crl.criteria import CRITERIA
from fetalus.panel.section import Section, show_text
from fetalus.reports.training_case import save_training_case
from fetalus.reports.wording import checklist
from fetalus.scene.crl_marks import CrlMarks
from fetalus.scene.segments import read_segments


class CrlSection(Section):
    def connect(self) -> None:
        table, on = self.ui.checklistTable, self.panel.on
        table.setRowCount(len(CRITERIA))
        table.verticalHeader().hide()
        table.verticalHeader().defaultSectionSize = table.fontMetrics().height() + 6
        table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(3, qt.QHeaderView.Stretch)
        table.setWordWrap(False)
        self._cells = [[qt.QTableWidgetItem() for _column in range(4)] for _name in CRITERIA]
        for row, cells in enumerate(self._cells):
            for column, cell in enumerate(cells):
                table.setItem(row, column, cell)
        table.setFixedHeight(table.horizontalHeader().sizeHint.height() + table.verticalHeader().length() + 4)
        on(table.itemSelectionChanged, self._selected)
        on(self.ui.overrideButton.clicked, self._override)
        on(self.ui.editMaskButton.clicked, self._edit_mask)
        on(self.ui.useSegmentationButton.clicked, self._use_segmentation)
        on(self.ui.trainingCaseButton.clicked, self.save_training_case)

    @property
    def criterion(self) -> str | None:
        rows = self.ui.checklistTable.selectionModel().selectedRows()
        return list(CRITERIA)[rows[0].row()] if rows else None

    @property
    def _marks(self) -> CrlMarks:
        assert isinstance(self.workspace.marks, CrlMarks)
        return self.workspace.marks

    def show(self) -> None:
        result, ui = self.workspace.result, self.ui
        criteria = (result and result.criteria) or {}
        ui.checklistTable.visible = bool(criteria)
        for cells, verdict, (passed, *texts) in zip(
            self._cells, criteria.values(), checklist(result) if result else [], strict=False
        ):
            mark = _("✓ Pass") if passed else _("✗ FAIL")
            for cell, text in zip(
                cells, [_("{mark} (yours)").format(mark=mark) if verdict.overridden else mark, *texts], strict=True
            ):
                cell.setText(text)
                cell.setToolTip(verdict.reason)
        selected = criteria.get(self.criterion or "")
        show_text(ui.adviceLabel, selected.reason if selected else "")
        ui.overrideButton.enabled = bool(selected)
        ui.editMaskButton.enabled = self.workspace.source is not None
        ui.trainingCaseButton.enabled = bool(criteria)

    def placing_hint(self) -> str:
        return _("Click the skin at the crown, then at the rump.")

    def measured(self) -> None:
        self._marks.show_evidence(self.criterion)

    def forget_image(self) -> None:
        self.ui.checklistTable.clearSelection()

    def save_training_case(self, folder: Path | None = None) -> None:
        name = folder or qt.QFileDialog.getExistingDirectory(self.panel.widget.parent, _("Folder of training cases"))
        if name and self.workspace.measured:
            origin = self.panel.source.origin
            path = save_training_case(
                Path(name), self.workspace.measured, origin.study_uid or self.workspace.exam.identity
            )
            self.panel.widget.say(_("Saved as {path}").format(path=path))

    def _selected(self) -> None:
        self._marks.show_evidence(self.criterion)
        self.show()

    def _override(self) -> None:
        result, name, overrides = self.workspace.result, self.criterion, dict(self.workspace.correction.overrides)
        if result and result.criteria and name:
            if overrides.pop(name, None) is None:
                overrides[name] = not result.criteria[name].passed
            self.workspace.correct(overrides=overrides)

    def _edit_mask(self) -> None:
        self.panel.start_by_hand()
        segmentation, volume = self._marks.segmentation, self.panel.source.node
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(segmentation)
        editor.setSourceVolumeNode(volume)

    def _use_segmentation(self) -> None:
        if not (node := self.ui.segmentationSelector.currentNode()):
            raise InputError(_("Choose a segmentation first."))
        self.workspace.correct(labels=read_segments(node, self.panel.start_by_hand(), self.panel.source.node))
