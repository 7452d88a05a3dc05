"""Reads a mask of named structures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array, Color, Gray
from fetalus.images.files import HEADER_ENDINGS, naming, plain_errors, read_labels


@dataclass(frozen=True)
class Structure:
    label: int
    name: str
    color: Color
    holds: tuple[int, ...] = ()  # the labels of those that lie inside it

    def within(self, labels: Gray) -> Array:
        mask: Array = labels == self.label
        for label in self.holds:
            mask |= labels == label
        return mask


def read_structures(path: Path, size: tuple[int, int], structures: Sequence[Structure]) -> Gray:
    """Labels for an image of (width, height), from a picture, a label volume or a Slicer segmentation."""
    values = _segmentation(path, size, structures) if path.name.lower().endswith(HEADER_ENDINGS) else None
    values = read_labels(path) if values is None else values
    with naming(path):
        return checked_labels(values, size, structures)


def checked_labels(values: Array, size: tuple[int, int], structures: Sequence[Structure]) -> Gray:
    if values.shape != size[::-1] or values.dtype.kind not in "buif":
        has = " x ".join(map(str, values.shape[::-1])) or "no"
        raise InputError(f"The mask has {has} pixels, but the image {size[0]} x {size[1]}.")
    is_strange = ~np.isin(values, [0, *(structure.label for structure in structures)])
    if is_strange.any():
        meanings = ", ".join(f"{structure.label} {structure.name}" for structure in structures)
        raise InputError(f"The mask holds the value {values[is_strange].max():g}. Use {meanings}, and 0 elsewhere.")
    return np.ascontiguousarray(values, dtype=np.uint8)


def structure_named(name: str, structures: Sequence[Structure]) -> int | None:
    words = re.findall(r"[a-z]+", name.lower())
    return next((structure.label for structure in reversed(structures) if structure.name in words), None)


def structure_names(structures: Sequence[Structure]) -> str:
    *others, last = (structure.name for structure in structures)
    return f"{', '.join(others)} or {last}" if others else last


def _segmentation(path: Path, size: tuple[int, int], structures: Sequence[Structure]) -> Array | None:
    """Slicer numbers segments in the order of their making, may keep them in layers, and may crop the file."""
    from fetalus.images.headers import read_label_volume

    with naming(path), plain_errors():
        layers, tags = read_label_volume(path)
        names = {key.removesuffix("_Name"): name for key, name in tags.items() if re.fullmatch(r"Segment\d+_Name", key)}
        if not names:
            return None
        if unknown := [name for name in names.values() if structure_named(name, structures) is None]:
            raise InputError(f"Name each segment {structure_names(structures)}. One is named {unknown[0]!r}.")
        x, y, _ = map(int, tags.get("Segmentation_ReferenceImageExtentOffset", "0 0 0").split())
        slices, height, width, _ = layers.shape
        if slices > 1 or min(x, y) < 0 or x + width > size[0] or y + height > size[1]:
            raise InputError("The segmentation was not drawn on this image.")
        labels = np.zeros(size[::-1], np.uint8)
        for label, segment in sorted((structure_named(name, structures), segment) for segment, name in names.items()):
            drawn = layers[0, :, :, int(tags.get(f"{segment}_Layer", 0))] == int(tags.get(f"{segment}_LabelValue", 1))
            labels[y : y + height, x : x + width][drawn] = label
        return labels
