"""The text at the start of a NRRD or MHA file. ITK does not pass on its units, nor where the voxels lie."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fetalus.images.native_paths import alias, ascii_folder, ascii_path

_LONGEST_HEADER_BYTES = 64_000_000
_DATA_FILE_LINE = re.compile(rb"^(data ?file: |ElementDataFile\s*=\s*)[^\r\n]*", re.MULTILINE)


@dataclass(frozen=True)
class HeaderText:
    path: Path
    fields: dict[str, str]  # by names in lower case without spaces
    length_bytes: int

    @property
    def data_path(self) -> Path | None:
        """The one file that holds the voxels. None if they are spread over several."""
        name = self.fields.get("datafile") or self.fields.get("elementdatafile", "LOCAL")
        if name.upper() == "LOCAL":
            return self.path
        return None if re.match(r"LIST\b|\S*%\d*d\S* +-?\d", name) else self.path.parent / name

    def words(self, field: str) -> list[str]:
        """One for each axis, quoted or not."""
        found = re.findall(r'"([^"]*)"|(\([^)]*\)|\S+)', self.fields.get(field, "").lower())
        return [(quoted or bare).strip() for quoted, bare in found]


def read_header_text(path: Path) -> HeaderText:
    """Without fields for any other format."""
    fields: dict[str, str] = {}
    is_nrrd = path.name.lower().endswith((".nrrd", ".nhdr"))
    if not (is_nrrd or path.name.lower().endswith((".mha", ".mhd"))):
        return HeaderText(path, fields, 0)
    with path.open("rb") as file:
        while "elementdatafile" not in fields and (line := file.readline(_LONGEST_HEADER_BYTES - file.tell())):
            if is_nrrd and not line.strip():
                break
            name, found, value = os.fsdecode(_as_utf8(line)).partition(": " if is_nrrd else "=")
            if found:
                fields[name.lower().replace(" ", "")] = value.strip()
        return HeaderText(path, fields, file.tell())


@contextmanager
def path_for_itk(text: HeaderText) -> Iterator[str]:
    """ITK also wants the ending in lower case."""
    path, data_path = text.path, text.data_path
    ending = ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()
    if data_path is None:
        yield str(path)
    elif data_path == path or (f"{path.absolute()}{data_path}".isascii() and path.suffix == ending):
        with ascii_path(path, ending) as plain:
            yield str(plain)
    else:
        with ascii_folder() as folder, path.open("rb") as file:
            alias(data_path, folder / "voxels")
            (folder / f"image{ending}").write_bytes(_DATA_FILE_LINE.sub(rb"\1voxels", file.read(text.length_bytes)))
            yield str(folder / f"image{ending}")


def _as_utf8(line: bytes) -> bytes:
    """Old programs on Windows write Latin-1."""
    try:
        line.decode()
    except UnicodeDecodeError:
        return line.decode("latin-1").encode() if os.name == "nt" else line
    return line
