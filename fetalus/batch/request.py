"""What one worker does with one input."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fetalus import InputError
from fetalus.arrays import Record
from fetalus.images.input import Input
from fetalus.measuring import Job, Scales, measure_file
from fetalus.measuring.files import unread
from fetalus.measuring.records import correction_from, job_from
from fetalus.result import Result

if TYPE_CHECKING:
    from fetalus.reports.case_files import Extras


@dataclass(frozen=True)
class Request:
    input: Input
    job: Job
    scales: Scales
    extras: "Extras | None" = None  # None writes no files
    review: Record | None = None  # a person's, from an earlier run on the same contents

    @property
    def path(self) -> Path:
        return self.input.path


@dataclass(frozen=True)
class Response:
    result: Result
    files: dict[str, bytes]
    automatic: Result | None = None


def do(request: Request) -> Response:
    try:
        with request.input.on_disk() as local:
            return _measure(replace(request, input=local))
    except InputError as error:
        return failed(request, str(error))


def _measure(request: Request) -> Response:
    measured, automatic = measure_file(request.input, request.job, request.scales), None
    if review := request.review:
        automatic, seen_with = measured.result, job_from(review["job"])
        job = replace(request.job, frame=seen_with.frame, plane=seen_with.plane)
        scales = replace(request.scales, given_mm=tuple(review["given_mm"])) if review["given_mm"] else request.scales
        measured = measure_file(request.input, job, scales, correction_from(review["correction"]))
        # Someone who only agreed with the old outline has not seen the new one.
        is_same_model = measured.result.model_version == review["model_version"]
        measured = replace(
            measured, result=replace(measured.result, reviewed=measured.result.corrected or is_same_model)
        )
    if request.extras is None:
        return Response(measured.result, {})
    from fetalus.reports.case_files import case_files

    return Response(*case_files(measured, request.input, request.extras), automatic)


def failed(request: Request, reason: str) -> Response:
    return Response(unread(request.input, request.job, reason), {})


def failed_with(request: Request, error: Exception) -> Response:
    return failed(request, f"Measuring failed ({type(error).__name__}: {' '.join(str(error).split())[:200]}).")
