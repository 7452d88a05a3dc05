"""Measures files by their views, and makes exams and pregnancies of the results."""

import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fetalus import InputError
from fetalus.batch.run import Batch, Options
from fetalus.exams.exam import Exam
from fetalus.exams.grouping import Scanned, group_into_histories
from fetalus.exams.history import History
from fetalus.growth.dating import Pregnancy
from fetalus.images.exam_tags import are_different_patients
from fetalus.images.files import is_dicom
from fetalus.images.input import Input
from fetalus.measuring import Job
from fetalus.measuring.files import pregnancy_of_input
from fetalus.result import Result

if TYPE_CHECKING:
    from fetalus.batch.folder import OutputFolder

log = logging.getLogger(__name__)
EXAMS_TABLE_NAME = "exams.csv"
_OF_A_PREGNANCY = re.compile(r"pregnancy-\d+(\.html|-exam-\d+\.sr\.dcm)")


def job_for_exams(known: Pregnancy, threads: int = 0) -> Job:
    return Job(pregnancy=replace(known, dates_each_image=False), threads=threads)


def scanned(source: Input, result: Result, known: Pregnancy) -> Scanned:
    folder = None if source.pixels is not None else str(Path(source.absolute().name).parent)
    own = source.given
    return Scanned(result, pregnancy_of_input(known, source), source.exam, own.patient, own.fetus, folder)


class ExamBatch:
    """Iterate to measure each input, or `run`. Then `histories` has the pregnancies, and `unread` the files in none."""

    def __init__(
        self, paths: Iterable[Input | Path | str], known: Pregnancy, options: Options, executor: Executor | None = None
    ) -> None:
        self._known, self._has_structured_reports = known, options.structured_report
        options = replace(options, structured_report=False, has_audit=False, then=self._write)
        self._batch = Batch(paths, job_for_exams(known), options, executor)
        self.inputs = self._batch.inputs
        self.histories: list[History] = []
        self.unread: list[Result] = []

    def __iter__(self) -> Iterator[Result]:
        scans = []
        for index, result in enumerate(self._batch):
            scans.append(scanned(self.inputs[index], result, self._known))
            if len(scans) == len(self.inputs):  # before the batch goes on to write
                self._group(scans)
            yield result

    def run(self) -> list[History]:
        deque(self, maxlen=0)
        return self.histories

    def _group(self, scans: list[Scanned]) -> None:
        def is_nobodys(scan: Scanned) -> bool:
            return scan.result.status == "error" and not (scan.patient or scan.tags.patient or scan.tags.study_uid)

        self.unread = [scan.result for scan in scans if is_nobodys(scan)]
        self.histories = group_into_histories(scan for scan in scans if not is_nobodys(scan))

    def _write(self, folder: "OutputFolder") -> None:
        from fetalus.batch.folder import REPORT_NAME
        from fetalus.reports import exam_pages, spreadsheet

        entries = {source.label: folder.journal.newest(None, source.absolute().name) for source in self.inputs}
        pictures = {label: path for label, entry in entries.items() if entry and (path := folder.picture_of(entry))}
        rows, written, pages = [], set(), {}
        for count, history in enumerate(self.histories, start=1):
            stem = f"pregnancy-{count}"
            pages[f"{stem}.html"] = history
            files = {f"{stem}.html": exam_pages.pregnancy_html(history, pictures)}
            for number, exam in enumerate(history.exams, start=1):
                rows.append(exam.to_row() | {"report": f"{stem}.html"})
                if self._has_structured_reports and (report := self._structured_report(exam)):
                    files[f"{stem}-exam-{number}.sr.dcm"] = report
            for name, contents in files.items():
                folder.write(folder.path / name, [contents])
            written |= set(files)
        # What an earlier run numbered so may be another patient's.
        for path in list(folder.path.iterdir()):
            if _OF_A_PREGNANCY.fullmatch(path.name) and path.name not in written:
                folder.set_aside(path)
        header = spreadsheet.header_line([*Exam(()).to_row(), "report"])
        folder.write(folder.path / EXAMS_TABLE_NAME, [header, *map(spreadsheet.row_line, rows)])
        folder.write(folder.path / REPORT_NAME, [exam_pages.index_html(pages, self.unread, folder.study)])

    def _structured_report(self, exam: Exam) -> bytes | None:
        from fetalus.reports.exam_sr import exam_report
        from fetalus.reports.structured_report import why_not_written

        used = {image.file for image in exam.images if image.status == "measured"}
        try:
            if are_different_patients(source.exam.patient for source in self.inputs if source.label in used):
                raise InputError("Its images are of different patients by their tags.")
            with ExitStack() as unpacked:
                on_disk = (unpacked.enter_context(source.on_disk()) for source in self.inputs if source.label in used)
                paths = {source.label: list(map(Path, source.files)) for source in on_disk}
                sources = {label: files for label, files in paths.items() if is_dicom(files[0])}
                return exam_report(exam, sources) if sources else None
        except (ValueError, TypeError) as error:
            log.warning("%s, %s: %s", exam.patient, exam.dating.scan_date, why_not_written(error))
            return None
