"""A mask's structures as a Slicer segmentation."""

from collections.abc import Sequence

import numpy as np
import slicer
import vtk

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images.masks import Structure, structure_named, structure_names
from fetalus.images.volume import Cut
from fetalus.scene import nodes
from fetalus.scene.nodes import Node

_LABELMAP = "Binary labelmap"


def write_segments(node: Node, labels: Gray, cut: Cut, structures: Sequence[Structure]) -> None:
    labelmap, segmentation = _oriented(labels, cut.pixel_to_ras), node.GetSegmentation()
    batch = node.StartModify()
    converter = slicer.vtkSegmentationConverter
    segmentation.SetConversionParameter(
        converter.GetReferenceImageGeometryParameterName(), converter.SerializeImageGeometry(labelmap)
    )
    for structure in structures:
        name = structure.name
        segment = segmentation.GetSegment(name) or slicer.vtkSegment()
        segment.SetName(name)
        segment.SetColor(*(value / 255 for value in structure.color))
        segment.SetLabelValue(structure.label)
        segment.AddRepresentation(_LABELMAP, labelmap)
        if not segmentation.GetSegment(name):
            segmentation.AddSegment(segment, name)
    node.EndModify(batch)


def read_segments(node: Node, cut: Cut, volume: Node, structures: Sequence[Structure]) -> Gray:
    """On the image's pixels. Segments are known by their names, and others are passed over."""
    segmentation = node.GetSegmentation()
    named = [
        (structure_named(segmentation.GetSegment(key).GetName(), structures), key)
        for key in segmentation.GetSegmentIDs()
    ]
    known = sorted((label, key) for label, key in named if label)
    if not known:
        raise InputError(f"Name each segment {structure_names(structures)}.")
    to_own = vtk.vtkMatrix4x4()
    parents = volume.GetParentTransformNode(), node.GetParentTransformNode()
    if not slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(*parents, to_own):
        raise InputError("Put the segmentation under the same transform as the image.")
    labels = np.zeros_like(cut.image.pixels)
    grid = _oriented(labels, nodes.to_array(to_own) @ cut.pixel_to_ras)
    for label, key in known:
        drawn, on_grid = slicer.vtkOrientedImageData(), slicer.vtkOrientedImageData()
        node.GetBinaryLabelmapRepresentation(key, drawn)
        if not drawn.IsEmpty() and slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
            drawn, grid, on_grid
        ):
            labels[nodes.voxels_of(on_grid)[0] > 0] = label
    return labels


def _oriented(labels: Gray, pixel_to_ras: Array) -> Node:
    image = nodes.fill_image(slicer.vtkOrientedImageData(), labels[None])
    image.SetImageToWorldMatrix(nodes.to_matrix(pixel_to_ras))
    return image
