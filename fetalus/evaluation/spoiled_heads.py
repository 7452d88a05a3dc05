"""Scores what becomes of real heads when part of them is cut off or shadowed on purpose."""

import itertools
from collections.abc import Sequence

import numpy as np

from fetalus.arrays import Gray
from fetalus.datasets.head import HeadCase
from fetalus.evaluation.tables import rate, table
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.files import read_gray
from fetalus.images.scan import Image
from fetalus.measuring import Job, measure_image
from fetalus.phantoms.scanner import Rng
from fetalus.phantoms.shadows import SPOILS, in_unit_circle, light_left
from fetalus.result import Result

_SHARES = (0.1, 0.2, 0.3, 0.4)  # of the head's width


def spoiled_head(pixels: Gray, skull: Ellipse, kind: str, share: float, rng: Rng) -> Gray:
    points = in_unit_circle(pixel_grid(pixels.shape[::-1]), skull.outline(32))
    return np.asarray(pixels * light_left(points, kind, share, rng), dtype=np.uint8)


def spoiled_table(cases: Sequence[HeadCase], job: Job) -> str:
    rng = np.random.default_rng(0)
    scored: dict[float, list[tuple[Result, float]]] = {share: [] for share in (0, *_SHARES)}
    for case in cases:
        if case.ellipse_px and case.pixel_size_mm and case.hc_mm:
            clean = read_gray(case.path)
            for share, kind in ((0, ""), *itertools.product(_SHARES, SPOILS)):
                pixels = spoiled_head(clean, case.ellipse_px, kind, share, rng) if share else clean
                scored[share].append(
                    (measure_image(Image.from_array(pixels, case.pixel_size_mm), job).result, case.hc_mm)
                )
    groups = {f"{share:.0%}": own for share, own in scored.items()}
    groups["all spoiled"] = [pair for share in _SHARES for pair in scored[share]]
    header = [
        "Hidden width",
        "Measured",
        "Usable for a date",
        "Dated",
        "Of those, truth outside the interval",
        "Worst dated error",
    ]
    return table("Heads cut off or shadowed on purpose", header, [[name, *_cells(own)] for name, own in groups.items()])


def _cells(pairs: list[tuple[Result, float]]) -> list[str]:
    dated = [
        (r.interval_mm, r.size_mm, true_mm) for r, true_mm in pairs if r.dating.ga_days and r.interval_mm and r.size_mm
    ]
    return [
        rate([result.status == "measured" for result, _ in pairs]),
        rate([result.usable for result, _ in pairs]),
        str(len(dated)),
        rate([not low <= true_mm <= high for (low, high), _, true_mm in dated]),
        f"{max((abs(size_mm / true_mm - 1) for _, size_mm, true_mm in dated), default=0):.1%}",
    ]
