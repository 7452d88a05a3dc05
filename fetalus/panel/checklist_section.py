"""The criteria, each with its evidence and the user's last word."""

import qt
from slicer.i18n import tr as _

from fetalus.panel.section import Section, show_text
from fetalus.reports.wording import checklist


class ChecklistSection(Section):
    def connect(self) -> None:
        table, on = self.ui.checklistTable, self.panel.on
        self._names = [criterion.name for criterion in self.workspace.measurement.criteria]
        table.setRowCount(len(self._names))
        table.verticalHeader().hide()
        table.verticalHeader().defaultSectionSize = table.fontMetrics().height() + 6
        table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(3, qt.QHeaderView.Stretch)
        table.setWordWrap(False)
        self._cells = [[qt.QTableWidgetItem() for _column in range(4)] for _name in self._names]
        for row, cells in enumerate(self._cells):
            for column, cell in enumerate(cells):
                table.setItem(row, column, cell)
        table.setFixedHeight(table.horizontalHeader().sizeHint.height() + table.verticalHeader().length() + 4)
        on(table.itemSelectionChanged, self._selected)
        on(self.ui.overrideButton.clicked, self._override)

    @property
    def criterion(self) -> str | None:
        rows = self.ui.checklistTable.selectionModel().selectedRows()
        return self._names[rows[0].row()] if rows else None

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

    def measured(self) -> None:
        self.workspace.editors.show_evidence(self.criterion)

    def forget_image(self) -> None:
        self.ui.checklistTable.clearSelection()

    def _selected(self) -> None:
        self.workspace.editors.show_evidence(self.criterion)
        self.show()

    def _override(self) -> None:
        result, name, overrides = self.workspace.result, self.criterion, dict(self.workspace.correction.overrides)
        if result and result.criteria and name:
            if overrides.pop(name, None) is None:
                overrides[name] = not result.criteria[name].passed
            self.workspace.correct(overrides=overrides)
