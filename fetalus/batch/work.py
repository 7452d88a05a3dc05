"""What one worker does with one input."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fetalus import InputError
from fetalus.images.input import Input
from fetalus.measuring import Job, Scales, measure_file
from fetalus.measuring.files import unread
from fetalus.measuring.records import Record, correction_from, job_from
from fetalus.result import Result

if TYPE_CHECKING:
    from fetalus.reports.case_files import Extras


@dataclass(frozen=True)
class Work:
    input: Input
    job: Job
    scales: Scales
    extras: "Extras | None" = None  # None writes no files
    review: Record | None = None  # a person's, from an earlier run on the same contents

    @property
    def path(self) -> Path:
        return self.input.path


@dataclass(frozen=True)
class Done:
    result: Result
    files: dict[str, bytes]
    automatic: Result | None = None


def do(work: Work) -> Done:
    try:
        with work.input.on_disk() as local:
            return _measure(replace(work, input=local))
    except InputError as error:
        return failed(work, str(error))


def _measure(work: Work) -> Done:
    measured, automatic = measure_file(work.input, work.job, work.scales), None
    if review := work.review:
        automatic, seen_with = measured.result, job_from(review["job"])
        job = replace(work.job, frame=seen_with.frame, plane=seen_with.plane)
        scales = replace(work.scales, given_mm=tuple(review["given_mm"])) if review["given_mm"] else work.scales
        measured = measure_file(work.input, job, scales, correction_from(review["correction"]))
        # Someone who only agreed with the old outline has not seen the new one.
        is_same_model = measured.result.model_version == review["model_version"]
        measured = replace(
            measured, result=replace(measured.result, reviewed=measured.result.corrected or is_same_model)
        )
    if work.extras is None:
        return Done(measured.result, {})
    from fetalus.reports.case_files import case_files

    return Done(*case_files(measured, work.input, work.extras), automatic)


def failed(work: Work, reason: str) -> Done:
    return Done(unread(work.input, work.job, reason), {})


def failed_with(work: Work, error: Exception) -> Done:
    return failed(work, f"Measuring failed ({type(error).__name__}: {' '.join(str(error).split())[:200]}).")
