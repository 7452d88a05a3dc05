"""An output folder. What an earlier run left there is moved aside, never overwritten."""

import filecmp
import itertools
import logging
import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import filelock

from fetalus import InputError
from fetalus.batch.inputs import EARLIER_FOLDER, EARLIER_RUN_FORMAT, JOURNAL_NAME
from fetalus.batch.journal import Journal, JournalLine, append_whole
from fetalus.images.tables import folded
from fetalus.reports import spreadsheet
from fetalus.reports.case_files import overlay_ending
from fetalus.reports.page import Case, Report
from fetalus.reports.study import Study
from fetalus.result import Result
from fetalus.rows import result_row

log = logging.getLogger(__name__)
TABLE_NAME, REPORT_NAME, _LOCK_NAME = "results.csv", "report.html", ".lock"
_WAIT_FOR_LOCK_S = 2


class OutputFolder:
    """Locked against other writers until it is closed, or this process ends."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.study = Study()  # as of the last `finish`
        self._earlier: Path | None = None
        self._lock = filelock.FileLock(path / _LOCK_NAME, thread_local=False)
        try:
            self._lock.acquire(_WAIT_FOR_LOCK_S)
        except filelock.Timeout as error:
            raise InputError(
                f"Another batch is writing to {path}. Wait for it to end, or choose another output folder."
            ) from error
        try:
            (path / JOURNAL_NAME).touch()
            self.journal = Journal(path / JOURNAL_NAME)
            self.journal.mend_end()
            self._write_table()
        except BaseException:
            self.close()
            raise
        self._taken_names = set(map(folded, self.journal.paths_named))
        # Release 0.1.0 had no lock, and could give two inputs one name. Whose files it names is unknown.
        self.journal.names = {
            path: name for path, name in self.journal.names.items() if len(self.journal.paths_named[name]) == 1
        }

    def close(self) -> None:
        self._lock.release()

    def name_for(self, input_path: str, stem: str) -> str:
        """The stem, numbered if another input has it. Some disks do not tell upper from lower case."""
        if input_path not in self.journal.names:
            names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
            self.journal.names[input_path] = next(name for name in names if folded(name) not in self._taken_names)
            self._taken_names.add(folded(self.journal.names[input_path]))
        return self.journal.names[input_path]

    def has_files(self, entry: JournalLine) -> bool:
        return self.journal.names.get(entry.path) == entry.name and all(
            (self.path / (entry.name + ending)).exists() for ending in entry.endings
        )

    def add(self, entry: JournalLine, files: dict[str, bytes], in_use: Path | None = None) -> None:
        """Files first, so that a row never names what is missing. `in_use` is an input, which must stay as it is."""
        before = self.journal.newest(entry.task, entry.path)
        for ending in {*(before.endings if before else ()), *files}:
            path = self.path / (entry.name + ending)
            if in_use and path.exists() and path.samefile(in_use):
                continue
            if ending in files:
                self.write(path, [files[ending]])
            elif path.exists():
                self.set_aside(path)
        self.enter(replace(entry, endings=tuple(files)))

    def enter(self, entry: JournalLine) -> None:
        """Into the journal and the table, unless it stands there already."""
        before, column_count = self.journal.newest(entry.task, entry.path), len(self.journal.columns)
        if before is None or entry.line() != before.line():
            self.journal.add(entry)
            if len(self.journal.columns) == column_count:
                append_whole(self.path / TABLE_NAME, self._row(entry))
            else:
                self._write_table(keep_earlier=False)

    def finish(self, keep_earlier: bool = True, has_audit: bool = True) -> None:
        """One row for each input, the tables of a study, and the report."""
        self._write_table(keep_earlier)
        cases = (Case(entry.result, self.picture_of(entry), entry.listed) for entry in self.journal)
        report = Report(cases)
        self.study = report.study
        for name, rows in report.study.tables().items():
            if rows:
                lines = [spreadsheet.header_line(rows[0]), *map(spreadsheet.row_line, rows)]
                self.write(self.path / name, lines, keep_earlier)
            elif self.journal.columns and (self.path / name).exists():
                self.set_aside(self.path / name)
        if has_audit:
            self.write(self.path / REPORT_NAME, [report.html()], keep_earlier)

    def picture_of(self, entry: JournalLine) -> Path | None:
        return self.path / (entry.name + overlay_ending(entry.result)) if entry.endings else None

    def _write_table(self, keep_earlier: bool = True) -> None:
        header = spreadsheet.header_line([*Result(task=None, status="error").to_row(), *self.journal.columns])
        self.write(self.path / TABLE_NAME, itertools.chain([header], map(self._row, self.journal)), keep_earlier)

    def _row(self, entry: JournalLine) -> bytes:
        listed = dict.fromkeys(self.journal.columns) | entry.listed.columns
        return spreadsheet.row_line(result_row(entry.result, entry.automatic, entry.name) | listed)

    def write(self, path: Path, chunks: Iterable[bytes], keep_earlier: bool = True) -> None:
        draft = self.path / f".writing-{os.getpid()}"
        try:
            with draft.open("wb") as file:
                file.writelines(chunks)
            if path.exists():
                filecmp.clear_cache()
                if filecmp.cmp(draft, path, shallow=False):
                    return
                if keep_earlier:
                    self.set_aside(path)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def set_aside(self, path: Path) -> None:
        if self._earlier is None or (self._earlier / path.name).exists():
            self._earlier = self.path / EARLIER_FOLDER / datetime.now().strftime(EARLIER_RUN_FORMAT)
            self._earlier.mkdir(parents=True)
            log.warning("Earlier outputs that this run replaces are kept in %s", self._earlier)
        shutil.move(path, self._earlier / path.name)
