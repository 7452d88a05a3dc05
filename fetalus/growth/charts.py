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


class DicomCode(NamedTuple):
    value: str
    scheme: str
    meaning: str


class OutsideChart(ValueError):
    """The chart does not cover this. The message says what to do instead."""


def weeks_and_days(days: float) -> str:
    weeks, rest = divmod(round(days), 7)
    return f"{weeks}w{rest}d"
