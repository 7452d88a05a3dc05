"""Puts a person's review of a case into an output folder."""

import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from fetalus import InputError
from fetalus.batch.fingerprints import fingerprint
from fetalus.batch.folder import OutputFolder
from fetalus.batch.inputs import JOURNAL_NAME, output_stem
from fetalus.batch.journal import Journal, JournalLine
from fetalus.images.scale import SizeMm
from fetalus.images.volume import Cut
from fetalus.measuring import Correction, Job, Measured
from fetalus.measuring.records import correction_record, job_record
from fetalus.reports.case_files import Extras, case_files
from fetalus.reports.pass_rates import badness


def cases_to_review(out: Path, task: str) -> list[str]:
    """A batch's inputs that could be read, the worst first."""
    if not (out / JOURNAL_NAME).is_file():
        raise InputError(f"{out} holds no results. Run the batch first.")
    entries = (
        entry
        for entry in Journal(out / JOURNAL_NAME)
        if entry.task == task and entry.result.status != "error" and "job" in entry.settings
    )
    return [path for _, path in sorted((badness(entry.result), entry.path) for entry in entries)]


def case_to_review(out: Path, task: str | None, path: str) -> JournalLine:
    entry = Journal(out / JOURNAL_NAME).newest(task, path)
    if entry is None or fingerprint(entry.input) != entry.fingerprint:
        raise InputError(f"{path} has changed or moved since it was measured. Run the batch again.")
    return entry


def save_review(
    out: Path, path: str, measured: Measured, job: Job, correction: Correction, given_mm: SizeMm | None
) -> None:
    """Update the case's row and files. The automatic values stay beside the new ones."""
    with closing(OutputFolder(out)) as folder:
        before = case_to_review(out, job.task, path)
        result = replace(measured.result, file=before.result.file, reviewed=True)
        day = result.dating.scan_date or before.result.dating.scan_date
        result = replace(result, dating=replace(result.dating, scan_date=day))
        with before.input.on_disk() as local:
            result, files = case_files(replace(measured, result=result), local, Extras(**before.settings["extras"]))
        review = {
            "job": job_record(replace(job, frame=result.frame, plane=result.volume_plane)),
            "correction": correction_record(correction),
            "fingerprint": before.fingerprint,
            "given_mm": given_mm,
            "model_version": result.model_version,
        }
        folder.add(replace(before, result=result, automatic=before.automatic or before.result, review=review), files)
        # Opening the folder has set aside a table that someone edited, and the journal holds all the rest.
        folder.finish(keep_earlier=False)


def export_case(
    out: Path, measured: Measured, automatic: Measured, source: Path | None, extras: Extras, placed: Cut
) -> None:
    """Write one case as a batch would. `source` is None for an image that came from no file."""
    name = str(source or measured.result.file)
    result, files = case_files(replace(measured, result=replace(measured.result, file=name)), source, extras, placed)
    stem = output_stem(source) if source else re.sub(r"[^\w -]", "_", name)
    with closing(OutputFolder(out)) as folder:
        # Each export gets a row of its own, which no later export or batch replaces.
        key = f"{name} (export {sum(map(len, folder.journal.paths_named.values())) + 1})"
        entry = JournalLine(
            path=key,
            name=folder.name_for(key, stem),
            fingerprint=fingerprint(source) if source else "",
            settings={},
            result=result,
            automatic=automatic.result,
        )
        folder.add(entry, files)
        folder.finish()
