"""Scores an abdomen or femur model. The public images have no scale, so errors are shares of the size."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Gray
from fetalus.datasets.growth import GrowthCase
from fetalus.evaluation.tables import rate, table, verdict_tables
from fetalus.geometry.contour import pixel_grid
from fetalus.images.scan import Image
from fetalus.measurements import measurement_of
from fetalus.measuring import Job
from fetalus.measuring.stills import measure_frame
from fetalus.phantoms.shadows import SPOILS, light_left
from fetalus.result import Result

_HIDDEN_SHARES = (0.1, 0.2, 0.3, 0.4)  # of the width


@dataclass(frozen=True)
class Outcome:
    case: GrowthCase
    result: Result
    error: float | None  # ours over the label's, less 1
    half_width: float  # of the interval, as a share of ours

    @property
    def holds(self) -> bool:
        return self.error is not None and abs(self.error / (1 + self.error)) <= self.half_width


def measure_cases(cases: Sequence[GrowthCase], job: Job) -> list[Outcome]:
    return [_outcome(case, case.pixels(), job) for case in cases]


def _outcome(case: GrowthCase, pixels: Gray, job: Job) -> Outcome:
    measured, kind = measure_frame(Image.from_array(pixels), job), measurement_of(job.task or "").shape
    result, is_scored = measured.result, case.shape and measured.result.status != "refused"
    error = kind.extent(result.shape) / kind.extent(case.shape) - 1 if is_scored else None
    return Outcome(case, result, error, measured.audit.tolerance.share if measured.audit else 0)


def growth_tables(outcomes: Sequence[Outcome]) -> list[str]:
    right = [o for o in outcomes if o.case.view != "other"]
    groups = {site: [o for o in right if o.case.site == site] for site in sorted({o.case.site for o in right} - {""})}
    groups |= {"Algeria and Ghana": groups["Algeria"] + groups["Ghana"]} if {"Algeria", "Ghana"} <= set(groups) else {}
    rows = [[name, *_cells(group)] for name, group in (groups | {"all": right}).items()]
    others = defaultdict(list)
    for outcome in (o for o in outcomes if o.case.view == "other"):
        for name in (outcome.case.note, "all"):
            others[name].append(outcome.result.status == "refused")
    pairs = defaultdict(list)
    for case, criteria in ((o.case, o.result.criteria) for o in right):
        for name, truth in case.verdicts.items() if criteria else ():
            pairs[name].append((truth, bool(criteria and criteria[name].passed)))
    refusals = [[name, rate(flags)] for name, flags in sorted(others.items())]
    return [
        table("Against the labels, with burned-in calipers erased", ["Site", *_COLUMNS], rows),
        *([table("Other views", ["View", "Refused"], refusals)] if others else []),
        *verdict_tables(pairs),
    ]


def spoiled_table(cases: Sequence[GrowthCase], job: Job) -> str:
    rng, kind = np.random.default_rng(0), measurement_of(job.task or "").shape
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for case in (case for case in cases if case.shape):
        clean, outline = case.pixels(), kind.points(case.shape)
        points = (pixel_grid(clean.shape[::-1]) - outline.mean(axis=0)) / (np.ptp(outline, axis=0).max() / 2)
        for share, spoil in itertools.product(_HIDDEN_SHARES, SPOILS):
            pixels = (clean * light_left(points, spoil, share, rng)).astype(np.uint8)
            groups[f"{share:.0%}"].append(_outcome(case, pixels, job))
    groups["all"] = [outcome for group in groups.values() for outcome in group]
    rows = [[name, *_cells(group)] for name, group in groups.items()]
    return table("Cut off or shadowed on purpose", ["Hidden width", *_COLUMNS], rows)


_COLUMNS = ("Measured", "Usable", "Median error", "90th centile", "Worst", "Bias", "Interval holds", "Its half width")


def _cells(outcomes: Sequence[Outcome]) -> list[str]:
    scored = [o for o in outcomes if o.error is not None]
    rates = [rate([o.result.status != "refused" for o in outcomes]), rate([o.result.usable for o in outcomes])]
    if not scored:
        return rates + ["-"] * (len(_COLUMNS) - len(rates))
    errors = np.array([o.error for o in scored])
    sizes = (f"{size:.2%}" for size in np.percentile(abs(errors), (50, 90, 100)))
    half_width = np.median([o.half_width for o in scored])
    return [*rates, *sizes, f"{errors.mean():+.2%}", rate([o.holds for o in scored]), f"{half_width:.1%}"]
