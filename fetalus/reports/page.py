"""report.html: one case, or a folder with its worst cases first."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fetalus.growth.charts import CHART_TITLES
from fetalus.reports import wording
from fetalus.reports.html import data_address, rendered
from fetalus.reports.pass_rates import badness
from fetalus.reports.study import Study
from fetalus.result import Result
from fetalus.rows import Listed

# For the cases in which nothing was found, and for the rest: a folder full of other views must not hide poor scans.
_LISTED_CASES, _PICTURED_CASES = (300, 700), (12, 36)


@dataclass(frozen=True)
class Case:
    result: Result
    picture: Path | None
    listed: Listed = field(default_factory=Listed)


class Report:
    """Reads the cases once, and holds only the worst of them."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self.study, self._tally = Study(), _Tally()
        self._worst: tuple[list[Case], list[Case]] = ([], [])
        for case in cases:
            self._tally.count(case.result)
            self.study.add(case.result, case.listed)
            was_found = case.result.status in ("measured", "unscaled")
            bisect.insort(self._worst[was_found], case, key=lambda case: badness(case.result))
            del self._worst[was_found][_LISTED_CASES[was_found] :]

    def html(self) -> bytes:
        tally, worst = self._tally, self._worst[0] + self._worst[1]
        is_single, with_pictures = len(worst) == 1, ([case for case in own if case.picture] for own in self._worst)
        pictured = [case for own, count in zip(with_pictures, _PICTURED_CASES, strict=True) for case in own[:count]]
        return rendered(
            "case.html" if is_single else "folder.html",
            tally=tally,
            study=self.study,
            histograms={title: _histogram(values) for title, values in sorted(tally.values.items(), key=_sizes_first)},
            listed=[case.result for case in worst],
            pictured=[(case.result, data_address(case.picture, is_single)) for case in pictured],
            growth=growth_chart(worst[0].result) if is_single else None,
        )


def growth_chart(result: Result) -> dict[str, Any] | None:
    """The curves, and the fetus on them: at its known age, or else at the age that its size gives."""
    dating, quantity = result.dating, result.measurement.main if result.measurement else None
    chart = dating.growth_chart or dating.chosen_growth_chart or "intergrowth"
    days, curves = (
        dating.known_age_days or dating.ga_days,
        quantity and quantity.references and quantity.references.curves.get(chart),
    )
    if not (quantity and curves and days and result.size_mm and (dating.growth_chart or dating.ga_days)):
        return None
    weeks, lines = curves.lines()
    if not weeks[0] <= days / 7 <= weeks[-1]:
        return None
    placed_at = (
        "the known age" if dating.known_age_days else "the age from this measurement, which says nothing of growth"
    )
    title = f"{quantity.title} on the {CHART_TITLES[chart]} chart, at {placed_at}"
    return {
        "title": title,
        "quantity": quantity.title,
        "unit": quantity.unit,
        "weeks": weeks,
        "lines": lines,
        "point": (days / 7, result.size_mm),
    }


class _Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.values: defaultdict[str, list[float]] = defaultdict(list)
        self.cautions: set[str] = set()

    def count(self, result: Result) -> None:
        measurement = result.measurement
        self.statuses[result.status] += 1
        self.counts.update(reviewed=result.reviewed, corrected=result.corrected)
        if measurement is None or result.status not in ("measured", "unscaled"):
            return
        self.cautions.update(filter(None, [wording.caution(result)]))
        weeks = result.dating.ga_days and result.dating.ga_days / 7
        values = {f"{measurement.main.title} (mm)": result.size_mm, "Age (weeks)": weeks, "Score": result.score}
        for title, value in values.items():
            if value is not None:
                self.values[title].append(value)


def _sizes_first(item: tuple[str, list[float]]) -> tuple[bool, str]:
    return not item[0].endswith("(mm)"), item[0]


def _histogram(values: list[float]) -> list[tuple[int, int]]:
    """(lower edge, count) in whole steps."""
    low, high = min(values), max(values)
    step = next((step for step in (1, 2, 5, 10, 20) if (high - low) / step < 14), 50)
    counts = np.bincount((np.array(values) // step - low // step).astype(int))
    return [(int(low // step + index) * step, int(count)) for index, count in enumerate(counts)]
