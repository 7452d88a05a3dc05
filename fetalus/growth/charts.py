"""Names of the charts, and what they have in common."""

from typing import NamedTuple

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
HADLOCK_1984 = "Hadlock 1984, Radiology 152:497"


class DicomCode(NamedTuple):
    value: str
    scheme: str
    meaning: str


class OutsideChart(ValueError):
    """The chart does not cover this. The message says what to do instead."""


def weeks_and_days(days: float) -> str:
    weeks, rest = divmod(round(days), 7)
    return f"{weeks}w{rest}d"


def ordinal(number: int) -> str:
    return f"{number}{'th' if number // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
