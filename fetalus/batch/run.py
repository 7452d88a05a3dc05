"""Measures files and folders, and goes on where an earlier run into the same folder stopped."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fetalus import InputError, __version__
from fetalus.arrays import Record
from fetalus.batch import fingerprints
from fetalus.batch.discovery import find_inputs
from fetalus.batch.fingerprints import fingerprint
from fetalus.batch.groups import Grouping
from fetalus.batch.inputs import output_stem
from fetalus.batch.journal import JournalLine
from fetalus.batch.patients import require_one_patient
from fetalus.batch.pool import InThisProcess, Pool
from fetalus.batch.request import Request, Response
from fetalus.batch.table import Row, Table
from fetalus.images.files import needs_isolation
from fetalus.images.input import Input
from fetalus.images.scale import SizeMm
from fetalus.images.tables import PixelSizes
from fetalus.inference import core_count
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measuring import Job, Scales
from fetalus.measuring.ordered import submitted_ahead
from fetalus.measuring.records import job_from, job_record
from fetalus.measuring.stills import checked_correction
from fetalus.result import Result
from fetalus.rows import Listed

if TYPE_CHECKING:
    from fetalus.batch.folder import OutputFolder
    from fetalus.reports.case_files import Extras

log = logging.getLogger(__name__)
_MOST_HEAVY_WORKERS = 4  # for the other methods: ITK takes about 1 GB in each
_FILES_A_WORKER = 8  # starting one costs about as much as measuring these


@dataclass(frozen=True, kw_only=True)
class Options:
    pixel_size_mm: SizeMm | None = None
    pixel_sizes: PixelSizes | None = None
    table: Table | None = None
    group_by: str | None = None
    out: Path | None = None
    structured_report: bool = False
    steps: bool = False
    workers: int = 0  # 0 uses all cores
    then: "Callable[[OutputFolder], None] | None" = None  # writes further files, once all is measured
    has_audit: bool = True  # False leaves report.html to `then`


@dataclass(frozen=True)
class _Item:
    request: Request
    entry: JournalLine | None = None  # to be filled in, or finished in an earlier run
    is_finished: bool = False


class Batch:
    """Iterate to measure. Results come in the order of `inputs`, and are written as they come.

    Raises InputError for one patient's dates with several patients' files, an ambiguous row of `pixel_sizes`, a model
    that does not fit, or a locked output folder. A file that cannot be read gives a result with the status `error`.
    """

    def __init__(
        self,
        paths: Iterable[Input | Path | str],
        job: Job,
        options: Options | None = None,
        executor: Executor | None = None,
    ) -> None:
        checked_correction(job, None)
        sources = [Input.of(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
        if any(source.pixels is not None for source in sources):
            raise InputError("A batch takes files. Use fetalus.measure for an array.")
        self.inputs, given = find_inputs(sources), [source.path for source in sources]
        self._options, self._executor = options or Options(), executor
        if self._options.table:
            self.inputs = _with_rows(self.inputs, self._options.table)
        self._grouping = Grouping(self._options.group_by, self._options.table) if self._options.group_by else None
        self._is_one_file = len(self.inputs) == 1 and self.inputs[0].is_one_file and {self.inputs[0].path} == set(given)
        if (job.mask or job.choice is not None) and not self._is_one_file:
            raise InputError(f"A {'mask' if job.mask else 'choice'} belongs to one image. Give a single file with it.")
        require_one_patient(job.pregnancy, self.inputs)
        if self._options.pixel_sizes:
            self._options.pixel_sizes.require_one_file_a_row(source.path for source in self.inputs)
        cores = self._options.workers or (
            core_count() if job.method == DEFAULT_METHOD else min(core_count(), _MOST_HEAVY_WORKERS)
        )
        self._workers = min(cores, -(-len(self.inputs) // _FILES_A_WORKER))
        self._job = replace(
            job, threads=job.threads or (1 if executor else max(1, min(4, cores // max(1, self._workers))))
        )
        self._model_version = " ".join(finder.model_version or "" for _, finder in self._job.finders())

    def __iter__(self) -> Iterator[Result]:
        is_light = self._is_one_file and not needs_isolation(self.inputs[0].path)
        executor = self._executor or (InThisProcess() if is_light else None)
        with ExitStack() as closer:
            folder, extras = self._open_folder(closer)
            pool = closer.enter_context(closing(Pool(self._workers, executor)))
            items = (self._item(source, folder, extras) for source in self.inputs)
            ahead = 4 * (self._options.workers or core_count())
            for item, future in submitted_ahead(items, lambda item: _submit(item, pool), ahead):
                response = pool.answer(item.request, future)
                if folder and item.entry:
                    entry = replace(item.entry, listed=self._listed(item.request.input, response.result))
                    if item.is_finished:
                        folder.enter(entry)
                    else:
                        folder.add(_filled(entry, response), response.files, in_use=self._job.mask)
                yield response.result
            if folder:
                folder.finish(has_audit=self._options.has_audit)
                if self._options.then:
                    self._options.then(folder)

    def _listed(self, source: Input, result: Result) -> Listed:
        row = (self._options.table and self._options.table.of(source.path)) or Row()
        group = self._grouping.of(source, row, result.dating.scan_month) if self._grouping else None
        return Listed(row.cells, row.manual_mm, group)

    def _open_folder(self, closer: ExitStack) -> "tuple[OutputFolder | None, Extras | None]":
        if self._options.out is None:
            return None, None
        from fetalus.batch.folder import OutputFolder
        from fetalus.reports.case_files import Extras

        folder = closer.enter_context(closing(OutputFolder(self._options.out)))
        return folder, Extras(self._options.structured_report, self._options.steps)

    def _item(self, source: Input, folder: "OutputFolder | None", extras: "Extras | None") -> _Item:
        options = self._options
        listed = options.pixel_sizes.of(source.path) if options.pixel_sizes else None
        listed = source.given.pixel_size_mm or listed
        scales = Scales(listed or options.pixel_size_mm) if self._is_one_file else Scales(listed, options.pixel_size_mm)
        job = replace(self._job, pregnancy=self._job.pregnancy.with_dates_of(source.given.dates))
        request = Request(source, job, scales, extras)
        if folder is None:
            return _Item(request)
        key, contents = source.absolute().name, fingerprint(source)
        settings = settings_of(request, self._model_version)
        entry = JournalLine(
            path=key,
            name=folder.name_for(key, output_stem(source.path)),
            fingerprint=contents,
            settings=settings,
            result=Result(task=request.job.task, status="error"),
        )
        before = folder.journal.newest(request.job.task, key)
        if before is None:
            return _Item(request, entry)
        if (
            (before.fingerprint, _as_written_today(before.settings)) == (contents, settings)
            and before.result.status != "error"
            and folder.has_files(before)
        ):
            return _Item(request, before, is_finished=True)
        entry = replace(entry, review=_review_of(before, contents, folder))
        return _Item(replace(request, review=entry.review_in_force), entry)


def _with_rows(inputs: list[Input], table: Table) -> list[Input]:
    table.require_one_file_a_row(source.path for source in inputs)
    if unused := table.names_without(Path(source.name_of(file)) for source in inputs for file in source.files):
        log.warning("%s: no file matches %d of the rows, such as %r.", table.table, len(unused), unused[0])
    return [replace(source, given=row.given) if (row := table.of(source.path)) else source for source in inputs]


def settings_of(request: Request, model: str | None) -> Record:
    settings: Record = {
        "job": job_record(request.job),
        "scales": asdict(request.scales),
        "extras": request.extras and asdict(request.extras),
    }
    settings |= {"model": model, "version": __version__, "mask": request.job.mask and fingerprint(request.job.mask)}
    if not request.input.is_one_file:
        source = request.input.absolute()
        settings["input"] = {"files": source.files, "archive": source.archive}
    return dict(json.loads(json.dumps(settings)))


def _as_written_today(settings: Record) -> Record:
    """An older journal lacks the keys that a job has gained since."""
    return {**settings, "job": json.loads(json.dumps(job_record(job_from(settings["job"]))))}


def _review_of(before: JournalLine, contents: str, folder: "OutputFolder") -> Record | None:
    """Release 0.1.0 knew a detached header only by its own bytes. Its review holds if the pixels are older than it."""
    review, source = before.review, before.input
    is_from_then = review and review["fingerprint"] == before.fingerprint == fingerprints.of_file(source.path)
    if review and is_from_then and (pixels := fingerprints.data_files(source)):
        written = [path for ending in before.endings if (path := folder.path / (before.name + ending)).exists()]
        if written and max(path.stat().st_mtime for path in pixels) <= max(path.stat().st_mtime for path in written):
            return {**review, "fingerprint": contents}
    return review


def _submit(item: _Item, pool: Pool) -> "Future[Response]":
    if not (item.is_finished and item.entry):
        return pool.submit(item.request)
    future: Future[Response] = Future()
    future.set_result(Response(replace(item.entry.result, file=item.request.input.label), {}))
    return future


def _filled(entry: JournalLine, response: Response) -> JournalLine:
    result = response.result
    if entry.review and not entry.review_in_force:
        result = result.noted("The file has changed since it was reviewed. That review is kept in results.jsonl.")
    return replace(entry, result=result, automatic=response.automatic)
