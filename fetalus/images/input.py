"""One input: what gets one result, and where its files are."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fetalus import InputError
from fetalus.images.archive import open_archive, unpack
from fetalus.images.exam_tags import ExamTags
from fetalus.images.files import open_file
from fetalus.images.scan import Scan
from fetalus.images.series import open_series
from fetalus.images.volume import Volume


@dataclass(frozen=True)
class Input:
    """A file or the slices of one volume, on disk or in an archive."""

    name: str  # the path of its first file; in an archive, that is study.zip/MEMBER
    files: tuple[str, ...]  # paths, or the names of the archive's members
    archive: str | None = None
    exam: ExamTags = ExamTags()  # as far as listing it showed
    fault: str | None = None  # why it cannot be read, if listing it showed that

    @classmethod
    def of(cls, source: "Input | Path | str") -> "Input":
        return source if isinstance(source, Input) else cls(str(source), (str(source),))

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
        with self.on_disk() as local:
            paths = [Path(file) for file in local.files]
            yield open_series(paths) if len(paths) > 1 else open_file(paths[0])
