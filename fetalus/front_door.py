"""`fetalus.measure` and `fetalus.measure_exams`."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.batch.discovery import find_inputs
from fetalus.batch.exams import job_for_exams, scanned
from fetalus.batch.patients import require_one_patient
from fetalus.exams.exam import Exam
from fetalus.exams.grouping import Scanned, group_into_histories
from fetalus.growth.dating import Pregnancy
from fetalus.images.input import Input
from fetalus.inference import core_count
from fetalus.measuring import Correction, Job, Measured, Scales, measure_file
from fetalus.result import Result

_MOST_THREADS = 4  # more only wait for the interpreter
Source: TypeAlias = "str | os.PathLike[str] | Array | Input"
PixelSize: TypeAlias = float | tuple[float, float] | None
Day: TypeAlias = str | date | None


def measure(
    path_or_array: Source,
    task: str | None = None,
    pixel_size_mm: PixelSize = None,
    lmp: Day = None,
    *,
    scan_date: Day = None,
    due_date: Day = None,
    known_age: str | float | None = None,
    chart: str | None = None,
    growth_chart: str = "intergrowth",
    frame: int | None = None,
    correction: Correction | None = None,
) -> Result:
    """Measure one still, loop or volume.

    Parameters
    ----------
    path_or_array:
        A file, or one image as an array of rows by columns, gray or with up to four color channels last.
    task:
        "hc", "ac", "fl" or "crl". Without one, the image's view decides.
    pixel_size_mm:
        A pixel's size in millimeters, or its (width, height). It overrides the file's own.
    lmp, scan_date, due_date:
        The last menstrual period, the day of the scan and an established due date, as dates or as "2026-01-12".
    known_age:
        The age at the scan from another source, in days or as "20w3d".
    chart, growth_chart:
        For the age, and for the centile. The default of both is "intergrowth".
    frame:
        Of a loop, counted from 0. Without it the best is chosen.
    correction:
        Your own shapes and verdicts.

    Returns
    -------
    Result
        With the keys of the JSON output as attributes: millimeters, days, and pixels with x right and y down from the
        center of the top left pixel. An image that cannot be measured has the `status` "refused" or "unscaled" and a
        `reason`. In Jupyter it shows as a picture.

    Raises
    ------
    InputError
        For a bad argument, a file that cannot be read, or a folder or archive of several scans.

    Examples
    --------
    >>> import fetalus
    >>> from fetalus.phantoms.head import head_phantom
    >>> head = head_phantom(1, hc_mm=175)
    >>> result = fetalus.measure(head.pixels, pixel_size_mm=head.pixel_size_mm, scan_date="2026-05-20")
    >>> result.task, round(result.hc_mm / 5) * 5, result.due_date[:7]
    ('hc', 175, '2026-10')
    """
    known = _pregnancy(scan_date, lmp, due_date, known_age, chart, growth_chart)
    job, scales = Job(task, pregnancy=known, frame=frame), Scales(pixel_size_mm)  # type: ignore[arg-type]
    source, *others = find_inputs([Input.of(path_or_array)])
    if others:
        raise InputError(f"This holds {1 + len(others)} scans. Use fetalus.measure_exams, or give one of them.")
    measured = measure_file(source, job, scales, correction)
    if measured.result.status == "error":
        raise InputError(f"{source.label}: {measured.result.reason}")
    return replace(measured.result, _picture=partial(_picture, measured))


def measure_exams(
    paths: "Source | Iterable[Source]",
    pixel_size_mm: PixelSize = None,
    lmp: Day = None,
    *,
    scan_date: Day = None,
    due_date: Day = None,
    chart: str | None = None,
    growth_chart: str = "intergrowth",
) -> list[Exam]:
    """Measure every image by its view, and group the results into exams. Each pregnancy is dated once.

    Images are one exam if their DICOM tags say so or you do, with `fetalus.Input.of(path, patient=..., fetus=...)`.
    Others are one exam only if they share a folder, or are arrays, and their sizes can be one fetus on one day.

    Parameters
    ----------
    paths:
        Files, folders, archives, arrays or `Input`s. An `Input` has its own scale and dates too.
    pixel_size_mm:
        In millimeters, for the inputs that have no scale.
    lmp, scan_date, due_date, chart, growth_chart:
        As for `measure`, for the inputs that have none of their own.

    Returns
    -------
    list of Exam
        Pregnancy by pregnancy, and in each by day. A file that cannot be read is among `images`, with the `status`
        "error".

    Raises
    ------
    InputError
        For a bad argument, or for one LMP or due date with files of several patients.
    """
    known = _pregnancy(scan_date, lmp, due_date, None, chart, growth_chart)
    scales = Scales(fallback_mm=pixel_size_mm)  # type: ignore[arg-type]
    is_one = isinstance(paths, str | os.PathLike | np.ndarray | Input) or not isinstance(paths, Iterable)
    inputs = find_inputs(map(Input.of, [paths] if is_one else paths))  # type: ignore[arg-type]
    require_one_patient(known, inputs)
    cores = min(core_count(), _MOST_THREADS)
    at_once = max(min(cores, len(inputs)), 1)
    scan = partial(_scanned, known=known, scales=scales, threads=cores // at_once)
    pool = ThreadPoolExecutor(at_once)
    try:
        scans = list(pool.map(scan, inputs))
    finally:
        pool.shutdown(cancel_futures=True)  # so that an interrupt need not wait for the whole folder
    return [exam for history in group_into_histories(scans) for exam in history.exams]


def _pregnancy(*known: Any) -> Pregnancy:
    names = (*Pregnancy.DATES, "known_age_days", "chart", "growth_chart")
    given = {name: value for name, value in zip(names, known, strict=True) if value is not None}
    return Pregnancy(**given, is_chart_chosen="chart" in given)


def _scanned(source: Input, known: Pregnancy, scales: Scales, threads: int) -> Scanned:
    job = job_for_exams(known, threads)
    # The pixels are read again for a picture, so that a large folder does not stay in memory.
    result = replace(measure_file(source, job, scales).result, _picture=partial(_picture_anew, source, job, scales))
    return scanned(source, result, known)


def _picture(measured: Measured) -> bytes | None:
    from fetalus.reports.overlay import overlay_png

    return overlay_png(measured)


def _picture_anew(source: Input, job: Job, scales: Scales) -> bytes | None:
    return _picture(measure_file(source, job, scales))
