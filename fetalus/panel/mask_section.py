"""Correcting a mask, and saving it to train on."""

from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from fetalus import InputError
from fetalus.panel.section import Section
from fetalus.reports.training_case import save_training_case
from fetalus.scene.mask_editor import MaskEditor
from fetalus.scene.segments import read_segments


class MaskSection(Section):
    def connect(self) -> None:
        self.panel.on(self.ui.editMaskButton.clicked, self._edit_mask)
        self.panel.on(self.ui.useSegmentationButton.clicked, self._use_segmentation)
        self.panel.on(self.ui.trainingCaseButton.clicked, self.save_training_case)

    def show(self) -> None:
        self.ui.editMaskButton.enabled = self.workspace.source is not None
        self.ui.trainingCaseButton.enabled = bool(self.workspace.result and self.workspace.result.criteria)

    @property
    def _editor(self) -> MaskEditor:
        assert self.workspace.editors.mask is not None
        return self.workspace.editors.mask

    def save_training_case(self, folder: Path | None = None) -> None:
        name = folder or qt.QFileDialog.getExistingDirectory(self.panel.widget.parent, _("Folder of training cases"))
        if name and self.workspace.measured:
            origin = self.panel.source.origin
            path = save_training_case(
                Path(name), self.workspace.measured, origin.study_uid or self.workspace.exam.identity
            )
            self.panel.widget.say(_("Saved as {path}").format(path=path))

    def _edit_mask(self) -> None:
        self.panel.start_by_hand()
        segmentation, volume = self._editor.segmentation, self.panel.source.node
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(segmentation)
        editor.setSourceVolumeNode(volume)

    def _use_segmentation(self) -> None:
        if not (node := self.ui.segmentationSelector.currentNode()):
            raise InputError(_("Choose a segmentation first."))
        kind = self._editor.kind
        labels = read_segments(node, self.panel.start_by_hand(), self.panel.source.node, kind.structures)
        self.workspace.correct(**{kind.key: labels})
