"""results.jsonl: every result ever written to a folder, one a line. Lines are only added, so none is lost."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fetalus import InputError
from fetalus.arrays import Record
from fetalus.images.input import Input
from fetalus.result import Result
from fetalus.rows import Listed

JOURNAL_FORMAT = 2


@dataclass(frozen=True, kw_only=True)
class JournalLine:
    path: str  # of the input, absolute
    name: str  # with which its output files begin
    fingerprint: str  # of the input's contents
    settings: Record  # all else that the result depends on
    result: Result
    endings: tuple[str, ...] = ()  # of its output files
    automatic: Result | None = None  # what a review replaced
    review: Record | None = None  # the correction, with its frame, plane and scale
    listed: Listed = field(default_factory=Listed)

    @property
    def task(self) -> str | None:
        """As it was asked for: None if the view was to decide."""
        return self.settings["job"]["task"] if "job" in self.settings else self.result.task

    @property
    def input(self) -> Input:
        stored = self.settings.get("input") or {"files": [self.path], "archive": None}
        return Input(self.path, tuple(stored["files"]), stored["archive"])

    @property
    def review_in_force(self) -> Record | None:
        """A review holds only for the contents that were looked at."""
        return self.review if self.review and self.review["fingerprint"] == self.fingerprint else None

    def line(self) -> bytes:
        results = {"result": self.result.to_record(), "automatic": self.automatic and self.automatic.to_record()}
        return (
            json.dumps({"format": JOURNAL_FORMAT, **vars(self), **results, "listed": asdict(self.listed)}).encode()
            + b"\n"
        )


class Journal:
    """Holds only where the newest line of each input begins. Opening it changes nothing: a batch may be writing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[tuple[str | None, str], int] = {}
        self.names: dict[str, str] = {}
        self.paths_named: defaultdict[str, set[str]] = defaultdict(set)
        self.columns: dict[str, None] = {}  # that any line has from a table, in order
        self._whole_bytes, self._ends_in_newline = 0, True
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not (line.endswith(b"\n") or _is_json(line)):  # torn by a kill or a full disk
                    break
                if line.strip():
                    self._index(self._parsed(line, number), self._whole_bytes)
                self._whole_bytes, self._ends_in_newline = self._whole_bytes + len(line), line.endswith(b"\n")

    def mend_end(self) -> None:
        """Before anything is added. An editor may have dropped the last newline."""
        if self._path.stat().st_size > self._whole_bytes:
            os.truncate(self._path, self._whole_bytes)
        if not self._ends_in_newline:
            append_whole(self._path, b"\n")

    def __iter__(self) -> Iterator[JournalLine]:
        with self._path.open("rb") as file:
            for offset in self._offsets.values():
                file.seek(offset)
                yield self._parsed(file.readline())

    def newest(self, task: str | None, path: str) -> JournalLine | None:
        if (offset := self._offsets.get((task, path))) is None:
            return None
        with self._path.open("rb") as file:
            file.seek(offset)
            return self._parsed(file.readline())

    def add(self, entry: JournalLine) -> None:
        line = entry.line()
        self._index(entry, append_whole(self._path, line))

    def _index(self, entry: JournalLine, offset: int) -> None:
        # A volume replaces the rows that its slices had, alone or as part of another.
        source = entry.input
        for file in source.files[1:]:
            self._offsets.pop((entry.task, source.name_of(file)), None)
        self._offsets[entry.task, entry.path] = offset
        self.names[entry.path] = entry.name
        self.columns |= dict.fromkeys(entry.listed.columns)
        self.paths_named[entry.name].add(entry.path)

    def _parsed(self, line: bytes, number: int = 0) -> JournalLine:
        try:
            values = json.loads(line)
            if values.pop("format") > JOURNAL_FORMAT:
                raise InputError("it was written by a newer version of FetalUltrasound")
            if Path(values["name"]).name != values["name"]:
                raise InputError("its name holds a folder")
            results = {key: values[key] and Result.from_record(values[key]) for key in ("result", "automatic")}
            results["listed"] = Listed(**values.get("listed", {}))
            return JournalLine(**{**values, **results, "endings": tuple(values["endings"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self._path}: line {number} cannot be read ({error}). Choose another output folder."
            ) from error


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def append_whole(path: Path, line: bytes) -> int:
    """Add all of a line or none of it, and return where it begins."""
    with path.open("ab", buffering=0) as file:
        offset, rest = file.tell(), memoryview(line)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except BaseException:
            file.truncate(offset)
            raise
    return offset
