"""CSV tables as people save them, and the table of pixel sizes."""

import csv
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

from fetalus import InputError

MAX_TABLE_BYTES = 200_000_000


def read_rows(path: Path, required: tuple[str, ...] = ()) -> list[dict[str, str]]:
    """Rows by lower-case column name. Empty rows, and titles above the `required` columns, are passed over."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_TABLE_BYTES // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t":
            lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = (cells for line in lines if any(cells := [cell.strip() for cell in line]))
            for header in rows:
                spelled = {_letters(name): name for name in required}
                names = [spelled.get(_letters(cell), cell.lower()) for cell in header]
                if set(required) <= set(names):
                    return [_named(cells, names, required, path) for cells in rows]
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: cannot be read ({error}).") from error
    raise InputError(f"{path}: needs a header row with the columns {' and '.join(map(repr, required))}.")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _named(cells: list[str], names: list[str], required: tuple[str, ...], path: Path) -> dict[str, str]:
    if any(cells[len(names) :]):
        raise InputError(f"{path}: the row {cells} has more cells than the header. Is a decimal comma unquoted?")
    if twice := [name for name in required if names.count(name) > 1]:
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


@dataclass(frozen=True)
class PixelSizes:
    """Pixel sizes by file name. A name may carry folders, to tell two files of one name apart."""

    by_name: dict[tuple[str, ...], float]

    def of(self, image: Path) -> tuple[float, float] | None:
        parts = _parts(str(image.absolute()))
        for start in range(len(parts)):
            if size_mm := self.by_name.get(parts[start:]):
                return size_mm, size_mm
        return None


def read_pixel_sizes(path: Path) -> PixelSizes:
    """Read HC18's table: `filename` and `pixel size(mm)`. A row without a size gives none."""
    by_name: dict[tuple[str, ...], float] = {}
    for row in read_rows(path, required=("filename", "pixel size(mm)")):
        name, text = row["filename"], row["pixel size(mm)"]
        if name and text:
            try:
                size_mm = parse_length_mm(text)
            except InputError as error:
                raise InputError(f"{path}: the pixel size of {name}: {error}") from error
            if by_name.setdefault(_parts(name), size_mm) != size_mm:
                raise InputError(f"{path}: gives {name} two different pixel sizes.")
    return PixelSizes(by_name)


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[\\/]", name.casefold()) if part not in ("", "."))
