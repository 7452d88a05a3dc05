"""The result, on top of the panel."""

import html
from dataclasses import replace

from slicer.i18n import tr as _

from fetalus.panel.section import Section, show_text
from fetalus.reports import wording
from fetalus.result import Result


class ResultSection(Section):
    def connect(self) -> None:
        self.panel.on(self.ui.placeButton.clicked, self._place_by_hand)
        self.panel.on(self.ui.resetButton.clicked, self.workspace.reset)

    def show(self) -> None:
        result, ui = self.workspace.result, self.ui
        ui.headlineLabel.text = wording.headline(result) if result else _("No measurement yet")
        texts = _texts(result) if result else ("", "", "")
        for label, text in zip((ui.ageLabel, ui.detailsLabel, ui.remarksLabel), texts, strict=True):
            show_text(label, text)
        ui.resetButton.enabled = bool(self.workspace.correction)
        if result and result.corrected and ui.messageLabel.text == self.panel.task.placing_hint():
            self.panel.widget.say("")

    def _place_by_hand(self) -> None:
        self.workspace.marks.start_placing(self.panel.start_by_hand(), self.panel.source.node)
        self.panel.widget.say(self.panel.task.placing_hint())


def _texts(result: Result) -> tuple[str, str, str]:
    """The age or else why there is none, the table of details, and the remarks."""
    age = wording.age_text(result)
    rows = wording.size_rows(result) + wording.dating_rows(result) + wording.origin_rows(result)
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
