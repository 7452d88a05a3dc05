"""Reads a mask of head, body, palate and gap."""

import re
from pathlib import Path

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.images.files import HEADER_ENDINGS, naming, plain_errors, read_labels
from fetalus.structures import STRUCTURES


def read_structures(path: Path, size: tuple[int, int]) -> Gray:
    """Labels for an image of (width, height), from a picture, a label volume or a Slicer segmentation."""
    values = _segmentation(path, size) if path.name.lower().endswith(HEADER_ENDINGS) else None
    if values is None:
        values = read_labels(path)
    if values.shape != size[::-1]:
        raise InputError(
            f"{path}: the mask has {values.shape[1]} x {values.shape[0]} pixels, but the image {size[0]} x {size[1]}."
        )
    if strange := sorted(set(np.unique(values).tolist()) - {0, *STRUCTURES}):
        raise InputError(
            f"{path}: the mask holds the value {strange[-1]:g}. Use 1 head, 2 body, 3 palate, 4 gap, and 0 elsewhere."
        )
    return values.astype(np.uint8)


def structure_named(name: str) -> int | None:
    words = re.findall(r"[a-z]+", name.lower())
    return next((label for label, word in reversed(STRUCTURES.items()) if word in words), None)


def _segmentation(path: Path, size: tuple[int, int]) -> Array | None:
    """Slicer numbers segments in the order of their making, may keep them in layers, and may crop the file."""
    from fetalus.images.headers import read_label_volume

    with naming(path), plain_errors():
        layers, tags = read_label_volume(path)
        names = {key.removesuffix("_Name"): name for key, name in tags.items() if re.fullmatch(r"Segment\d+_Name", key)}
        if not names:
            return None
        if unknown := [name for name in names.values() if structure_named(name) is None]:
            raise InputError(f"Name each segment head, body, palate or gap. One is named {unknown[0]!r}.")
        x, y, _ = map(int, tags.get("Segmentation_ReferenceImageExtentOffset", "0 0 0").split())
        slices, height, width, _ = layers.shape
        if slices > 1 or min(x, y) < 0 or x + width > size[0] or y + height > size[1]:
            raise InputError("The segmentation was not drawn on this image.")
        labels = np.zeros(size[::-1], np.uint8)
        for label, segment in sorted((structure_named(name), segment) for segment, name in names.items()):
            drawn = layers[0, :, :, int(tags.get(f"{segment}_Layer", 0))] == int(tags.get(f"{segment}_LabelValue", 1))
            labels[y : y + height, x : x + width][drawn] = label
        return labels
