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

from fetalus.panel.module import PanelLogic, PanelWidget, register_sample  # noqa: E402
from fetalus.panel.self_test import PanelTest  # noqa: E402


class FetalCRLQuality(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Fetal CRL Quality")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Ultrasound")]
        parent.dependencies = ["Markups", "Plots", "Segmentations", "Sequences", "Tables"]
        parent.contributors = ["The FetalUltrasound contributors"]
        parent.helpText = _(
            "Measures the crown-rump length (CRL), audits the image against seven criteria, and dates the pregnancy. "
            "Open a scan and click Measure. The automatic calipers are experimental: check them, then click Accept. "
            "Research software, not a certified medical device."
        )
        parent.acknowledgementText = _(
            "The seven criteria and the method are by Cengiz, Hamdi and Yaqub (2022). The training images are by "
            "Cui and Dong (2022), Burgos-Artizzu et al. (2020), Sendra-Balcells et al. (2023), and van den Heuvel "
            "et al. (2018). The default charts are those of INTERGROWTH-21st."
        )
        thumbnail = HERE / "Resources/Icons/SimulatedFetus.png"
        slicer.app.connect("startupCompleted()", lambda: register_sample("SimulatedFetus", "fetus_sample", thumbnail))


class FetalCRLQualityLogic(PanelLogic):
    task = "crl"


class FetalCRLQualityWidget(PanelWidget):
    logicClass = FetalCRLQualityLogic

    def placingHint(self) -> str:
        return _("Click the skin at the crown, then at the rump.")

    def jobOptions(self, ownModel: Path | None) -> dict[str, Any]:
        return {"model": ownModel or self.parameters.network.value}


class FetalCRLQualityTest(PanelTest):
    moduleName = "FetalCRLQuality"

    def test_measureAuditAndAccept(self) -> None:
        widget, sample = self.measureSample("fetus_sample")
        workspace, ui = widget.logic.workspace, widget.ui
        automaticMm = workspace.result.crl_mm
        self.assertAlmostEqual(automaticMm, sample.true_mm, delta=0.03 * sample.true_mm)
        self.assertEqual(ui.headlineLabel.text, f"CRL {automaticMm:.1f} mm")
        self.assertEqual([ui.checklistTable.item(row, 0).text() for row in range(7)], ["✓ Pass"] * 7)

        ui.scanDateEdit.text = "2026-03-01"
        ui.scanDateEdit.editingFinished()
        self.assertIn("2026-09", ui.detailsLabel.text)
        self.assertIn("not reviewed", ui.detailsLabel.text)
        ui.acceptButton.click()
        self.assertTrue(workspace.result.reviewed)

        self.pullEnd(workspace.editors.shape.line, 2.0)
        self.assertAlmostEqual(workspace.result.crl_mm, automaticMm + 2, places=2)
        ui.checklistTable.selectRow(0)
        ui.overrideButton.click()
        self.assertIn("posture is not neutral", ui.remarksLabel.text)

    def test_headIsRefused(self) -> None:
        widget, _sample = self.measureSample("head_sample")
        self.assertIsNone(widget.logic.workspace.result.crl_mm)
        self.assertFalse(widget.ui.acceptButton.enabled)
