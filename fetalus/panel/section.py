"""A part of the panel."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fetalus.panel.controller import Controller

_MARGINS_PX = 16


class Section:
    def __init__(self, panel: "Controller") -> None:
        self.panel, self.ui, self.workspace = panel, panel.ui, panel.workspace
        self.connect()

    def connect(self) -> None:
        """Wire the widgets, once."""
        raise NotImplementedError

    def show(self) -> None:
        """Bring the widgets up to date. This runs during a drag, so it must be quick."""
        raise NotImplementedError

    def measured(self) -> None:
        """After the user has clicked Measure."""

    def forget_image(self) -> None:
        """Before another image is shown."""


def set_quietly(widget: Any, name: str, value: object) -> None:
    """Show a value without it counting as the user's change."""
    if getattr(widget, name) != value:
        was_blocked = widget.blockSignals(True)
        setattr(widget, name, value)
        widget.blockSignals(was_blocked)


def show_text(label: Any, text: str) -> None:
    """Hide an empty label. Slicer's panel would squeeze a wrapped one into its neighbors, so it claims its height."""
    label.text, label.visible, label.minimumHeight = text, bool(text), 0
    label.minimumHeight = max(0, label.heightForWidth(label.parent().width - _MARGINS_PX))
