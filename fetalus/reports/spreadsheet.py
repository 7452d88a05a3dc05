"""Lines of CSV that a spreadsheet shows as they are."""

import csv
import io
import re
from collections.abc import Iterable

from fetalus.result import Result

# Spreadsheets run what starts like a formula, and turn what looks like a number or a date into one.
_NOT_PLAIN_TEXT = re.compile(r"\s*[=+\-@]|[\t\r]|[\d\s.,/:eE+-]+$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def header_line() -> bytes:
    # Without the byte order mark, Excel takes UTF-8 for its local code page.
    return "\ufeff".encode() + csv_line(Result(task=None, status="error").to_row())


def row_line(row: dict[str, object]) -> bytes:
    return _line(value if _is_date(column, value) else _cell(value) for column, value in row.items())


def csv_line(values: Iterable[object]) -> bytes:
    return _line(map(_cell, values))


def _is_date(column: str, value: object) -> bool:
    return column.endswith(("_date", "lmp")) and isinstance(value, str) and _DATE.fullmatch(value) is not None


def _cell(value: object) -> object:
    if isinstance(value, str) and _NOT_PLAIN_TEXT.match(value):
        return f"'{value}"
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode(errors="backslashreplace")
