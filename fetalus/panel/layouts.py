"""What the views show."""

from typing import Any

import slicer

from fetalus.images.volume import Cut
from fetalus.scene.slices import look_at

_WITH_PLOT, _WITH_STEPS = 7741, 7742


def _view(kind: str, name: str, label: str, size: int = 600) -> str:
    return (
        f'<item splitSize="{size}"><view class="vtkMRML{kind}Node" singletontag="{name}">'
        f'<property name="viewlabel" action="default">{label}</property></view></item>'
    )


def slice_node(name: str) -> Any:
    return slicer.mrmlScene.GetNodeByID(f"vtkMRMLSliceNode{name}")


def show_image(view_name: str, volume: Any, cut: Cut | None) -> None:
    """With a cut, the view is turned to it and fitted."""
    manager = slicer.app.layoutManager()
    widget = manager and manager.sliceWidget(view_name)
    if not widget:
        return
    widget.mrmlSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
    if cut:
        slicer.app.processEvents()  # the view must have its new size
        look_at(widget.mrmlSliceNode(), cut, volume)


def use_one_view(is_flat: bool = False) -> None:
    """Close our plots and steps. For a flat image, a mere line in the other views, close Slicer's usual ones too."""
    manager, layouts = slicer.app.layoutManager(), slicer.vtkMRMLLayoutNode
    usual = (layouts.SlicerLayoutInitialView, layouts.SlicerLayoutConventionalView, layouts.SlicerLayoutFourUpView)
    if manager and manager.layout in (_WITH_PLOT, _WITH_STEPS, *(usual if is_flat else ())):
        manager.setLayout(layouts.SlicerLayoutOneUpRedSliceView)


def show_plot(view_name: str, chart: Any) -> None:
    if _put_below(view_name, _WITH_PLOT, _view("PlotView", "PlotView1", "P", 400)):
        slicer.mrmlScene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode").SetPlotChartNodeID(chart.GetID())


def show_beside(view_name: str, others: dict[str, tuple[Any, Cut]]) -> None:
    """The image, with further volumes in views of their own below it."""
    views = "".join(_view("Slice", name, name) for name in others)
    if _put_below(view_name, _WITH_STEPS, f'<item splitSize="400"><layout type="horizontal">{views}</layout></item>'):
        for name, (volume, cut) in others.items():
            show_image(name, volume, cut)


def _put_below(view_name: str, number: int, item: str) -> bool:
    manager = slicer.app.layoutManager()
    if manager:
        layouts = manager.layoutLogic().GetLayoutNode()
        describe = layouts.SetLayoutDescription if layouts.IsLayoutDescription(number) else layouts.AddLayoutDescription
        image = _view("Slice", view_name, view_name[0])
        describe(number, f'<layout type="vertical" split="true">{image}{item}</layout>')
        manager.setLayout(number)
    return bool(manager)
