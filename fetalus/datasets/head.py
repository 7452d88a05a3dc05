"""Head images with their labels: HC18, the planes collection, and a user's own outlines or masks."""

from dataclasses import dataclass, replace
from pathlib import Path

from fetalus.arrays import Point
from fetalus.datasets.drawn import LABEL_ENDINGS, ellipse_of_label
from fetalus.datasets.folders import labelled_images, patient_names
from fetalus.datasets.folds import View
from fetalus.datasets.planes import plane_rows
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.tables import folded, read_pixel_sizes, read_rows

_BRAIN_PLANES: dict[str, View] = {"Trans-thalamic": "standard", "Trans-ventricular": "standard", "": "unjudged"}
# HC18 publishes no trimesters. These cuts reproduce its paper's counts.
_TRIMESTER_LIMITS_MM = (95.0, 259.0)


@dataclass(frozen=True)
class Landmarks:
    """What a labeller saw in a head. A point is None where its structure is not seen."""

    cavum_px: Point | None
    cerebellum_px: Point | None
    symmetric: bool
    thalami: bool
    whole_skull: bool
    level: str  # standard, low, high or other


@dataclass(frozen=True)
class HeadCase:
    path: Path
    patient: str
    source: str
    view: View
    ellipse_px: Ellipse | None = None
    pixel_size_mm: tuple[float, float] | None = None
    hc_mm: float | None = None
    note: str = ""
    landmarks: Landmarks | None = None


def trimester(hc_mm: float) -> int:
    return 1 + sum(hc_mm > limit for limit in _TRIMESTER_LIMITS_MM)


def head_cases(folder: Path, split: str) -> list[HeadCase]:
    """The `split` of the project's data folder, or all of any other folder."""
    if not (folder / "hc18").is_dir():
        return _outlined_cases(folder, "outlined")
    cases = _outlined_cases(folder / "hc18" / split, "outlined")
    for row in plane_rows(folder, split):
        is_head = row["plane"] == "Fetal brain"
        view = _BRAIN_PLANES.get(row["brain_plane"], "nonstandard") if is_head else "other"
        note = row["brain_plane"] if is_head else row["plane"]
        cases.append(
            HeadCase(folder / "planes/images" / row["file"], row["site"] + row["patient"], "planes", view, note=note)
        )
    for row in read_rows(folder / "first-trimester/index.csv"):
        if row["split"] == split:
            path = folder / "first-trimester/images" / row["file"]
            cases.append(HeadCase(path, "sagittal" + path.stem, "sagittal", "other", note="Sagittal"))
    for row in read_rows(folder / "planes/outlined.csv") if split == "test" else []:
        ellipse = Ellipse.from_axes(*(float(row[key]) for key in ("cx", "cy", "a", "b", "angle_deg")))
        cases.append(
            HeadCase(folder / "planes/outlined" / row["file"], row["file"], "planes outlined", "unjudged", ellipse)
        )
    landmarks = _landmarks(folder / "hc18/head-landmarks.csv") | _landmarks(folder / "planes/head-landmarks.csv")
    return [
        replace(case, landmarks=landmarks.get(case.path.name)) if case.source in ("outlined", "planes") else case
        for case in cases
    ]


def _landmarks(table: Path) -> dict[str, Landmarks]:
    def point(row: dict[str, str], name: str) -> Point | None:
        return (float(row[f"{name}_x"]), float(row[f"{name}_y"])) if row[f"{name}_x"] else None

    return {
        row["file"]: Landmarks(
            point(row, "cavum"),
            point(row, "cerebellum"),
            row["symmetric"] == "True",
            row["thalami"] == "True",
            row["skull"] == "whole",
            row["level"],
        )
        for row in read_rows(table)
    }


def _outlined_cases(folder: Path, source: str) -> list[HeadCase]:
    pairs, patient_of = labelled_images(folder, LABEL_ENDINGS), patient_names(folder)
    names = (f"{folder.name}.csv", f"{folder.name}_pixel_size_and_HC.csv")
    tables = [*(folder.resolve().parent / name for name in names), folder / "pixel_sizes.csv"]
    table = next((path for path in tables if path.is_file()), None)
    sizes = read_pixel_sizes(table) if table else None
    if sizes:
        sizes.require_one_file_a_row(image for image, _ in pairs)
    rows = read_rows(table, ("filename",), ("head circumference (mm)",)) if table else []
    hc_of = {folded(row["filename"]): row.get("head circumference (mm)", "").replace(",", ".") for row in rows}
    return [
        HeadCase(
            image,
            patient_of(image),
            source,
            "standard",
            ellipse_of_label(label),
            sizes.of(image) if sizes else None,
            float(hc_of.get(folded(image.name)) or 0) or None,
        )
        for image, label in pairs
    ]
