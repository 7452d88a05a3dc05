"""Measures files and folders, and goes on where an earlier run into the same folder stopped."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fetalus import InputError, __version__
from fetalus.batch.inputs import list_inputs, output_stem
from fetalus.batch.journal import Entry
from fetalus.batch.pool import InThisProcess, Pool
from fetalus.batch.work import Done, Work
from fetalus.images.files import needs_isolation
from fetalus.images.scale import SizeMm
from fetalus.images.tables import PixelSizes
from fetalus.inference import core_count
from fetalus.measuring import Job, Scales
from fetalus.measuring.ordered import submitted_ahead
from fetalus.measuring.records import Record, job_record
from fetalus.measuring.stills import model_version
from fetalus.result import Result

if TYPE_CHECKING:
    from fetalus.batch.folder import OutputFolder
    from fetalus.reports.case_files import Extras

_HASHED_UP_TO_BYTES = 256 * 10**6
_MOST_WORKERS_WITH_ITK = 4  # each takes about 1 GB
_FILES_A_WORKER = 8  # starting one costs about as much as measuring these


@dataclass(frozen=True, kw_only=True)
class Options:
    pixel_size_mm: SizeMm | None = None
    pixel_sizes: PixelSizes | None = None
    out: Path | None = None
    structured_report: bool = False
    steps: bool = False
    hc18_submission: bool = False
    workers: int = 0  # 0 uses all cores


@dataclass(frozen=True)
class _Item:
    work: Work
    entry: Entry | None = None  # to be filled in, or finished in an earlier run
    is_finished: bool = False


class Batch:
    """Iterate to measure. Results come in the order of `inputs`, and are written as they come."""

    def __init__(
        self, paths: Iterable[Path | str], job: Job, options: Options | None = None, executor: Executor | None = None
    ) -> None:
        given = [Path(path) for path in paths]
        self.inputs = list(list_inputs(given))
        self._options, self._executor = options or Options(), executor
        self._is_one_file = len(self.inputs) == 1 and given[0] == self.inputs[0]
        if job.mask and not self._is_one_file:
            raise InputError("A mask belongs to one image. Give a single file with it.")
        cores = self._options.workers or (
            core_count() if job.method == "neural" else min(core_count(), _MOST_WORKERS_WITH_ITK)
        )
        self._workers = min(cores, -(-len(self.inputs) // _FILES_A_WORKER))
        self._job = replace(
            job, threads=job.threads or (1 if executor else max(1, min(4, cores // max(1, self._workers))))
        )
        self._model_version = model_version(self._job)

    def __iter__(self) -> Iterator[Result]:
        folder, extras = self._open_folder()
        is_light = self._is_one_file and not needs_isolation(self.inputs[0])
        with closing(Pool(self._workers, self._executor or (InThisProcess() if is_light else None))) as pool:
            items = (self._item(path, folder, extras) for path in self.inputs)
            ahead = 4 * (self._options.workers or core_count())
            for item, future in submitted_ahead(items, lambda item: _submit(item, pool), ahead):
                done = pool.answer(item.work, future)
                if folder and item.entry and not item.is_finished:
                    folder.add(_filled(item.entry, done), done.files, in_use=self._job.mask)
                yield done.result
        if folder:
            folder.finish(self._options.hc18_submission)

    def _open_folder(self) -> "tuple[OutputFolder | None, Extras | None]":
        if self._options.out is None:
            return None, None
        from fetalus.batch.folder import OutputFolder
        from fetalus.reports.case_files import Extras

        return OutputFolder(self._options.out), Extras(self._options.structured_report, self._options.steps)

    def _item(self, path: Path, folder: "OutputFolder | None", extras: "Extras | None") -> _Item:
        options = self._options
        listed = options.pixel_sizes.of(path) if options.pixel_sizes else None
        scales = Scales(listed or options.pixel_size_mm) if self._is_one_file else Scales(listed, options.pixel_size_mm)
        work = Work(path, self._job, scales, extras)
        if folder is None:
            return _Item(work)
        key, contents = os.path.abspath(path), fingerprint(path)
        settings = settings_of(work, self._model_version)
        entry = Entry(
            path=key,
            name=folder.name_for(key, output_stem(path)),
            fingerprint=contents,
            settings=settings,
            result=Result(task=work.job.task, status="error"),
        )
        before = folder.journal.newest(work.job.task, key)
        if before is None:
            return _Item(work, entry)
        if (
            (before.fingerprint, before.settings) == (contents, settings)
            and before.result.status != "error"
            and folder.has_files(before)
        ):
            return _Item(work, before, is_finished=True)
        entry = replace(entry, review=before.review)
        return _Item(replace(work, review=entry.review_in_force), entry)


def settings_of(work: Work, model: str | None) -> Record:
    settings: Record = {
        "job": job_record(work.job),
        "scales": asdict(work.scales),
        "extras": work.extras and asdict(work.extras),
    }
    settings |= {"model": model, "version": __version__, "mask": work.job.mask and fingerprint(work.job.mask)}
    return dict(json.loads(json.dumps(settings)))


def fingerprint(path: Path) -> str:
    try:
        status = path.stat()
        if status.st_size > _HASHED_UP_TO_BYTES or not path.is_file():
            return f"{status.st_size} bytes at {status.st_mtime_ns}"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _submit(item: _Item, pool: Pool) -> "Future[Done]":
    if not (item.is_finished and item.entry):
        return pool.submit(item.work)
    future: Future[Done] = Future()
    future.set_result(Done(replace(item.entry.result, file=str(item.work.path)), {}))
    return future


def _filled(entry: Entry, done: Done) -> Entry:
    result = done.result
    if entry.review and not entry.review_in_force:
        result = result.noted("The file has changed since it was reviewed. That review is kept in results.jsonl.")
    return replace(entry, result=result, automatic=done.automatic)
