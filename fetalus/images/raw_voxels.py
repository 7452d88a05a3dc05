"""Streams a volume's voxels into 8 bits. ITK would first hold all of them at their full depth."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fetalus.arrays import Array
from fetalus.images.header_text import HeaderText
from fetalus.images.levels import runs_to_bytes

_RUN_BYTES = 1 << 22
_GZIP_OR_ZLIB = 47
_NIFTI_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_NIFTI_1_HEADER_BYTES = 348


@dataclass(frozen=True)
class RawVoxels:
    path: Path
    stored_type: str
    is_compressed: bool
    start_byte: int = 0  # in the file
    skipped_bytes: int = 0  # from there, after inflating

    def read(self, shape: tuple[int, ...]) -> Array:
        return runs_to_bytes(lambda: self._runs(math.prod(shape)), shape, np.dtype(self.stored_type))

    def _runs(self, count: int) -> Iterator[Array]:
        kind, rest, to_skip = np.dtype(self.stored_type), b"", self.skipped_bytes
        for piece in self._pieces():
            rest, to_skip = rest + piece[to_skip:], max(0, to_skip - len(piece))
            run = np.frombuffer(rest, kind, min(count, len(rest) // kind.itemsize))
            rest, count = rest[run.nbytes :], count - len(run)
            yield run
            if not count:
                return
        raise EOFError(f"{count:,} voxels are missing")

    def _pieces(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.start_byte)
            yield from _inflated(file) if self.is_compressed else iter(lambda: file.read(_RUN_BYTES), b"")


def raw_voxels(text: HeaderText, itk_type: str) -> RawVoxels | None:
    """For a volume of single values. None for the rare layouts, which are left to ITK."""
    if not text.fields:
        return _of_nifti(text.path)
    fields = {name: value.lower() for name, value in text.fields.items()}
    encoding = fields.get("encoding", "gzip" if fields.get("compresseddata") == "true" else "raw")
    skips = any(fields.get(name, "0") != "0" for name in ("byteskip", "lineskip", "headersize"))
    is_plain = encoding in ("raw", "gzip", "gz") and fields.get("binarydata") != "false" and not skips
    if not (is_plain and text.data_path and text.data_path.is_file()):
        return None
    orders = [fields.get(name) for name in ("endian", "binarydatabyteordermsb", "elementbyteordermsb")]
    order = ">" if "big" in orders or "true" in orders else "<"
    return RawVoxels(
        text.data_path, order + itk_type, encoding != "raw", text.length_bytes * (text.data_path == text.path)
    )


def _of_nifti(path: Path) -> RawVoxels | None:
    with path.open("rb") as file:
        is_compressed = file.read(2) == b"\x1f\x8b"
    header = RawVoxels(path, "u1", is_compressed).read((_NIFTI_1_HEADER_BYTES,)).tobytes()
    for order in "<>":
        length, code, offset, slope = (
            np.frombuffer(header, order + kind, 1, at).item()
            for kind, at in (("i4", 0), ("i2", 70), ("f4", 108), ("f4", 112))
        )
        # A rising slope and an intercept do not matter once the values are brought to 8 bits.
        if length == _NIFTI_1_HEADER_BYTES and code in _NIFTI_TYPES and offset > length and not slope < 0:
            return RawVoxels(path, order + _NIFTI_TYPES[code], is_compressed, skipped_bytes=int(offset))
    return None


def _inflated(file: BinaryIO) -> Iterator[bytes]:
    inflater, packed = zlib.decompressobj(_GZIP_OR_ZLIB), b""
    while True:
        packed = packed or file.read(_RUN_BYTES // 4)
        piece = inflater.decompress(packed, _RUN_BYTES)
        if not (packed or piece):
            return
        yield piece
        packed = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        if inflater.eof:  # a gzip file may have several members
            inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
