"""One input: what gets one result, and where its files are."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.growth.dates import as_age_days
from fetalus.growth.dating import Pregnancy
from fetalus.images.archive import open_archive, unpack
from fetalus.images.exam_tags import ExamTags
from fetalus.images.files import open_file
from fetalus.images.scale import SizeMm, as_size_mm
from fetalus.images.scan import Scan, to_gray
from fetalus.images.series import open_series
from fetalus.images.volume import Volume


@dataclass(frozen=True)
class Given:
    """What the user says of one input. It beats what its file says, and what is given for many."""

    pixel_size_mm: SizeMm | None = None
    patient: str | None = None
    fetus: str | None = None
    dates: Pregnancy = Pregnancy()


@dataclass(frozen=True)
class Input:
    """A file or the slices of one volume, on disk or in an archive; or an array. Make one with `Input.of`."""

    name: str  # the path of its first file; in an archive, that is study.zip/MEMBER
    files: tuple[str, ...]  # paths, or the names of the archive's members
    archive: str | None = None
    exam: ExamTags = ExamTags()  # as far as listing it showed
    fault: str | None = None  # why it cannot be read, if listing it showed that
    given: Given = Given()
    pixels: Gray | None = field(default=None, compare=False, repr=False)  # of an array, which has no files

    @classmethod
    def of(
        cls,
        source: "Input | str | os.PathLike[str] | Array",
        *,
        pixel_size_mm: float | SizeMm | None = None,
        patient: str | None = None,
        fetus: str | None = None,
        scan_date: date | str | None = None,
        lmp: date | str | None = None,
        due_date: date | str | None = None,
        known_age: float | str | None = None,
    ) -> "Input":
        """A file, a folder, an archive or an array of rows by columns, with what you know of it.

        `pixel_size_mm` is one number or (width, height). `patient` and `fetus` are any labels: inputs with equal ones
        belong together. Dates may be text, and `known_age` is in days or as "20w3d". Raises InputError for a bad value.
        """
        known: dict[str, Any] = dict(zip(Pregnancy.DATES, (scan_date, lmp, due_date), strict=True))
        patient, fetus = (None if label is None else str(label) for label in (patient, fetus))
        given = Given(
            as_size_mm(pixel_size_mm), patient, fetus, Pregnancy(**known, known_age_days=as_age_days(known_age))
        )
        if isinstance(source, Input):
            return source if given == Given() else replace(source, given=given)
        if isinstance(source, str | os.PathLike):
            return cls(os.fspath(source), (os.fspath(source),), given=given)
        if not hasattr(source, "__array_interface__"):
            raise InputError(f"An input is a path or an array, not {type(source).__name__}.")
        return cls("array", (), given=given, pixels=to_gray(np.asarray(source)))

    @classmethod
    def member(cls, archive: Path | str, name: str) -> "Input":
        return cls(f"{archive}{os.sep}{name}", (name,), str(archive))

    @property
    def path(self) -> Path:
        """To match and to name things by. It can be opened only if `archive` is None."""
        return Path(self.name)

    @property
    def label(self) -> str:
        """The name as text. A byte that is not UTF-8 is spelled out, as in caf\\xe9.png."""
        return os.fsencode(self.name).decode(errors="backslashreplace")

    @property
    def is_one_file(self) -> bool:
        return self.archive is None and len(self.files) == 1

    def name_of(self, file: str) -> str:
        """The name that one of its files would have as an input of its own."""
        return Input.member(self.archive, file).name if self.archive else file

    def absolute(self) -> "Input":
        if self.archive:
            return replace(Input.member(os.path.abspath(self.archive), self.files[0]), files=self.files)
        return Input(os.path.abspath(self.name), tuple(map(os.path.abspath, self.files)))

    @contextmanager
    def on_disk(self) -> Iterator["Input"]:
        """The same input with files that can be opened. What is unpacked for it is deleted afterward."""
        if self.fault:
            raise InputError(self.fault)
        if self.archive is None:
            yield self
            return
        with tempfile.TemporaryDirectory(prefix="fetalus-", ignore_cleanup_errors=True) as folder:
            with open_archive(Path(self.archive)) as archive:
                paths = unpack(archive, self.files, Path(folder))
            yield replace(self, files=tuple(map(str, paths)), archive=None)

    @contextmanager
    def opened(self) -> Iterator[Scan | Volume]:
        """Frames can be read only inside the block. Raises InputError, as `open_file` does."""
        if (pixels := self.pixels) is not None:
            yield Scan((pixels.shape[1], pixels.shape[0]), 1, lambda _start: iter([pixels]))
            return
        with self.on_disk() as local:
            paths = [Path(file) for file in local.files]
            yield open_series(paths) if len(paths) > 1 else open_file(paths[0])
