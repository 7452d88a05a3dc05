"""The scale, its source, and the two ways to set one."""

import slicer
from slicer.i18n import tr as _

from fetalus.panel.section import Section, set_quietly
from fetalus.reports.wording import scale_text
from fetalus.scene.markups import Markup


class ScaleSection(Section):
    def connect(self) -> None:
        self.ruler = Markup(
            slicer.mrmlScene, "Line", f"{self.workspace.task}.ruler", "Ruler", (255, 120, 40), self._ruler_moved
        )
        self._has_ruler = False
        self.panel.on(self.ui.pixelSizeSpinBox.valueChanged, self._typed)
        self.panel.on(self.ui.rulerButton.clicked, self._start_ruler)
        self.panel.on(self.ui.rulerLengthSpinBox.valueChanged, self._apply_ruler)

    def show(self) -> None:
        source, result = self.workspace.source, self.workspace.result
        if source is None or not source.has_pixels:
            self.ui.scaleLabel.text = _("Open a scan: drop its file on the window, or use the DICOM module.")
            return
        calibration = source.calibration
        has_panes = calibration.panes and not calibration.is_contradictory
        if result and result.shape:
            text = scale_text(result.pixel_size_mm, result.scale_source)
        elif scale := calibration.scale():
            text = scale_text(scale.size_mm, scale.source)
        else:
            text = _("that of the DICOM pane which holds the measurement") if has_panes else "none"
        self.ui.scaleLabel.text = _("Scale: {scale}").format(
            scale=_("none. Set one under Scale.") if text == "none" else text
        )
        set_quietly(self.ui.pixelSizeSpinBox, "value", (source.scales.given_mm or (0,))[0])

    def forget_image(self) -> None:
        self._has_ruler = False
        self.ruler.hide()
        set_quietly(self.ui.rulerLengthSpinBox, "value", 0)

    def release(self) -> None:
        self.ruler.release()

    def _typed(self) -> None:
        size_mm = self.ui.pixelSizeSpinBox.value
        self.forget_image()
        self.workspace.set_scale((size_mm, size_mm * self.panel.source.own_aspect) if size_mm else None)

    def _start_ruler(self) -> None:
        self.ruler.start_placing(self.panel.source.node)
        self._has_ruler = True
        self.panel.widget.say(_("Click two marks of the depth ruler, far apart. Then give their distance."))

    def _ruler_moved(self, _ruler: Markup, has_let_go: bool) -> None:
        if has_let_go:
            self.panel.widget.guarded(self._apply_ruler, keeps_message=not self.ui.rulerLengthSpinBox.value)()

    def _apply_ruler(self) -> None:
        length_mm = self.ui.rulerLengthSpinBox.value
        if self._has_ruler and length_mm and len(self.ruler.points) == 2:
            self.workspace.set_scale(self.panel.source.size_from_ruler(self.ruler.points, length_mm))
