"""`--hc18-submission`: the measured heads in the format of the HC18 challenge."""

import logging
import math
from pathlib import Path, PurePath

from fetalus.batch.folder import OutputFolder
from fetalus.geometry import affine
from fetalus.images.tables import PixelSizes
from fetalus.reports.spreadsheet import csv_line

log = logging.getLogger(__name__)
SUBMISSION_NAME, LACKING_NAME = "submission.csv", "submission-missing.csv"
_HEADER = ("filename", "center_x_mm", "center_y_mm", "semi_axes_a_mm", "semi_axes_b_mm", "angle_rad")
_LACKING_NAMED = 10


def write_submission(listed: PixelSizes | None, folder: OutputFolder) -> None:
    """With a list of the other heads: those without a number, and those that only the table has."""
    rows: list[tuple[object, ...]] = [_HEADER]
    lacking, paths = [], []
    for line in (line for line in folder.journal if line.task == "hc"):
        result, name = line.result, PurePath(line.result.file or "").name
        paths.append(Path(line.path))
        if result.size_mm and result.pixel_size_mm:
            e = result.shape.transformed(affine.scaling(*result.pixel_size_mm))
            rows.append((name, e.cx, e.cy, e.a, e.b, math.radians(e.angle_deg % 180)))
        else:
            lacking.append((name, result.reason or ""))
    absent = listed.names_without(paths) if listed else []
    lacking += [(name, "The table lists it, but it is not among the inputs.") for name in absent]
    folder.write(folder.path / SUBMISSION_NAME, map(csv_line, rows))
    folder.write(folder.path / LACKING_NAME, map(csv_line, [("filename", "reason"), *lacking]))
    if lacking:
        names = ", ".join(repr(name) for name, _ in lacking[:_LACKING_NAMED]) + ", ..." * (
            len(lacking) > _LACKING_NAMED
        )
        log.warning("%s lacks %d of the heads: %s. %s says why.", SUBMISSION_NAME, len(lacking), names, LACKING_NAME)
