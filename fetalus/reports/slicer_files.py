"""Markups and segmentations that Slicer opens onto the source image."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from fetalus import NOTICE
from fetalus.arrays import Array, Gray
from fetalus.head.biometry import axis_ends_px
from fetalus.images import headers
from fetalus.images.files import HEADER_ENDINGS, is_dicom
from fetalus.images.scan import Image
from fetalus.images.volume import Cut
from fetalus.reports.overlay import AXIS_COLOR, MEASURE_COLOR
from fetalus.result import Result
from fetalus.structures import STRUCTURE_COLORS, STRUCTURES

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
    shapes: list[tuple[str, str, Any, tuple[int, int, int]]] = []
    if result.ellipse_px:
        ends = axis_ends_px(result.ellipse_px, cut.image.calibration.pixel_aspect)
        shapes = [("ClosedCurve", "HC", result.ellipse_px.outline(CURVE_POINTS), MEASURE_COLOR)]
        shapes += [("Line", "OFD", ends[0::2], AXIS_COLOR), ("Line", "BPD", ends[1::2], AXIS_COLOR)]
    if result.crown_px:
        shapes = [("Line", "CRL", [result.crown_px, result.rump_px], (255, 255, 255))]
    markups = [
        {
            "type": kind,
            "name": name,
            "coordinateSystem": "RAS",
            "locked": True,
            "controlPoints": [
                {"label": name, "description": NOTICE, "position": p} for p in cut.to_ras(np.array(points)).tolist()
            ],
            "measurements": [{"name": "length", "enabled": False}],
            "display": {
                "selectedColor": [value / 255 for value in color],
                "propertiesLabelVisibility": False,
                "glyphScale": 1.0 if len(points) == 2 else 0.5,
                "lineThickness": 0.5 if len(points) == 2 else 1.0,
            },
        }
        for kind, name, points, color in shapes
    ]
    return json.dumps({"@schema": _SCHEMA, "markups": markups}).encode() if markups else None


def segmentation_nrrd(labels: Gray, cut: Cut) -> bytes:
    tags = {"Segmentation_SourceRepresentation": "Binary labelmap", "Segmentation_ReferenceImageExtentOffset": "0 0 0"}
    for index, (label, name) in enumerate(STRUCTURES.items()):
        fields = {"ID": name, "Name": name, "LabelValue": str(label), "Layer": "0"}
        fields["Color"] = " ".join(f"{value / 255:.3f}" for value in STRUCTURE_COLORS[label])
        fields["Extent"] = f"0 {labels.shape[1] - 1} 0 {labels.shape[0] - 1} 0 0"
        tags |= {f"Segment{index}_{key}": value for key, value in fields.items()}
    return plane_nrrd(labels, cut, tags)


def plane_nrrd(values: Array, cut: Cut, tags: dict[str, str] | None = None) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "plane.nrrd"
        headers.write_volume(values[None], cut.pixel_to_ras, path, {"Notice": NOTICE, **(tags or {})})
        return path.read_bytes()
