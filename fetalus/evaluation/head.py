"""Scores an HC method as van den Heuvel et al. (2018) do, and its refusals."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fetalus.datasets.head import HeadCase, trimester
from fetalus.evaluation.tables import mean_sd, percent_errors, rate, table, verdict_tables
from fetalus.geometry import affine
from fetalus.geometry.overlap import ellipse_dice, hausdorff
from fetalus.measurements.head.references import HC
from fetalus.measuring import Job, Scales, measure_file
from fetalus.result import Result

_AGE = HC.age_equations["hadlock"]  # the chart with the widest range


@dataclass(frozen=True)
class Outcome:
    case: HeadCase
    result: Result

    @property
    def true_hc_mm(self) -> float | None:
        case = self.case
        if case.ellipse_px is None or case.pixel_size_mm is None:
            return None
        return case.hc_mm or case.ellipse_px.transformed(affine.scaling(*case.pixel_size_mm)).perimeter

    @cached_property
    def errors(self) -> dict[str, float]:
        """By column. Ellipses that a classic method withholds count too, so that refusing cannot improve a score."""
        result, true_mm = self.result, self.true_hc_mm
        if not (true_mm and result.shape and result.pixel_size_mm and self.case.ellipse_px):
            return {}
        found, truth = (
            e.transformed(affine.scaling(*result.pixel_size_mm)) for e in (result.shape, self.case.ellipse_px)
        )
        errors = {
            "DF mm": found.perimeter - true_mm,
            "ADF mm": abs(found.perimeter - true_mm),
            "HD mm": hausdorff(found, truth),
            "Dice %": 100 * ellipse_dice(found, truth),
            "BPD error mm": 2 * abs(found.b - truth.b),
            "OFD error mm": 2 * abs(found.a - truth.a),
        }
        if all(_AGE.range_mm[0] <= size_mm <= _AGE.range_mm[1] for size_mm in (found.perimeter, true_mm)):
            errors["Age error days"] = _AGE.days(found.perimeter) - _AGE.days(true_mm)
        return errors


def measure_heads(cases: Sequence[HeadCase], job: Job) -> list[Outcome]:
    """The classic methods need a scale, so they skip the cases that have none."""
    usable = [case for case in cases if case.pixel_size_mm or job.method == "neural"]
    return [Outcome(case, measure_file(case.path, job, Scales(case.pixel_size_mm)).result) for case in usable]


def head_tables(outcomes: Sequence[Outcome]) -> list[str]:
    return [
        *([_by_trimester(outcomes)] if any(o.errors for o in outcomes) else []),
        _rates(outcomes),
        *_checklist(outcomes),
    ]


def _by_trimester(outcomes: Sequence[Outcome]) -> str:
    columns = ("DF mm", "ADF mm", "HD mm", "Dice %", "BPD error mm", "OFD error mm", "Age error days")
    rows = []
    groups = {
        str(name): [o for o in outcomes if o.true_hc_mm and name in ("all", trimester(o.true_hc_mm))]
        for name in (1, 2, 3, "all")
    }
    if any(o.errors and not o.result.size_mm for o in outcomes):
        groups |= {f"{name}, not withheld": [o for o in group if o.result.size_mm] for name, group in groups.items()}
    for name, group in groups.items():
        cells = [mean_sd([o.errors[column] for o in group if column in o.errors]) for column in columns]
        worst = max((o.errors["ADF mm"] for o in group if o.errors), default=np.nan)
        rows.append(
            [
                name,
                f"{sum(bool(o.result.size_mm) for o in group)}/{len(group)}",
                sum(bool(o.errors) for o in group),
                *cells,
                f"{worst:.1f}",
            ]
        )
    return table("Against the outlines, mean ± SD", ["Trimester", "Measured", "Scored", *columns, "Worst mm"], rows)


def _rates(outcomes: Sequence[Outcome]) -> str:
    results = [(o.case, o.result) for o in outcomes]
    found = [(case, result) for case, result in results if result.shape and result.status != "refused"]
    others = [(case.note, result.status == "refused") for case, result in results if case.view == "other"]
    covered = [
        interval[0] <= o.true_hc_mm <= interval[1]
        for o in outcomes
        if o.true_hc_mm and (interval := o.result.interval_mm)
    ]
    rows = {
        "95% interval holds the true HC": rate(covered),
        "Its half width": percent_errors(
            [r.interval_mm[1] / r.size_mm - 1 for _, r in found if r.interval_mm and r.size_mm]
        ),
        "Outlined heads called standard": rate([r.plane == "standard" for c, r in found if c.source == "outlined"]),
        "Other scanners' heads found": rate(
            [r.status != "refused" for c, r in results if c.source == "planes" and c.view != "other"]
        ),
        "Their standard planes called standard": rate(
            [r.plane == "standard" for c, r in found if (c.source, c.view) == ("planes", "standard")]
        ),
        "Cerebellar planes flagged": rate([r.plane == "nonstandard" for c, r in found if c.note == "Trans-cerebellum"]),
        "Non-head views refused": rate([refused for _, refused in others]),
        **{
            f"- {kind}": rate([refused for note, refused in others if note == kind])
            for kind in sorted({n for n, _ in others})
        },
        "Outlined heads without a scale found": rate(
            [r.status != "refused" for c, r in results if c.ellipse_px and not c.pixel_size_mm]
        ),
        "Their perimeter error": percent_errors(
            [
                r.shape.perimeter / c.ellipse_px.perimeter - 1
                for c, r in found
                if r.shape and c.ellipse_px and not c.pixel_size_mm
            ]
        ),
        "Files not read": sum(r.status == "error" for _, r in results) or "-",
    }
    return table("Views and rates", ["What", "Result"], [row for row in rows.items() if row[1] != "-"])


def _checklist(outcomes: Sequence[Outcome]) -> list[str]:
    pairs: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for seen, criteria in ((o.case.landmarks, o.result.criteria) for o in outcomes):
        if seen and criteria:
            truths = {"symmetric": seen.symmetric, "cavum": bool(seen.cavum_px), "thalami": seen.thalami}
            truths |= {"no_cerebellum": not seen.cerebellum_px, "whole_skull": seen.whole_skull}
            for name, truth in truths.items():
                pairs[name].append((truth, criteria[name].passed))
    return verdict_tables(pairs)


def paired_tests(methods: dict[str, list[Outcome]]) -> str:
    """The paper's tests: a paired t-test where Shapiro-Wilk allows it, and otherwise Wilcoxon's."""
    from scipy import stats

    rows = []
    for (first, ours), (second, theirs) in itertools.combinations(methods.items(), 2):
        their_errors = {o.case.path: o.errors for o in theirs}
        pairs = [(o, their_errors[o.case.path]) for o in ours if o.errors and their_errors.get(o.case.path)]
        for name, column in itertools.product((1, 2, 3, "all"), ("ADF mm", "HD mm", "Dice %")):
            gaps = [
                o.errors[column] - other[column] for o, other in pairs if name in ("all", trimester(o.true_hc_mm or 0))
            ]
            if len(gaps) >= 3 and np.ptp(gaps) > 0:
                is_normal = stats.shapiro(gaps).pvalue > 0.05
                p_value = stats.ttest_1samp(gaps, 0).pvalue if is_normal else stats.wilcoxon(gaps).pvalue
                rows.append(
                    [
                        f"{first} - {second}",
                        name,
                        column,
                        f"{np.mean(gaps):+.2f}",
                        "t" if is_normal else "Wilcoxon",
                        f"{p_value:.3g}",
                    ]
                )
    return table("Paired comparisons", ["Methods", "Trimester", "Score", "Mean difference", "Test", "p"], rows)


def split_test(name: str, train: list[Outcome], test: list[Outcome]) -> str:
    """Train against test. The two hold different heads, so the test is unpaired."""
    from scipy import stats

    first, second = ([o.errors["ADF mm"] for o in outcomes if o.errors] for outcomes in (train, test))
    row = [name, mean_sd(first), mean_sd(second), f"{stats.mannwhitneyu(first, second).pvalue:.3g}"]
    return table("Train against test", ["Method", "ADF mm, train", "ADF mm, test", "p (Mann-Whitney)"], [row])
