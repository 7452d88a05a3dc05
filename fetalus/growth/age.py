"""Gestational age from size."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, hypot, log, sqrt

import numpy as np

from fetalus.growth.charts import CHART_TITLES, Z_95, Measure, OutsideChart

LARGEST_DATING_CRL_MM = 84.0


@dataclass(frozen=True)
class AgeEquation:
    citation: str
    range_mm: tuple[float, float]
    days: Callable[[float], float]
    # The 95% limits in days, from the size in mm and the age in days.
    limits: Callable[[float, float], tuple[float, float]]
    is_table_checked: bool = True


@dataclass(frozen=True)
class Age:
    days: float
    interval_days: tuple[float, float]


def _around(days: float, half_width_days: float) -> tuple[float, float]:
    return days - half_width_days, days + half_width_days


def _late_dating_limits(_mm: float, days: float) -> tuple[float, float]:
    """One week at 14 weeks and two at 26 (Papageorghiou 2016); three in the third trimester (ACOG 700)."""
    return _around(days, float(np.interp(days / 7, (14, 26, 28), (7, 14, 21))))


def _hadlock_hc_limits(mm: float, days: float) -> tuple[float, float]:
    bands_weeks = ((144, 1.19), (219, 1.48), (280, 2.06), (325, 2.98))
    return _around(days, 7 * next((weeks for top_mm, weeks in bands_weeks if mm <= top_mm), 3.20))


def _hadlock_crl_days(mm: float) -> float:
    cm = mm / 10
    return 7 * exp(1.684969 + 0.315646 * cm - 0.049306 * cm**2 + 0.004057 * cm**3 - 0.000120456 * cm**4)


AGE_EQUATIONS: dict[tuple[str, Measure], AgeEquation] = {
    ("intergrowth", "hc"): AgeEquation(
        "Papageorghiou 2016, Ultrasound Obstet Gynecol 48:719",
        (98, 300),
        lambda mm: exp(0.05970 * log(mm) ** 2 + 6.409e-9 * mm**3 + 3.3258),
        _late_dating_limits,
    ),
    ("intergrowth", "crl"): AgeEquation(
        "Papageorghiou 2014, Ultrasound Obstet Gynecol 44:641",
        (15, LARGEST_DATING_CRL_MM),
        lambda mm: 40.9041 + 3.21585 * sqrt(mm) + 0.348956 * mm,
        lambda mm, days: _around(days, Z_95 * (2.39102 + 0.0193474 * mm)),
    ),
    ("hadlock", "hc"): AgeEquation(
        "Hadlock 1984, Radiology 152:497",
        (68, 360),
        lambda mm: 7 * (8.96 + 0.540 * mm / 10 + 0.0003 * (mm / 10) ** 3),
        _hadlock_hc_limits,
    ),
    # Outer to inner. The range is the study's 14 to 42 weeks.
    ("hadlock", "bpd"): AgeEquation(
        "Hadlock 1984, Radiology 152:497",
        (23.8, 101.7),
        lambda mm: 7 * (9.54 + 1.482 * mm / 10 + 0.1676 * (mm / 10) ** 2),
        _late_dating_limits,
        is_table_checked=False,
    ),
    ("hadlock", "crl"): AgeEquation(
        "Hadlock 1992, Radiology 182:501",
        (2, LARGEST_DATING_CRL_MM),
        _hadlock_crl_days,
        lambda _, days: _around(days, 0.08 * days),
        is_table_checked=False,
    ),
    ("robinson", "crl"): AgeEquation(
        "Robinson and Fleming 1975, Br J Obstet Gynaecol 82:702",
        (5, LARGEST_DATING_CRL_MM),
        lambda mm: 8.052 * sqrt(mm) + 23.73,
        lambda _, days: _around(days, 4.7),
    ),
    ("verburg", "crl"): AgeEquation(
        "Verburg 2008, Ultrasound Obstet Gynecol 31:388",
        (5, 70),
        lambda mm: 7 * exp(1.4653 + 0.001737 * mm + 0.2313 * log(mm)),
        lambda _, days: (days * exp(-0.0459 * Z_95), days * exp(0.0459 * Z_95)),
    ),
}


def age_from_size(measure: Measure, size_mm: float, chart: str, error_mm: float = 0.0) -> Age:
    """`error_mm` is the half width of the measurement's own 95% interval, and widens the age's."""
    equation = AGE_EQUATIONS.get((chart, measure))
    if equation is None:
        raise OutsideChart(
            f"{CHART_TITLES[chart]} has no dating equation for the {measure.upper()}.{_others(measure, size_mm)}"
        )
    if not equation.range_mm[0] <= size_mm <= equation.range_mm[1]:
        raise OutsideChart(_why_outside(measure, size_mm, chart, equation.range_mm))
    days = equation.days(size_mm)
    low, high = equation.limits(size_mm, days)
    error_days = error_mm * (days - equation.days(size_mm - 0.01)) / 0.01
    return Age(days, (days - hypot(days - low, error_days), days + hypot(high - days, error_days)))


def _why_outside(measure: Measure, size_mm: float, chart: str, range_mm: tuple[float, float]) -> str:
    if measure == "crl" and size_mm > LARGEST_DATING_CRL_MM:
        return f"A CRL dates only up to {LARGEST_DATING_CRL_MM:g} mm: date by HC."
    covered = f"{CHART_TITLES[chart]} dates by {measure.upper()} only from {range_mm[0]:g} to {range_mm[1]:g} mm"
    advice = ": date by CRL." if measure != "crl" and size_mm < range_mm[0] else "."
    return covered + advice + _others(measure, size_mm)


def _others(measure: Measure, size_mm: float) -> str:
    titles = [
        CHART_TITLES[chart]
        for (chart, of), equation in AGE_EQUATIONS.items()
        if of == measure and equation.range_mm[0] <= size_mm <= equation.range_mm[1]
    ]
    return f" You can choose a chart that covers this size: {', '.join(titles)}." if titles else ""
