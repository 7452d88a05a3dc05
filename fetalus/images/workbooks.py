"""The cells of an Excel workbook, as text."""

import warnings
import zipfile
from datetime import datetime
from pathlib import Path

from fetalus import InputError

_MOST_UNPACKED_BYTES = 500_000_000


def sheets(path: Path) -> list[list[list[str]]]:
    """Each sheet's rows. A formula gives its stored value, and a date is YYYY-MM-DD."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        if unpacked_bytes <= _MOST_UNPACKED_BYTES:
            with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles and extensions
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # some programs state too few
                return [[list(map(_text, row)) for row in sheet.values] for sheet in book.worksheets]
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{path}: cannot be read as a workbook. Save it as .xlsx, without a password.") from error
    raise InputError(f"{path}: unpacks to more than the limit of {_MOST_UNPACKED_BYTES // 10**6} MB.")


def _text(value: object) -> str:
    return "" if value is None else str(value.date() if isinstance(value, datetime) else value)
