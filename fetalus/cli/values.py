"""Option texts to values."""

import os
from argparse import Namespace
from pathlib import Path

from fetalus.growth.charts import DATING_CHARTS
from fetalus.growth.dates import parse_age_days, parse_date
from fetalus.growth.dating import Pregnancy


def pregnancy_of(arguments: Namespace, chart: str | None = None) -> Pregnancy:
    scan_date, lmp, due_date = (
        parse_date(t) if t is not None else None for t in (arguments.scan_date, arguments.lmp, arguments.due_date)
    )
    return Pregnancy(
        scan_date=scan_date,
        lmp=lmp,
        established_due_date=due_date,
        known_age_days=None if arguments.known_age is None else parse_age_days(arguments.known_age),
        chart=arguments.chart or chart or DATING_CHARTS[0],
        is_chart_chosen=bool(arguments.chart or chart),
        growth_chart=arguments.growth_chart,
    )


def data_folders(arguments: Namespace) -> list[Path]:
    return list(arguments.data or [Path(os.environ.get("FETALUS_DATA", "../shared/data"))])


def printable(text: object) -> str:
    """A file's name cannot start a new line, or steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in str(text))
