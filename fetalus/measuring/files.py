"""Any input file to one result. What cannot be read becomes a result too."""

from dataclasses import dataclass, replace
from pathlib import Path

from fetalus import InputError
from fetalus.growth.dating import Pregnancy
from fetalus.images.exam_tags import ExamTags
from fetalus.images.input import Input
from fetalus.images.scale import Calibration, SizeMm, as_size_mm
from fetalus.images.scan import Scan
from fetalus.images.volume import Volume
from fetalus.measurements.findings import Correction
from fetalus.measuring.job import Job, Measured
from fetalus.measuring.loops import measure_loop
from fetalus.measuring.stills import checked_correction, measure_image
from fetalus.measuring.volumes import measure_volume
from fetalus.result import Result


@dataclass(frozen=True)
class Scales:
    """The user's pixel sizes: one for this very file beats the file's own, and one for many only fills in."""

    given_mm: SizeMm | None = None
    fallback_mm: SizeMm | None = None

    def __post_init__(self) -> None:
        vars(self).update(given_mm=as_size_mm(self.given_mm), fallback_mm=as_size_mm(self.fallback_mm))

    def over(self, calibration: Calibration) -> Calibration:
        return calibration.with_user_scales(self.given_mm, self.fallback_mm)

    def over_volume(self, volume: Volume) -> Volume:
        return volume.with_user_scales(self.given_mm, self.fallback_mm)


def measure_file(
    path: Input | Path | str, job: Job, scales: Scales | None = None, correction: Correction | None = None
) -> Measured:
    """Measure a still, a loop or a volume.

    An `Input`'s own scale and dates beat those of `scales` and `job`. A file that cannot be read gives a result with
    the status `error`. Raises InputError only for a bad argument, such as a correction that does not fit the task.
    """
    checked_correction(job, correction)
    source, scales = Input.of(path), scales or Scales()
    if not isinstance(scales, Scales):
        raise InputError("The scales are a Scales, such as Scales(given_mm=(0.1, 0.1)).")
    job = replace(job, pregnancy=job.pregnancy.with_dates_of(source.given.dates))
    try:
        with source.opened() as opened:
            source = replace(source, exam=opened.exam)
            dated = replace(job, pregnancy=pregnancy_with(job.pregnancy, opened.exam))
            scaled = opened.with_user_scales(source.given.pixel_size_mm or scales.given_mm, scales.fallback_mm)
            if isinstance(scaled, Volume):
                measured = _from_volume(scaled, dated, correction)
            else:
                measured = _from_scan(scaled, dated, correction)
    except InputError as error:
        return Measured(unread(source, job, str(error)))
    return replace(measured, result=_of_input(measured.result, source, job.pregnancy))


def unread(source: Input, job: Job, reason: str) -> Result:
    return _of_input(Result(task=job.task, status="error", reason=reason), source, job.pregnancy)


def pregnancy_with(given: Pregnancy, exam: ExamTags) -> Pregnancy:
    return given.scanned_on(exam.scan_date, exam.date_doubt, exam.lmp)


def pregnancy_of_input(given: Pregnancy, source: Input) -> Pregnancy:
    return pregnancy_with(given.with_dates_of(source.given.dates), source.exam)


def _of_input(result: Result, source: Input, given: Pregnancy) -> Result:
    exam = source.exam
    if result.dating.lmp and given.lmp and exam.lmp not in (None, given.lmp) and not exam.date_doubt:
        result = result.noted(f"The file's own LMP is {exam.lmp}. Yours, {given.lmp}, is used.")
    day = given.scan_date or exam.scan_date
    return replace(result, file=source.label, dating=replace(result.dating, scan_date=day.isoformat() if day else None))


def _from_volume(volume: Volume, job: Job, correction: Correction | None) -> Measured:
    if job.frame is None or job.plane:
        return measure_volume(volume, job, correction)
    measured = measure_volume(volume, replace(job, plane=volume.slice_plane(job.frame)), correction)
    return replace(measured, result=replace(measured.result, frame=job.frame))


def _from_scan(scan: Scan, job: Job, correction: Correction | None) -> Measured:
    if job.plane:
        raise InputError("A plane was given, but this is a still or a loop, not a 3D volume.")
    if job.frame is not None or scan.frame_count == 1:
        measured = measure_image(scan.image(job.frame or 0), job, correction)
        return replace(measured, result=replace(measured.result, frame=job.frame or 0))
    if job.mask or correction:
        raise InputError("A mask or correction belongs to one frame of a loop. Say which with --frame.")
    measured = measure_loop(scan.images(), job)
    if measured.result.loop and (read := measured.result.loop.frames) < scan.frame_count:
        return replace(
            measured, result=measured.result.noted(f"Only {read} of {scan.frame_count} frames could be read.")
        )
    return measured
