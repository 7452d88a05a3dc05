"""The files in which a MetaImage or NRRD header keeps its pixels."""

import itertools
import re
from collections.abc import Callable
from typing import IO

_ENDINGS = (".mhd", ".mha", ".nhdr", ".nrrd")
_HEADER_BYTES = 2**20
_MOST_FILES = 100_000
_FIELD = re.compile(rb"^(?:ElementDataFile\s*=|data ?file:)[ \t]*(.*?)[ \t\r]*$", re.MULTILINE | re.IGNORECASE)
_NUMBERED = re.compile(r"(.*%\d*d\S*)\s+(-?\d+)\s+(-?\d+)(?:\s+(-?[1-9]\d*))?(?:\s+\d+)?")


def data_file_names(name: str, open_bytes: Callable[[str], IO[bytes]]) -> list[str]:
    """Relative to the header's folder. Some may not exist, and there are none for a file that holds its own pixels."""
    if not name.lower().endswith(_ENDINGS):
        return []
    with open_bytes(name) as file:
        header = file.read(_HEADER_BYTES)
    field = _FIELD.search(header)
    if field is None or field[1].upper() == b"LOCAL":
        return []
    value, *lines = (line.strip() for line in header[field.start(1) :].decode(errors="surrogateescape").split("\n"))
    if re.fullmatch(r"LIST(\s.*)?", value):
        return list(filter(None, lines))
    if (numbered := _NUMBERED.fullmatch(value)) and value.count("%") == 1:
        first, last, step = (int(number or 1) for number in numbered.groups()[1:])
        numbers = range(first, last + (1 if step > 0 else -1), step)
        return [numbered[1] % number for number in itertools.islice(numbers, _MOST_FILES)]
    # MetaImage also looks for a packed file.
    return [value, f"{value}.gz", f"{value}.Z"]
