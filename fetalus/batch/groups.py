"""The group of an audit that an input belongs to."""

from pathlib import Path

from fetalus import InputError
from fetalus.batch.table import Row, Table
from fetalus.images.files import is_dicom
from fetalus.images.input import Input
from fetalus.images.tables import letters

_TAGS = {"operator": ("OperatorsName",), "machine": ("Manufacturer", "ManufacturerModelName", "StationName")}
_MONTH = "month"
UNKNOWN = "unknown"


class Grouping:
    """By a column of the table or, where it has none of that name, by operator, machine or month."""

    def __init__(self, name: str, table: Table | None) -> None:
        columns = list(next(iter(table.rows.values()))[1].cells) if table and table.rows else []
        self._column = next((column for column in columns if letters(column) == letters(name)), None)
        self._name, self._spellings = letters(name), dict[str, str]()
        if self._column is None and self._name not in (*_TAGS, _MONTH):
            raise InputError(f"Cannot group by {name!r}. Choose from: {', '.join([*columns, *_TAGS, _MONTH])}.")

    def of(self, source: Input, row: Row, month: str | None) -> str:
        if self._column:
            text = row.cells.get(self._column, "")
        else:
            text = (month or "") if self._name == _MONTH else _from_tags(source, _TAGS[self._name])
        text = " ".join(text.split()) or UNKNOWN
        return self._spellings.setdefault(text.casefold(), text)


def _from_tags(source: Input, keywords: tuple[str, ...]) -> str:
    from fetalus.images.dicom import read_tags

    try:
        with source.on_disk() as local:
            path = Path(local.files[0])
            if not is_dicom(path):
                return ""
            tags = read_tags(path)
            return " ".join(str(tags.get(keyword) or "") for keyword in keywords).replace("^", " ")
    except (InputError, OSError):  # its own row says why
        return ""
