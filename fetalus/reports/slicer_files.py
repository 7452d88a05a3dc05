"""Markups and segmentations that Slicer opens onto the source image."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fetalus import NOTICE
from fetalus.arrays import Array, Gray
from fetalus.images import headers
from fetalus.images.files import HEADER_ENDINGS, is_dicom
from fetalus.images.masks import Structure
from fetalus.images.scan import Image
from fetalus.images.volume import Cut
from fetalus.measurements.shapes import OUTLINE_POINTS, Figure
from fetalus.result import Result

_SCHEMA = "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
CURVE_POINTS = 24


def placement(path: Path | None, image: Image) -> Cut:
    """Where Slicer puts this file's pixels. Its spacing is often not the true scale, so the marks show no lengths."""
    pixel_to_ras = headers.LPS_TO_RAS.copy()
    if path and is_dicom(path):
        regions, header = image.calibration.regions, image.calibration.header
        size_mm = (regions[0].pixel_size_mm if len(regions) == 1 else None) or (header and header.size_mm) or (1, 1)
        pixel_to_ras[:2, :2] *= size_mm
    elif path and path.name.lower().endswith((*HEADER_ENDINGS, ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")):
        try:
            pixel_to_ras = headers.ijk_to_ras(headers.read_header(path))
        except RuntimeError:  # Slicer cannot open this one either
            return Cut(image, pixel_to_ras)
    return Cut(image, pixel_to_ras)


def markups_json(result: Result, cut: Cut) -> bytes | None:
    if not (result.measurement and result.shape):
        return None
    figures = result.measurement.shape.figures(result.shape, cut.image.calibration.pixel_aspect)
    return json.dumps({"@schema": _SCHEMA, "markups": [_markup(figure, cut) for figure in figures]}).encode()


def _markup(figure: Figure, cut: Cut) -> dict[str, Any]:
    is_line = figure.form == "calipers"
    points = cut.to_ras(figure.points_px if is_line else figure.points_px[:: OUTLINE_POINTS // CURVE_POINTS])
    return {
        "type": "Line" if is_line else "ClosedCurve",
        "name": figure.title,
        "coordinateSystem": "RAS",
        "locked": True,
        "controlPoints": [{"label": figure.title, "description": NOTICE, "position": p} for p in points.tolist()],
        "measurements": [{"name": "length", "enabled": False}],
        "display": {
            "selectedColor": [value / 255 for value in figure.color],
            "propertiesLabelVisibility": False,
            "glyphScale": 1.0 if is_line else 0.5,
            "lineThickness": 0.5 if is_line else 1.0,
        },
    }


def segmentation_nrrd(labels: Gray, cut: Cut, structures: Sequence[Structure]) -> bytes:
    tags = {"Segmentation_SourceRepresentation": "Binary labelmap", "Segmentation_ReferenceImageExtentOffset": "0 0 0"}
    for index, structure in enumerate(structures):
        fields = {"ID": structure.name, "Name": structure.name, "LabelValue": str(structure.label), "Layer": "0"}
        fields["Color"] = " ".join(f"{value / 255:.3f}" for value in structure.color)
        fields["Extent"] = f"0 {labels.shape[1] - 1} 0 {labels.shape[0] - 1} 0 0"
        tags |= {f"Segment{index}_{key}": value for key, value in fields.items()}
    return plane_nrrd(labels, cut, tags)


def plane_nrrd(values: Array, cut: Cut, tags: dict[str, str] | None = None) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "plane.nrrd"
        headers.write_volume(values[None], cut.pixel_to_ras, path, {"Notice": NOTICE, **(tags or {})})
        return path.read_bytes()
