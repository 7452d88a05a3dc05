"""Names of the charts, and what they have in common."""

from typing import Literal

Measure = Literal["hc", "bpd", "ofd", "crl"]

DATING_CHARTS = ("intergrowth", "hadlock", "robinson", "verburg")
GROWTH_CHARTS = ("intergrowth", "hadlock", "who")
CHART_TITLES = {
    "intergrowth": "INTERGROWTH-21st",
    "hadlock": "Hadlock",
    "robinson": "Robinson",
    "verburg": "Verburg",
    "who": "WHO",
}
Z_95 = 1.959964
TERM_DAYS = 280


class OutsideChart(ValueError):
    """The chart does not cover this. The message says what to do instead."""


def outer_inner_bpd_mm(outer_outer_mm: float) -> float:
    """Hadlock and WHO put the far caliper inside the skull. The estimate is Wong's (2018)."""
    return -0.403458 + 0.9714153 * outer_outer_mm


def weeks_and_days(days: float) -> str:
    weeks, rest = divmod(round(days), 7)
    return f"{weeks}w{rest}d"
