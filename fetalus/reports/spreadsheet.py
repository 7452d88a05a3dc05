"""Lines of CSV that a spreadsheet shows as they are."""

import csv
import io
import re
from collections.abc import Iterable

# Spreadsheets run what starts like a formula, and turn what looks like a number or a date into one.
_NOT_PLAIN_TEXT = re.compile(r"\s*[=+\-@]|[\t\r]|[\d\s.,/:eE+-]+$")
# These come to no harm: a number in a copied cell, and a UID.
_HARMLESS = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d+)?|\d+(\.\d+){4,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def header_line(columns: Iterable[str]) -> bytes:
    # Without the byte order mark, Excel takes UTF-8 for its local code page.
    return "\ufeff".encode() + csv_line(columns)


def row_line(row: dict[str, object]) -> bytes:
    return _line(value if _is_date(column, value) else _cell(value) for column, value in row.items())


def csv_line(values: Iterable[object]) -> bytes:
    return _line(map(_cell, values))


def _is_date(column: str, value: object) -> bool:
    return column.endswith(("date", "lmp")) and isinstance(value, str) and _DATE.fullmatch(value) is not None


def _cell(value: object) -> object:
    if isinstance(value, str) and _NOT_PLAIN_TEXT.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode(errors="backslashreplace")
