"""The files that one measured case leaves behind."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fetalus.images.drawing import png_bytes
from fetalus.images.files import is_dicom
from fetalus.images.input import Input
from fetalus.images.volume import Cut
from fetalus.measuring import Measured
from fetalus.reports import slicer_files
from fetalus.reports.overlay import overlay_picture
from fetalus.result import OTHER_VIEW, Result

LABELS_ENDING = ".labels.png"


@dataclass(frozen=True)
class Extras:
    """Files that are written only on request."""

    structured_report: bool = False
    steps: bool = False


def overlay_ending(result: Result) -> str:
    return f".{result.task or OTHER_VIEW}.png"


def case_files(
    measured: Measured, source: Input | Path | None, extras: Extras, placed: Cut | None = None
) -> tuple[Result, dict[str, bytes]]:
    """The result, with a note if a file could not be made, and the contents by the ending of the file's name.

    `source` must be on disk.
    """
    result, image, task = measured.result, measured.image, measured.result.task or OTHER_VIEW
    if image is None:
        return result, {}
    paths = [Path(file) for file in Input.of(source).files] if source else []
    files = {overlay_ending(result): png_bytes(overlay_picture(measured))}
    placed = placed or measured.cut or slicer_files.placement(paths[0] if paths else None, image)
    if markups := slicer_files.markups_json(result, placed):
        files[f".{task}.mrk.json"] = markups
    if mask := result.measurement and result.measurement.mask:
        labels = np.zeros_like(image.pixels) if measured.labels is None else measured.labels
        files[LABELS_ENDING] = png_bytes(labels)
        if labels.any():
            files[f".{task}.seg.nrrd"] = slicer_files.segmentation_nrrd(labels, placed, mask.structures)
    if measured.cut:
        files[f".{task}.plane.nrrd"] = slicer_files.plane_nrrd(image.pixels, measured.cut)
    if extras.steps and measured.finding and measured.finding.steps:
        files[f".{task}.steps.png"] = png_bytes(measured.finding.steps.picture(image))
    if extras.structured_report and result.status == "measured" and paths and is_dicom(paths[0]):
        from fetalus.reports.structured_report import structured_report, why_not_written

        try:
            files[f".{task}.sr.dcm"] = structured_report(result, paths)
        except (ValueError, TypeError) as error:
            result = result.noted(why_not_written(error))
    return result, files
