"""The result, on top of the panel."""

import html
from dataclasses import replace

from slicer.i18n import tr as _

from fetalus.measuring import Correction
from fetalus.panel.section import Section, set_quietly, show_text
from fetalus.reports import wording
from fetalus.result import Result


class ResultSection(Section):
    def connect(self) -> None:
        self.panel.on(self.ui.placeButton.clicked, self._place_by_hand)
        self.panel.on(self.ui.resetButton.clicked, self.workspace.reset)
        self.panel.on(self.ui.choiceComboBox.activated, self._choose)
        if self.workspace.measurement.judges_plane:
            self.panel.on(self.ui.standardPlaneCheckBox.clicked, self._set_plane)

    def show(self) -> None:
        result, ui = self.workspace.result, self.ui
        ui.headlineLabel.text = wording.headline(result) if result else _("No measurement yet")
        texts = _texts(result) if result else ("", "", "")
        for label, text in zip((ui.ageLabel, ui.detailsLabel, ui.remarksLabel), texts, strict=True):
            show_text(label, text)
        self._show_choice()
        if self.workspace.measurement.judges_plane:
            ui.standardPlaneCheckBox.enabled = bool(result and result.shape and result.status != "refused")
            set_quietly(ui.standardPlaneCheckBox, "checked", bool(result and result.plane == "standard"))
        ui.resetButton.enabled = bool(self.workspace.correction)
        if result and result.corrected and ui.messageLabel.text == self.panel.widget.placingHint():
            self.panel.widget.say("")

    def _show_choice(self) -> None:
        box, measured = self.ui.choiceComboBox, self.workspace.measured
        count = 1 + len(measured.rivals) if measured else 1
        box.visible = count > 1
        if count > 1 and box.count != count + 1:
            box.clear()
            box.addItem(_("Several were found: choose one"))
            box.addItems([_("Number {n}, from the left").format(n=n) for n in range(1, count + 1)])
        set_quietly(box, "currentIndex", (self.workspace.correction.choice or 0) if count > 1 else -1)

    def _choose(self) -> None:
        """A shape that was drawn belongs to the one that was shown, and so do the verdicts."""
        self.workspace.set_correction(Correction(choice=self.ui.choiceComboBox.currentIndex or None))

    def _set_plane(self) -> None:
        self.workspace.correct(plane="standard" if self.ui.standardPlaneCheckBox.checked else "nonstandard")

    def _place_by_hand(self) -> None:
        self.workspace.editors.shape.start_placing(self.panel.start_by_hand(), self.panel.source.node)
        self.panel.widget.say(self.panel.widget.placingHint())


def _texts(result: Result) -> tuple[str, str, str]:
    """The age or else why there is none, the table of details, and the remarks."""
    age = wording.age_text(result.dating)
    rows = wording.size_rows(result) + wording.dating_rows(result.dating) + wording.origin_rows(result)
    if result.status != "refused":
        rows.append((_("Review"), wording.review_text(result)))
    cells = "".join(
        f"<tr><td>{html.escape(label)}:&nbsp;</td><td>{html.escape(text)}</td></tr>"
        for label, text in rows
        if text != age
    )
    return (
        age or result.reason or "",
        cells and f"<table>{cells}</table>",
        " ".join(wording.remarks(replace(result, reason=None))),
    )
