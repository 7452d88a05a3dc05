"""Tables as people save them, and tables with a row for each file."""

import csv
import io
import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from fetalus import InputError
from fetalus.images.workbooks import sheets

MAX_TABLE_BYTES = 200_000_000
Value = TypeVar("Value")
_NameParts = tuple[str, ...]


def read_rows(path: Path, required: tuple[str, ...] = (), optional: tuple[str, ...] = ()) -> list[dict[str, str]]:
    """Rows by column name, from CSV or .xlsx. Empty rows, and titles above the `required` columns, are passed over.

    The `required` and `optional` names match in any case and spacing. Other columns keep their own spelling.
    """
    spelled = {letters(name): name for name in (*required, *optional)}
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_TABLE_BYTES // 10**6} MB.")
        for lines in sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _readings(path):
            rows = (cells for line in lines if any(cells := [cell.strip() for cell in line]))
            for header in rows:
                names = [spelled.get(letters(cell), cell) for cell in header]
                if set(required) <= set(names):
                    return [_named(cells, names, path) for cells in rows]
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: cannot be read ({error}).") from error
    raise InputError(f"{path}: needs a header row with the columns {' and '.join(map(repr, required))}.")


def _readings(path: Path) -> Iterator[Iterable[list[str]]]:
    """By each separator in turn."""
    from bs4 import UnicodeDammit

    # A byte order mark decides, or else the first that fits. Statistical detectors garble short tables in UTF-8.
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    return (csv.reader(io.StringIO(text, None), delimiter=one, skipinitialspace=True) for one in ",;\t")


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _named(cells: list[str], names: list[str], path: Path) -> dict[str, str]:
    if any(cells[len(names) :]):
        raise InputError(f"{path}: the row {cells} has more cells than the header. Is a decimal comma unquoted?")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}: has two columns named {twice[0]!r}.")
    return dict(zip(names, cells + [""] * len(names), strict=False))


def parse_length_mm(text: str) -> float:
    """A positive number, with a decimal point or comma."""
    try:
        length_mm = float(text.lower().removesuffix("mm").replace(",", "."))
    except ValueError:
        length_mm = math.nan
    if not 0 < length_mm < math.inf:
        raise InputError(f"{text!r} is not a positive number of millimeters.")
    return length_mm


def parse_pixel_size(text: str) -> tuple[float, float]:
    """One length, or width and height as 0.12x0.15."""
    width, _, height = text.lower().partition("x")
    return parse_length_mm(width), parse_length_mm(height or width)


def folded(name: str) -> str:
    """Alike in any letter case and Unicode form: macOS stores an accent apart, and pasted text has no-break spaces."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())


@dataclass(frozen=True)
class FileColumn(Generic[Value]):
    """A table's values by file name. A name may carry folders, to tell two files of one name apart."""

    table: Path
    rows: dict[_NameParts, tuple[str, Value]]  # the name as it is written, and the value

    def of(self, file: Path) -> Value | None:
        return self.rows[key][1] if (key := self._key(file)) else None

    def require_one_file_a_row(self, files: Iterable[Path]) -> None:
        first_of: dict[_NameParts, Path] = {}
        for file in files:
            first = first_of.setdefault(key, file) if (key := self._key(file)) else file
            if key and first != file and os.path.realpath(first) != os.path.realpath(file):
                raise InputError(
                    f"{self.table}: the row {self.rows[key][0]} is ambiguous: it fits both {first} and {file}. "
                    "Put the folder before the name, or rename one file."
                )

    def names_without(self, files: Iterable[Path]) -> list[str]:
        """The rows that fit none of these files."""
        used = set(map(self._key, files))
        return [name for key, (name, _) in self.rows.items() if key not in used]

    def _key(self, file: Path) -> _NameParts | None:
        parts = _parts(os.path.abspath(file))
        return next((parts[start:] for start in range(len(parts)) if parts[start:] in self.rows), None)


PixelSizes = FileColumn[tuple[float, float]]


def read_file_column(path: Path, column: str, what: str, parse: Callable[[str], Value]) -> FileColumn[Value]:
    """`column` by `filename`. A row with an empty cell gives nothing. `what` names the value in messages."""
    rows = (row for row in read_rows(path, required=("filename", column)) if row[column])
    return by_file(path, rows, what, lambda row: parse(row[column]))


def by_file(
    path: Path, rows: Iterable[dict[str, str]], what: str, parse: Callable[[dict[str, str]], Value]
) -> FileColumn[Value]:
    values: dict[_NameParts, tuple[str, Value]] = {}
    for name, row in ((row["filename"], row) for row in rows if row["filename"]):
        try:
            value = parse(row)
        except InputError as error:
            raise InputError(f"{path}: the {what} of {name}: {error}") from error
        if values.setdefault(_parts(name), (name, value))[1] != value:
            raise InputError(f"{path}: gives {name} two different {what}s.")
    return FileColumn(path, values)


def read_pixel_sizes(path: Path) -> PixelSizes:
    """Read HC18's table: `filename` and `pixel size(mm)`."""
    return read_file_column(path, "pixel size(mm)", "pixel size", lambda text: (parse_length_mm(text),) * 2)


def _parts(name: str) -> _NameParts:
    return tuple(part for part in re.split(r"[\\/]", folded(name)) if part not in ("", ".", ".."))
