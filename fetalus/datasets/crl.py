"""First-trimester images with their labels: the public collection, and a user's own masks."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fetalus import InputError
from fetalus.arrays import Point
from fetalus.datasets.folders import CASE_ENDING, CASE_FORMAT, labelled_images, patient_names
from fetalus.images.scale import Box
from fetalus.images.tables import read_rows

MASK_ENDINGS = (".labels.png", "_mask.png", ".seg.nrrd", ".labels.nii.gz", "_mask.nii.gz", ".labels.nii", "_mask.nii")
# "trunk": the trunk ends in view, but is cut too obliquely for a caliper. "unknown": the mask is to tell.
Extent = Literal["whole", "trunk", "partial", "unknown", "other"]


@dataclass(frozen=True)
class CrlCase:
    path: Path
    patient: str
    source: str
    extent: Extent
    mask: Path | None = None
    palate_box: Box | None = None
    ends_px: tuple[Point, Point] | None = None  # calipers placed by a person
    verdicts: dict[str, bool] | None = None
    note: str = ""
    crown: str | None = None  # "fluid" or "touching", where a caliper can be placed; "unclear" or "out"
    postures: dict[str, str] = field(default_factory=dict)  # "neutral", "flexed" or "extended", by labelling


def crl_cases(folder: Path, split: str) -> list[CrlCase]:
    """The `split` of the project's data folder, or all of any other folder."""
    sagittal = folder / "first-trimester"
    if not (sagittal / "index.csv").is_file():
        return _own_cases(folder)
    boxes = {
        row["file"]: (int(row["x0"]), int(row["y0"]), int(row["x1"]), int(row["y1"]))
        for row in read_rows(sagittal / "boxes.csv")
        if row["structure"] == "palate"
    }
    crowns = {row["file"]: row for row in read_rows(sagittal / "crowns.csv")}
    cases = []
    for row in read_rows(sagittal / "index.csv"):
        if row["split"] == split:
            path = sagittal / "images" / row["file"]
            extent: Extent = (
                "whole" if row["rump_seen"] == "yes" else "trunk" if row["extent"] == "whole" else "partial"
            )
            mask = sagittal / "masks" / f"{path.stem}.png" if row["mask_confidence"] else None
            crown = crowns.get(path.name, {})
            labellings = {"index.csv": row["posture"], "crowns.csv": crown.get("posture")}
            postures = {table: name for table, name in labellings.items() if name and name != "unsure"}
            case = CrlCase(path, path.stem, "sagittal", extent, mask, boxes.get(path.name), note=row["extent"])
            cases.append(replace(case, crown=crown.get("crown"), postures=postures))
    for row in read_rows(folder / "planes/index.csv"):
        if row["split"] == split:
            cases.append(
                CrlCase(
                    folder / "planes/images" / row["file"],
                    row["site"] + row["patient"],
                    "planes",
                    "other",
                    note=row["plane"],
                )
            )
    for row in read_rows(folder / f"hc18/{split}.csv"):
        if row["trimester"] == "1":
            path = folder / "hc18" / split / row["filename"]
            cases.append(CrlCase(path, path.stem.split("_")[0], "hc18", "other", note="Axial head"))
    return cases


def _own_cases(folder: Path) -> list[CrlCase]:
    pairs, patient_of = labelled_images(folder, MASK_ENDINGS), patient_names(folder)
    cases = []
    for image, mask in pairs:
        path = image.with_suffix(CASE_ENDING)
        try:
            notes = json.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
            if notes.get("format", 1) > CASE_FORMAT:
                raise ValueError("written by a newer version")
            ends = (tuple(notes["crown_px"]), tuple(notes["rump_px"])) if notes.get("crown_px") else None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: cannot be read ({error}).") from error
        extent: Extent = "whole" if ends else "unknown"
        cases.append(
            CrlCase(image, patient_of(image), "own", extent, mask, ends_px=ends, verdicts=notes.get("verdicts"))
        )
    return cases
