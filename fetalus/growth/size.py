"""The forms of a growth chart: size at a known age, as z-scores and centiles."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from math import exp, log
from statistics import NormalDist

import numpy as np

from fetalus.growth.charts import DicomCode

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Centile:
    """Beyond WHO's outermost curves there are no numbers, only the text."""

    z_score: float | None
    percent: float | None
    text: str

    @classmethod
    def of(cls, z_score: float) -> "Centile":
        percent = 100 * _NORMAL.cdf(z_score)
        return cls(z_score, percent, "<1" if percent < 1 else ">99" if percent > 99 else f"{percent:.0f}")

    @property
    def rank(self) -> float:
        """The percent, or the last curve that it lies beyond."""
        return float(self.text[1:]) if self.percent is None else self.percent


@dataclass(frozen=True)
class Curves(ABC):
    range_days: tuple[float, float]
    _: KW_ONLY
    is_table_checked: bool = True
    dicom: DicomCode | None = None

    @abstractmethod
    def size(self, days: float, quantile: float) -> float: ...

    @abstractmethod
    def centile(self, days: float, size: float) -> Centile: ...

    def distance_sd(self, days: float, size: float) -> float:
        """The z-score, and a rough one beyond WHO's curves. It is for telling a mistake, not for reporting."""
        low, middle, high = (self.size(days, _NORMAL.cdf(z)) for z in (-1, 0, 1))
        return (size - middle) / ((high - low) / 2)

    def lines(self, percents: tuple[int, ...] = (5, 50, 95)) -> tuple[list[float], dict[int, list[float]]]:
        """Ages in weeks, and the sizes on each centile."""
        days = np.linspace(*self.range_days, 53).tolist()
        return [d / 7 for d in days], {percent: [self.size(d, percent / 100) for d in days] for percent in percents}


@dataclass(frozen=True)
class NormalCurves(Curves):
    mean: Callable[[float], float]  # of the age in weeks
    sd: Callable[[float], float]

    def size(self, days: float, quantile: float) -> float:
        return self.mean(days / 7) + _NORMAL.inv_cdf(quantile) * self.sd(days / 7)

    def centile(self, days: float, size: float) -> Centile:
        return Centile.of((size - self.mean(days / 7)) / self.sd(days / 7))


@dataclass(frozen=True)
class LogLmsCurves(Curves):
    """Cole's skewness, median and spread of the size's logarithm, each of the age in weeks."""

    lms: Callable[[float], tuple[float, float, float]]

    def size(self, days: float, quantile: float) -> float:
        power, median, spread = self.lms(days / 7)
        return exp(median * (1 + _NORMAL.inv_cdf(quantile) * power * spread) ** (1 / power))

    def centile(self, days: float, size: float) -> Centile:
        power, median, spread = self.lms(days / 7)
        return Centile.of(((log(size) / median) ** power - 1) / (power * spread))


@dataclass(frozen=True)
class QuantileCurves(Curves):
    """WHO's form. By quantile, size = exp(b0 + b1 t + b2 t^2 + ...), with t in weeks."""

    coefficients: Mapping[float, Sequence[float]]

    def size(self, days: float, quantile: float) -> float:
        return exp(np.interp(quantile, list(self.coefficients), self._log_sizes(days)))

    def centile(self, days: float, size: float) -> Centile:
        quantile = float(np.interp(log(size), self._log_sizes(days), list(self.coefficients), left=0, right=1))
        if quantile in (0, 1):
            return Centile(None, None, ">97.5" if quantile else "<2.5")
        return Centile(_NORMAL.inv_cdf(quantile), 100 * quantile, f"{100 * quantile:.0f}")

    def _log_sizes(self, days: float) -> list[float]:
        return [sum(b * (days / 7) ** power for power, b in enumerate(row)) for row in self.coefficients.values()]
