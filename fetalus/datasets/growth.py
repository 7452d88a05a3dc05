"""Abdomens and femurs with their labels: the planes collection, and a user's own drawings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fetalus.arrays import Gray
from fetalus.datasets.drawn import LABEL_ENDINGS, ellipse_of_label, ends_of_label
from fetalus.datasets.folders import labelled_images, patient_names
from fetalus.datasets.folds import View
from fetalus.datasets.planes import plane_rows
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.files import read_gray
from fetalus.images.tables import read_rows

_INK_ABOVE_TISSUE = 18  # gray levels


@dataclass(frozen=True)
class GrowthCase:
    path: Path
    patient: str
    source: str
    view: View
    note: str = ""  # what another view shows
    site: str = ""
    shape: Any = None  # in pixels: an Ellipse, or two ends
    verdicts: dict[str, bool] = field(default_factory=dict)
    is_model_labelled: bool = False
    is_doubtful: bool = False
    has_calipers: bool = False

    def pixels(self) -> Gray:
        """Without burned-in calipers, which would give the answer away."""
        pixels = read_gray(self.path)
        if not self.has_calipers:
            return pixels
        tissue = cv2.medianBlur(pixels, 5)
        ink = cv2.dilate((cv2.subtract(pixels, tissue) > _INK_ABOVE_TISSUE).view(np.uint8), np.ones((3, 3), np.uint8))
        return np.asarray(cv2.inpaint(pixels, ink, 2, cv2.INPAINT_NS))


def abdomen_cases(folder: Path, split: str) -> list[GrowthCase]:
    """The `split` of the project's data folder, or all of any other folder."""

    def labelled(case: GrowthCase, row: dict[str, str]) -> GrowthCase:
        return replace(
            case,
            view="standard" if row["plane"] == "standard" else "nonstandard",
            shape=Ellipse.from_axes(*(float(row[key]) for key in ("cx", "cy", "a", "b", "angle_deg"))),
            verdicts={name: row[name] == "True" for name in ("stomach", "vein")},
        )

    return _cases(folder, split, "Fetal abdomen", "abdomens.csv", labelled, ellipse_of_label)


def femur_cases(folder: Path, split: str) -> list[GrowthCase]:
    def labelled(case: GrowthCase, row: dict[str, str]) -> GrowthCase:
        ends = tuple((float(row[f"x{end}"]), float(row[f"y{end}"])) for end in "12")
        return replace(case, view="standard", shape=ends, verdicts={"ends_clear": row["ends"] == "clear"})

    return _cases(folder, split, "Fetal femur", "femurs.csv", labelled, ends_of_label)


def _cases(
    folder: Path,
    split: str,
    plane: str,
    table: str,
    labelled: Callable[[GrowthCase, dict[str, str]], GrowthCase],
    drawn: Callable[[Path], Any],
) -> list[GrowthCase]:
    if not (folder / "planes" / table).is_file():
        pairs, patient_of = labelled_images(folder, LABEL_ENDINGS), patient_names(folder)
        return [GrowthCase(image, patient_of(image), "own", "standard", shape=drawn(label)) for image, label in pairs]
    cases, labels = [], {row["file"]: row for row in read_rows(folder / "planes" / table)}
    for row in plane_rows(folder, split):
        path = folder / "planes/images" / row["file"]
        view: View = "unjudged" if row["plane"] == plane else "other"
        case = GrowthCase(path, row["site"] + row["patient"], "planes", view, row["plane"], row["site"])
        if label := labels.get(row["file"]):
            case = replace(
                labelled(case, label),
                is_model_labelled=label["labelled_by"] == "model",
                is_doubtful=label["confidence"] == "low",
                has_calipers=label["calipers"] == "True",
            )
        cases.append(case)
    for row in read_rows(folder / f"hc18/{split}.csv"):
        path = folder / "hc18" / split / row["filename"]
        cases.append(GrowthCase(path, path.stem.split("_")[0], "outlined", "other", "HC18"))
    for row in read_rows(folder / "first-trimester/index.csv"):
        if row["split"] == split:
            path = folder / "first-trimester/images" / row["file"]
            cases.append(GrowthCase(path, "sagittal" + path.stem, "sagittal", "other", "Sagittal"))
    return cases


CASES_OF = {"ac": abdomen_cases, "fl": femur_cases}
