"""The share of a set of images that pass each check."""

import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import sqrt

import numpy as np

from fetalus.arrays import Record
from fetalus.growth.charts import Z_95
from fetalus.result import Result

_STATUS_ORDER = ("error", "refused", "unscaled", "measured")
_WORST_KEPT = 3
USABLE = "usable"


@dataclass
class Rate:
    title: str = ""
    passed: int = 0
    count: int = 0

    def add(self, has_passed: bool) -> None:
        self.passed += has_passed
        self.count += 1

    @property
    def share(self) -> float:
        return self.passed / self.count

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        middle = (self.passed + Z_95**2 / 2) / (self.count + Z_95**2)
        reach = Z_95 * sqrt(self.passed * (1 - self.share) + Z_95**2 / 4) / (self.count + Z_95**2)
        return max(middle - reach, 0.0), min(middle + reach, 1.0)


class PassRates:
    """Over the images that show the measurement's view. A refused one fails whatever could not be judged on it."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.rates: dict[str, Rate] = {}
        self.by_month: defaultdict[str, Rate] = defaultdict(Rate)  # of the usable ones
        self.worst: list[Result] = []

    def add(self, result: Result) -> None:
        measurement, is_refused = result.measurement, result.status == "refused"
        self.counts["inputs"] += 1
        if result.status == "error" or measurement is None or result.view != measurement.view:
            self.counts["not_read" if result.status == "error" else "other_views"] += 1
            return
        self.counts.update(audited=1, refused=is_refused)
        checks = {(USABLE, "Usable"): result.usable}
        if measurement.pass_mark:
            checks["acceptable", "Acceptable"] = bool(result.acceptable)
        if measurement.judges_plane:
            checks["standard_plane", "Standard plane"] = result.plane == "standard"
        for criterion in measurement.criteria if result.criteria or is_refused else ():
            checks[criterion.name, criterion.title] = bool(result.criteria and result.criteria[criterion.name].passed)
        for (name, title), has_passed in checks.items():
            self.rates.setdefault(name, Rate(title)).add(has_passed)
        if month := result.dating.scan_month:
            self.by_month[month].add(result.usable)
        bisect.insort(self.worst, result, key=badness)
        del self.worst[_WORST_KEPT:]

    @property
    def trend_per_month(self) -> float | None:
        """The slope of the usable share, by least squares over the images."""
        if len(self.by_month) < 2:
            return None
        months = np.array(list(self.by_month), "datetime64[M]").astype(float)
        shares, counts = np.transpose([(rate.share, rate.count) for rate in self.by_month.values()])
        return float(np.polyfit(months - months.mean(), shares, 1, w=np.sqrt(counts))[0])

    def cells(self, checks: list[str]) -> Record:
        row: Record = {name: self.counts[name] for name in ("inputs", "audited", "refused", "other_views", "not_read")}
        for name in checks:
            rate = self.rates.get(name)
            values = (rate.passed, rate.share, *rate.interval) if rate else (None,) * 4
            row |= {
                f"{name}_{end}": value for end, value in zip(("passed", "rate", "low", "high"), values, strict=True)
            }
        return row | {f"{USABLE}_trend_per_month": self.trend_per_month}


def badness(result: Result) -> tuple[int, bool, bool, float]:
    """Sorts the worst first."""
    return _STATUS_ORDER.index(result.status), result.reviewed, result.usable, result.quality or 0.0
