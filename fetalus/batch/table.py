"""The user's table of what is known about each file."""

import difflib
import logging
from dataclasses import dataclass, field
from pathlib import Path

from fetalus import InputError
from fetalus.exams.biometry import all_quantities
from fetalus.growth.dates import parse_date
from fetalus.growth.dating import Pregnancy
from fetalus.images.input import Given
from fetalus.images.tables import FileColumn, by_file, folded, letters, parse_length_mm, parse_pixel_size, read_rows

log = logging.getLogger(__name__)
_PIXEL_SIZE, _KNOWN_AGE = "pixel size(mm)", "known age"
_DATES = {"scan date": "scan_date", "lmp": "lmp", "due date": "established_due_date"}
_NO_VALUE = ("", "-", "na", "n/a", "nan", "#n/a")
_MISSPELLED_FROM = 0.8  # difflib's likeness


@dataclass(frozen=True)
class Row:
    given: Given = field(default_factory=Given)
    manual_mm: dict[str, float] = field(default_factory=dict)  # by the quantity's key
    cells: dict[str, str] = field(default_factory=dict)  # as they are written, by column


Table = FileColumn[Row]


def read_table(path: Path) -> Table:
    """CSV or .xlsx, with a row for each `filename`. Raises InputError for a cell that is none of its kind, or is
    ambiguous. docs/studies.md lists the columns.
    """
    sizes = [quantity for quantity in all_quantities() if quantity.unit == "mm"]
    manual = {name: q.key for q in sizes for name in (f"manual {q.name}(mm)", f"{q.dicom.meaning.lower()} (mm)")}
    known = (_PIXEL_SIZE, "patient", "fetus", *_DATES, _KNOWN_AGE, *manual)
    rows = read_rows(path, ("filename",), known)
    _report_misspelled(path, list(rows[0]) if rows else [], known)
    days = {row[column] for row in rows for column in _DATES if column in row}
    spellings: dict[tuple[str, str], str] = {}

    def parsed(cells: dict[str, str]) -> Row:
        row = {column: text for column, text in cells.items() if text.lower() not in _NO_VALUE}
        patient, fetus = (
            spellings.setdefault((column, folded(text)), text) or None
            for column, text in ((column, cells.get(column, "")) for column in ("patient", "fetus"))
        )
        dates = {name: parse_date(row[column], days) for column, name in _DATES.items() if column in row}
        pregnancy = Pregnancy(**dates, known_age_days=row.get(_KNOWN_AGE))  # type: ignore[arg-type]
        return Row(
            Given(parse_pixel_size(row[_PIXEL_SIZE]) if _PIXEL_SIZE in row else None, patient, fetus, pregnancy),
            {key: parse_length_mm(row[column]) for column, key in manual.items() if column in row},
            {column: text for column, text in cells.items() if column},
        )

    if not rows:
        raise InputError(f"{path}: has no rows below its header.")
    return by_file(path, rows, "row", parsed)


def _report_misspelled(path: Path, columns: list[str], known: tuple[str, ...]) -> None:
    unused = {letters(name): name for name in known if name not in columns}
    for column in (column for column in columns if column not in known):
        if like := difflib.get_close_matches(letters(column), unused, 1, _MISSPELLED_FROM):
            log.warning("%s: the column %r is only copied. Did you mean %r?", path, column, unused[like[0]])
