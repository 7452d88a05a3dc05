"""The growth chart and the scores of a loop, as Slicer plots."""

from collections.abc import Sequence

import numpy as np
from vtk.util import numpy_support

from fetalus.reports.page import growth_chart
from fetalus.result import Result
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene

_LINE_COLOR, _POINT_COLOR = (0.2, 0.38, 0.56), (0.8, 0.1, 0.1)


def plot_growth(scene: Scene, result: Result | None, task: str) -> Node | None:
    """None where the result has no place on a chart. An earlier result's point is then taken off."""
    growth, role = result and growth_chart(result), f"{task}.growth"
    if not growth:
        for chart in nodes.with_role(scene, "vtkMRMLPlotChartNode", role):
            chart.RemoveAllPlotSeriesNodeIDs()
        return None
    chart = _chart(
        scene, role, growth["title"], "Age (weeks); 5th, 50th and 95th centile", f"{growth['quantity']} (mm)"
    )
    for percent, sizes_mm in growth["lines"].items():
        series = _series(chart, f"{role}.{percent}", f"{percent}th centile", growth["weeks"], sizes_mm)
        series.SetLineStyle(series.LineStyleSolid if percent == 50 else series.LineStyleDash)
    _series(chart, f"{role}.point", "This fetus", *([value] for value in growth["point"]))
    return chart


def plot_scores(scene: Scene, scores: list[float], best: int | None, task: str) -> Node:
    chart = _chart(scene, f"{task}.scores", "Score of each frame", "Frame", "Score")
    _series(chart, f"{task}.scores.all", "Score", range(len(scores)), scores)
    if best is not None:
        _series(chart, f"{task}.scores.best", "Best frame", [best], [scores[best]])
    return chart


def _chart(scene: Scene, role: str, title: str, x_title: str, y_title: str) -> Node:
    chart = nodes.own_node(scene, "vtkMRMLPlotChartNode", role, title.split(",")[0])
    chart.SetTitle(title.replace(", ", ",\n", 1))
    chart.SetTitleFontSize(13)
    chart.SetLegendVisibility(False)
    chart.SetXAxisTitle(x_title)
    chart.SetYAxisTitle(y_title)
    chart.RemoveAllPlotSeriesNodeIDs()
    return chart


def _series(chart: Node, role: str, name: str, x: Sequence[float], y: Sequence[float]) -> Node:
    table, series = (
        nodes.own_node(chart.GetScene(), f"vtkMRML{kind}Node", role, name) for kind in ("Table", "PlotSeries")
    )
    batch = table.StartModify()
    table.SetHideFromEditors(True)
    table.RemoveAllColumns()
    # VTK complains of a series of one point, so that point is given twice.
    for title, values in (("x", x), ("y", y)):
        column = numpy_support.numpy_to_vtk(np.resize(np.array(values, dtype=float), max(2, len(x))), deep=True)
        column.SetName(title)
        table.AddColumn(column)
    table.EndModify(batch)
    is_point = len(x) == 1
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetXColumnName("x")
    series.SetYColumnName("y")
    series.SetPlotType(series.PlotTypeScatter)
    series.SetMarkerStyle(series.MarkerStyleCircle if is_point else series.MarkerStyleNone)
    series.SetLineStyle(series.LineStyleNone if is_point else series.LineStyleSolid)
    series.SetMarkerSize(12)
    series.SetColor(*(_POINT_COLOR if is_point else _LINE_COLOR))
    chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return series
