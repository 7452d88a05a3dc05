"""Planes of slice views and markups planes."""

import numpy as np
import vtk

from fetalus.geometry.plane import Plane
from fetalus.images.volume import Cut
from fetalus.scene import nodes
from fetalus.scene.nodes import Node


def plane_of(node: Node) -> Plane:
    """In patient coordinates, for a slice node or a markups plane. A slice's image is turned as the view shows it."""
    if node.IsA("vtkMRMLSliceNode"):
        right, up, _, origin = nodes.to_array(node.GetSliceToRAS())[:3].T
        return Plane.from_axes(origin, right, -up)
    return Plane.from_normal(node.GetCenterWorld(), node.GetNormalWorld())


def look_at(slice_node: Node, cut: Cut, volume: Node) -> None:
    """Turn a slice view to the image, upright, and zoom until it just fits."""
    width, height = cut.image.size
    corners = cut.to_ras(np.array([(-0.5, -0.5), (width - 0.5, -0.5), (-0.5, height - 0.5)]))
    if parent := volume.GetParentTransformNode():
        transform = vtk.vtkGeneralTransform()
        parent.GetTransformToWorld(transform)
        corners = np.array([transform.TransformPoint(corner) for corner in corners])
    across, down = corners[1:] - corners[0]
    plane, slice_to_ras = Plane.from_axes(corners[0] + (across + down) / 2, across, down), np.eye(4)
    slice_to_ras[:3] = np.transpose([plane.right_ras, np.negative(plane.down_ras), plane.normal_ras, plane.origin_ras])
    slice_node.GetSliceToRAS().DeepCopy(nodes.to_matrix(slice_to_ras))
    slice_node.SetXYZOrigin(0, 0, 0)
    columns, rows, _ = slice_node.GetDimensions()
    step = 1.02 * max(np.linalg.norm(across) / columns, np.linalg.norm(down) / rows)
    slice_node.SetFieldOfView(step * columns, step * rows, slice_node.GetFieldOfView()[2])
    slice_node.UpdateMatrices()
