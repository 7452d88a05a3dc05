"""The form of an equation for gestational age from size."""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot

import numpy as np

from fetalus.growth.charts import DicomCode

_SMALL_STEP_MM = 0.01


@dataclass(frozen=True)
class Age:
    days: float
    interval_days: tuple[float, float]


@dataclass(frozen=True)
class AgeEquation:
    citation: str
    range_mm: tuple[float, float]
    days: Callable[[float], float]
    # The 95% limits in days, from the size in mm and the age in days.
    limits: Callable[[float, float], tuple[float, float]]
    is_table_checked: bool = True
    dicom: DicomCode | None = None

    def covers(self, size_mm: float) -> bool:
        return self.range_mm[0] <= size_mm <= self.range_mm[1]

    def age(self, size_mm: float, error_mm: float) -> Age:
        """`error_mm` is the half width of the measurement's own 95% interval, and widens the age's."""
        days = self.days(size_mm)
        low, high = self.limits(size_mm, days)
        error_days = error_mm * (days - self.days(size_mm - _SMALL_STEP_MM)) / _SMALL_STEP_MM
        return Age(days, (days - hypot(days - low, error_days), days + hypot(high - days, error_days)))


def around(days: float, half_width_days: float) -> tuple[float, float]:
    return days - half_width_days, days + half_width_days


def late_dating_limits(_mm: float, days: float) -> tuple[float, float]:
    """One week at 14 weeks and two at 26 (Papageorghiou 2016); three in the third trimester (ACOG 700)."""
    return around(days, float(np.interp(days / 7, (14, 26, 28), (7, 14, 21))))
