"""Dates and ages as people type them."""

import functools
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from numbers import Real

from fetalus import InputError

_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TIME_OF_DAY = re.compile(r"[ T]+\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?$", re.IGNORECASE)


def as_date(given: object) -> date | None:
    if isinstance(given, str):
        return parse_date(given)
    if given is not None and (not isinstance(given, date) or given != given):  # pandas' NaT is unequal to itself
        raise InputError(f"{given!r} is not a date. Write it as YYYY-MM-DD.")
    return given.date() if isinstance(given, datetime) else given


def as_age_days(given: object) -> float | None:
    if isinstance(given, str):
        return parse_age_days(given)
    if given is not None and not (isinstance(given, Real) and math.isfinite(given)):
        raise InputError(f"{given!r} is not an age. Give days, or text such as 20w3d.")
    return given if given is None or isinstance(given, int) else float(given)


def parse_date(text: str, others: Iterable[str] = ()) -> date:
    """Any common spelling with a four-digit year, unless it could be two different days.

    `others` are written by the same hand. They settle the order of day and month if they allow only one.
    """
    by_format = _readings(text)
    if len(set(by_format.values())) > 1:
        orders = {next(iter(own)) for other in others if len(own := _readings(other)) == 1} & set(by_format)
        by_format = {order: by_format[order] for order in orders} or by_format
    readings = set(by_format.values())
    if len(readings) > 1:
        first, second = sorted(readings)
        raise InputError(f"The date {text} is ambiguous: it could be {first} or {second}. Write it as YYYY-MM-DD.")
    if not readings or not 1950 < min(readings).year < 2200:
        raise InputError(f"{text!r} is not a date. Write it as YYYY-MM-DD.")
    return readings.pop()


@functools.lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, date]:
    spaced = re.sub(r"[-/.,\s]+", " ", _TIME_OF_DAY.sub("", text)).strip()
    spaced, readings = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", spaced), {}
    for pattern in _FORMATS:
        with suppress(ValueError):
            readings[pattern] = datetime.strptime(spaced, pattern).date()
    return readings


def parse_age_days(text: str) -> int:
    """20w3d, 20+3, 20w or 143d. A bare 20.3 is refused: it is used both for 20w3d and for 20.3 weeks."""
    compact = re.sub(r"\s", "", text.lower())
    if match := re.fullmatch(r"(\d\d?)(?:w|[w+]([0-6])d?)", compact):
        days = 7 * int(match[1]) + int(match[2] or 0)
    elif match := re.fullmatch(r"(\d{1,3})d", compact):
        days = int(match[1])
    else:
        raise InputError(f"{text!r} is not a clear age. Write weeks and days as 20w3d or 20+3, or days as 143d.")
    return days
