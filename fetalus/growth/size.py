"""Size at a known age: z-scores, centiles and the curves of a growth chart."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, log
from statistics import NormalDist

import numpy as np

from fetalus.growth.charts import CHART_TITLES, Measure, OutsideChart, weeks_and_days
from fetalus.growth.who import WHO_COEFFICIENTS

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Centile:
    """Beyond WHO's outermost curves there are no numbers, only the text."""

    z_score: float | None
    percent: float | None
    text: str


@dataclass(frozen=True)
class NormalCurve:
    range_days: tuple[float, float]
    mean_mm: Callable[[float], float]  # of the age in weeks
    sd_mm: Callable[[float], float]

    def size_mm(self, days: float, quantile: float) -> float:
        return self.mean_mm(days / 7) + _NORMAL.inv_cdf(quantile) * self.sd_mm(days / 7)

    def centile(self, days: float, size_mm: float) -> Centile:
        z_score = (size_mm - self.mean_mm(days / 7)) / self.sd_mm(days / 7)
        percent = 100 * _NORMAL.cdf(z_score)
        return Centile(z_score, percent, "<1" if percent < 1 else ">99" if percent > 99 else f"{percent:.0f}")


@dataclass(frozen=True)
class QuantileCurves:
    range_days: tuple[float, float]
    coefficients: dict[float, tuple[float, float, float, float]]

    def size_mm(self, days: float, quantile: float) -> float:
        return exp(np.interp(quantile, list(self.coefficients), self._log_sizes(days)))

    def centile(self, days: float, size_mm: float) -> Centile:
        quantile = float(np.interp(log(size_mm), self._log_sizes(days), list(self.coefficients), left=0, right=1))
        if quantile in (0, 1):
            return Centile(None, None, ">97.5" if quantile else "<2.5")
        return Centile(_NORMAL.inv_cdf(quantile), 100 * quantile, f"{100 * quantile:.0f}")

    def _log_sizes(self, days: float) -> list[float]:
        return [sum(b * (days / 7) ** power for power, b in enumerate(row)) for row in self.coefficients.values()]


SIZE_CURVES: dict[tuple[str, Measure], NormalCurve | QuantileCurves] = {
    ("intergrowth", "hc"): NormalCurve(
        (98, 280),
        lambda t: -28.2849 + 1.69267 * t**2 - 0.397485 * t**2 * log(t),
        lambda t: 1.98735 + t**3 * (0.0136772 - 0.00726264 * log(t) + 0.000976253 * log(t) ** 2),
    ),
    ("intergrowth", "bpd"): NormalCurve(
        (98, 280),
        lambda t: 5.60878 + 0.158369 * t**2 - 0.00256379 * t**3,
        lambda t: exp(0.101242 + t**3 * (0.00150557 - 0.000771535 * log(t) + 0.0000999638 * log(t) ** 2)),
    ),
    ("intergrowth", "ofd"): NormalCurve(
        (98, 280),
        lambda t: -12.4097 + 0.626342 * t**2 - 0.148075 * t**2 * log(t),
        lambda t: exp(-0.880034 + t**2 * (0.0631165 - 0.0317136 * log(t) + 0.00408302 * log(t) ** 2)),
    ),
    ("intergrowth", "crl"): NormalCurve(
        (58, 105),
        lambda t: -50.6562 + 0.815118 * 7 * t + 0.00535302 * (7 * t) ** 2,
        lambda t: -2.21626 + 0.0984894 * 7 * t,
    ),
    ("hadlock", "hc"): NormalCurve((84, 280), lambda t: 10 * (-11.48 + 1.56 * t - 0.0002548 * t**3), lambda _: 10),
    # These two take a BPD from outer to inner.
    ("hadlock", "bpd"): NormalCurve((84, 280), lambda t: 10 * (-3.08 + 0.41 * t - 0.000061 * t**3), lambda _: 3),
    ("who", "bpd"): QuantileCurves((98, 280), WHO_COEFFICIENTS["bpd"]),
    ("who", "hc"): QuantileCurves((98, 280), WHO_COEFFICIENTS["hc"]),
}


def centile_at_age(measure: Measure, size_mm: float, days: float, chart: str) -> Centile:
    """The age must come from another source than this measurement."""
    curve = SIZE_CURVES.get((chart, measure))
    if curve is None:
        raise OutsideChart(f"{CHART_TITLES[chart]} has no centiles for the {measure.upper()}.")
    if not curve.range_days[0] <= days <= curve.range_days[1]:
        low, high = map(weeks_and_days, curve.range_days)
        raise OutsideChart(f"{CHART_TITLES[chart]} has {measure.upper()} centiles only from {low} to {high}.")
    return curve.centile(days, size_mm)


def distance_sd(measure: Measure, size_mm: float, days: float, chart: str) -> float:
    """The z-score, and a rough one beyond WHO's curves. It is for telling a mistake, not for reporting."""
    low, middle, high = (SIZE_CURVES[chart, measure].size_mm(days, _NORMAL.cdf(z)) for z in (-1, 0, 1))
    return (size_mm - middle) / ((high - low) / 2)


def chart_lines(measure: Measure, chart: str) -> tuple[list[float], dict[int, list[float]]]:
    """Ages in weeks, and the sizes in mm on the 5th, 50th and 95th centile."""
    curve = SIZE_CURVES[chart, measure]
    days = np.linspace(*curve.range_days, 53).tolist()
    return [d / 7 for d in days], {percent: [curve.size_mm(d, percent / 100) for d in days] for percent in (5, 50, 95)}
