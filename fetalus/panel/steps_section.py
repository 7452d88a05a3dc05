"""The steps of a method that can show them."""

import slicer
from slicer.i18n import tr as _

from fetalus import InputError
from fetalus.panel import layouts
from fetalus.panel.section import Section
from fetalus.scene.steps import remove_steps, show_steps


class StepsSection(Section):
    def connect(self) -> None:
        self._steps: object = None
        self.panel.on(self.ui.stepsCheckBox.clicked, self._toggle_steps)

    def show(self) -> None:
        if self._steps is not self._current_steps():
            self.forget_image()

    def measured(self) -> None:
        measured, cut = self.workspace.measured, self.workspace.cut
        if self.ui.stepsCheckBox.checked and cut and measured and measured.finding and measured.finding.steps:
            self._steps = measured.finding.steps
            maps = show_steps(
                slicer.mrmlScene, self.workspace.task, measured.finding.steps, cut, self.panel.source.node
            )
            layouts.show_beside(self.panel.frames.view_name, maps)
            self.panel.fit_view()

    def forget_image(self) -> None:
        if self._steps is not None:
            self._steps = None
            remove_steps(slicer.mrmlScene, self.workspace.task)

    def _current_steps(self) -> object:
        measured = self.workspace.measured
        return measured and measured.finding and measured.finding.steps

    def _toggle_steps(self) -> None:
        if not self.ui.stepsCheckBox.checked:
            self.forget_image()
            layouts.use_one_view()
            self.panel.fit_view()
        elif self._current_steps():
            self.measured()
        else:
            raise InputError(_("Choose a classic method and click Measure to see its steps."))
