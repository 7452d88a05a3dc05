import sys
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

HERE = Path(__file__).parent
# In a checkout the engine lies beside the module folders. In the packaged extension it is on the path already.
if (HERE.parent / "fetalus").is_dir() and str(HERE.parent) not in sys.path:
    sys.path.insert(0, str(HERE.parent))

from fetalus.panel import packages  # noqa: E402
from fetalus.panel.module import PanelLogic, PanelWidget, register_sample  # noqa: E402
from fetalus.panel.self_test import PanelTest  # noqa: E402


class FetalBiometry(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Fetal Biometry")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Ultrasound")]
        parent.dependencies = ["Markups", "Plots", "Segmentations", "Sequences", "Tables"]
        parent.contributors = ["The FetalUltrasound contributors"]
        parent.helpText = _(
            "Measures the fetal head circumference (HC), BPD and OFD on an ultrasound image, loop or volume, and dates "
            "the pregnancy. Open a scan and click Measure. Drag the ends of the two diameters to correct the ellipse. "
            "Research software, not a certified medical device."
        )
        parent.acknowledgementText = _(
            "The classic method and the HC18 images are by van den Heuvel, de Bruijn, de Korte and van Ginneken "
            "(2018). Further training images are by Burgos-Artizzu et al. (2020), Sendra-Balcells et al. (2023), and "
            "Cui and Dong (2022). The default charts are those of INTERGROWTH-21st."
        )
        thumbnail = HERE / "Resources/Icons/SimulatedHead.png"
        slicer.app.connect("startupCompleted()", lambda: register_sample("SimulatedHead", "head_sample", thumbnail))


class FetalBiometryLogic(PanelLogic):
    task = "hc"


class FetalBiometryWidget(PanelWidget):
    logicClass = FetalBiometryLogic
    findsPlanes = True

    def placingHint(self) -> str:
        return _("Click the outer skull at the forehead, then at the occiput. Then drag the handles.")

    def jobOptions(self, ownModel: Path | None) -> dict[str, Any]:
        return {"method": self.parameters.method.value, "model": ownModel}

    def prepared(self, job: Any, isForBatch: bool = False) -> Any:
        from fetalus.measurements.head.classic.hough import load_itk
        from fetalus.measurements.head.methods import CLASSIC_METHODS

        if job.method in CLASSIC_METHODS:
            packages.ensure(packages.CLASSIC)
            if not (isForBatch or load_itk.cache_info().currsize):
                title = _("Loading ITK. This takes a while, once in a session.")
                self.start().busy.run(title, lambda _progress: load_itk(), has_steps=False)
        return job


class FetalBiometryTest(PanelTest):
    moduleName = "FetalBiometry"

    def test_measureCorrectAndAccept(self) -> None:
        widget, sample = self.measureSample("head_sample")
        workspace, ui = widget.logic.workspace, widget.ui
        automaticMm = workspace.result.hc_mm
        self.assertAlmostEqual(automaticMm, sample.true_mm, delta=0.02 * sample.true_mm)
        self.assertEqual(ui.headlineLabel.text, f"HC {automaticMm:.1f} mm")
        self.assertAlmostEqual(workspace.editors.shape.curve.node.GetCurveLengthWorld(), automaticMm, delta=0.2)

        self.assertEqual(ui.checklistTable.rowCount, 6)
        ui.checklistTable.selectRow(1)
        self.assertTrue(workspace.editors.evidence.markups[0].node.GetDisplayVisibility())

        ofdMm = workspace.result.ofd_mm
        self.pullEnd(workspace.editors.shape.long_axis, 5.0)
        self.assertAlmostEqual(workspace.result.ofd_mm, ofdMm + 5, places=2)
        self.assertIn("Corrected", ui.detailsLabel.text)
        ui.resetButton.click()
        self.assertAlmostEqual(workspace.result.hc_mm, automaticMm)

        ui.acceptButton.click()
        self.assertEqual(workspace.exam.table.GetCellText(0, 2), f"{automaticMm:.1f}")

    def test_abdomenIsRefused(self) -> None:
        widget, _sample = self.measureSample("abdomen_sample")
        self.assertIsNone(widget.logic.workspace.result.hc_mm)
        self.assertFalse(widget.ui.acceptButton.enabled)
