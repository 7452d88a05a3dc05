"""Steps that the self-tests of both modules take. They drive the real widget, offline."""

from typing import Any

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from fetalus.panel import packages
from fetalus.panel.module import load_sample


class PanelTest(ScriptedLoadableModuleTest):
    moduleName: str

    def measureSample(self, maker: str) -> tuple[Any, Any]:
        """Load a simulated scan into an empty scene, and click Measure."""
        packages.ensure(packages.engine_requirements())
        slicer.mrmlScene.Clear()
        slicer.util.selectModule("Data")
        _node, sample = load_sample(maker)
        slicer.util.selectModule(self.moduleName)
        widget = slicer.util.getModuleWidget(self.moduleName)
        widget.ui.measureButton.click()
        self.assertEqual(widget.ui.messageLabel.text, "")
        return widget, sample

    def pullEnd(self, line: Any, distanceMm: float) -> None:
        start, end = line.points
        line.node.SetNthControlPointPosition(1, *(end + distanceMm * (end - start) / np.linalg.norm(end - start)))
