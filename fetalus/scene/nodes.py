"""MRML nodes that the extension owns, and the state that is saved in them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import vtk
from vtk.util import numpy_support

from fetalus import InputError
from fetalus.arrays import Array

Node = Any
Scene = Any
SCENE_FORMAT = 2
ROLE = "FetalUltrasound.role"  # marks every node that the extension made
_PREFIX = "FetalUltrasound."


def nodes_of(scene: Scene, class_name: str) -> Iterator[Node]:
    return (scene.GetNthNodeByClass(index, class_name) for index in range(scene.GetNumberOfNodesByClass(class_name)))


def with_role(scene: Scene, class_name: str, role: str) -> list[Node]:
    return [node for node in nodes_of(scene, class_name) if node.GetAttribute(ROLE) == role]


def drawn_under(scene: Scene, role_prefix: str) -> list[Node]:
    return [
        node
        for node in nodes_of(scene, "vtkMRMLDisplayableNode")
        if (node.GetAttribute(ROLE) or "").startswith(role_prefix)
    ]


def add_node(scene: Scene, class_name: str, role: str, name: str) -> Node:
    node = scene.CreateNodeByClass(class_name)
    node.UnRegister(None)
    node.SetName(name)
    node.SetAttribute(ROLE, role)
    node.SetAttribute(_PREFIX + "format", str(SCENE_FORMAT))
    return scene.AddNode(node)


def own_node(scene: Scene, class_name: str, role: str, name: str) -> Node:
    """The scene's newest node of this role, made if the scene has none."""
    found = with_role(scene, class_name, role)
    return found[-1] if found else add_node(scene, class_name, role, name)


def read_state(node: Node, key: str) -> Any:
    if int(node.GetAttribute(_PREFIX + "format") or SCENE_FORMAT) > SCENE_FORMAT:
        raise InputError("This scene was saved by a newer version of FetalUltrasound. Please update.")
    return json.loads(node.GetAttribute(_PREFIX + key) or "null")


def write_state(node: Node, key: str, value: object) -> None:
    read_state(node, "format")  # refuses that of a newer release
    node.SetAttribute(_PREFIX + "format", str(SCENE_FORMAT))
    node.SetAttribute(_PREFIX + key, None if value is None else json.dumps(value))


def scans_in(scene: Scene) -> list[Node]:
    """The user's volumes, the newest last."""
    volumes = nodes_of(scene, "vtkMRMLScalarVolumeNode")
    return [
        v for v in volumes if not (v.IsA("vtkMRMLLabelMapVolumeNode") or v.GetHideFromEditors() or v.GetAttribute(ROLE))
    ]


def to_array(matrix: Any) -> Array:
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])


def to_matrix(values: Array) -> Any:
    matrix = vtk.vtkMatrix4x4()
    matrix.DeepCopy(values.ravel().tolist())
    return matrix


def voxels_of(image: Any) -> Array:
    """A view of an image's values, indexed [k, j, i] and, if it has several, by component."""
    values = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    return values.reshape(*image.GetDimensions()[::-1], *values.shape[1:])


def fill_image(image: Any, values: Array) -> Any:
    """From values indexed as `voxels_of` gives them."""
    image.SetDimensions(*values.shape[2::-1])
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(values.reshape(-1, *values.shape[3:]), deep=True))
    image.Modified()
    return image


def fill_volume(node: Node, values: Array, ijk_to_ras: Array) -> Node:
    node.SetIJKToRASMatrix(to_matrix(ijk_to_ras))
    node.SetAndObserveImageData(fill_image(vtk.vtkImageData(), values))
    return node


def to_world(node: Node) -> Array | None:
    """The 4x4 of all transforms above a node. None if one of them warps."""
    parent, matrix = node.GetParentTransformNode(), vtk.vtkMatrix4x4()
    if parent and not parent.IsTransformToWorldLinear():
        return None
    if parent:
        parent.GetMatrixTransformToWorld(matrix)
    return to_array(matrix)
