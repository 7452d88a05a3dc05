"""One image: find the shape, lay corrections over it, and assess it."""

from dataclasses import replace
from pathlib import Path

from fetalus import InputError
from fetalus.growth.dating import Pregnancy, undated
from fetalus.images.masks import read_structures
from fetalus.images.scan import Image
from fetalus.measurements import all_measurements, measurement_of
from fetalus.measurements.findings import MANUAL, Correction, Finding
from fetalus.measurements.protocol import DEFAULT_METHOD, Measurement
from fetalus.measuring.assessment import assess_one
from fetalus.measuring.job import Job, Measured
from fetalus.measuring.rivals import assess_among_rivals, require_choice
from fetalus.result import OTHER_VIEW, Result


def measure_image(image: Image, job: Job, correction: Correction | None = None) -> Measured:
    """Measure one still.

    Parameters
    ----------
    image:
        From `Image.from_array(pixels, pixel_size_mm)`.
    correction:
        A person's own shapes, in the image's pixels, and verdicts.

    Raises
    ------
    InputError
        For a bare array, or a correction or mask that does not fit the task or the image. An image that cannot be
        measured raises nothing: its result has the status `refused` or `unscaled`.
    """
    return with_view_named(measure_frame(image, job, correction), job)


def measure_frame(image: Image, job: Job, correction: Correction | None = None) -> Measured:
    """Without asking the other measurements what an image shows that the task does not recognize."""
    correction = checked_correction(job, correction)
    if not isinstance(image, Image):
        raise InputError("This takes an Image. Use Image.from_array(pixels, pixel_size_mm), or fetalus.measure.")
    correction = correction.changed(choice=job.choice if correction.choice is None else correction.choice)
    refused = None
    for measurement, finder in job.finders():
        finding = finder.find(image)
        if job.mask and measurement.mask and measurement.mask.key not in correction.shapes:
            labels = read_structures(Path(job.mask), image.size, measurement.mask.structures)
            correction = correction.changed(**{measurement.mask.key: labels})
            finding = replace(finding, method=MANUAL, model_version=None)
        if job.task or finding.is_recognized:
            measured = assess(measurement, image, finding, job.pregnancy, correction)
            # A view that is recognized but has no clear shape may well be another.
            if not finding.refusal:
                return measured
            refused = refused or measured
    return refused or Measured(_unrecognized(image, job), image)


def with_view_named(measured: Measured, job: Job) -> Measured:
    result, image = measured.result, measured.image
    if result.view or image is None:
        return measured
    others = (other for other in all_measurements() if other.task != job.task)
    seen = next((m for m in others if m.finder(DEFAULT_METHOD, None, job.threads).find(image).is_recognized), None)
    if seen is None:
        return replace(measured, result=replace(result, view=OTHER_VIEW))
    advice = f"This is {'an' if seen.view[0] in 'aeiou' else 'a'} {seen.view}; use `fetalus {seen.task}`."
    return replace(measured, result=replace(result, view=seen.view, reason=f"{advice} {result.reason}"))


def checked_correction(job: Job, correction: Correction | None) -> Correction:
    if not isinstance(job, Job):
        raise InputError(f"This takes a Job, such as Job({job!r})." if isinstance(job, str) else "This takes a Job.")
    if correction is None:
        return Correction()
    if job.task is None:
        raise InputError("A correction belongs to one task. Say which.")
    return measurement_of(job.task).checked(correction)


def assess(
    measurement: Measurement, image: Image, finding: Finding, pregnancy: Pregnancy, correction: Correction
) -> Measured:
    """Nothing is searched for here, so this can follow a drag."""
    correction = measurement.checked(correction, image.size)
    if finding.others:
        return assess_among_rivals(measurement, image, finding, pregnancy, correction)
    require_choice(correction, 1, measurement.subject)
    return assess_one(measurement, image, finding, pregnancy, correction)


def _unrecognized(image: Image, job: Job) -> Result:
    views = ", ".join(measurement.view for measurement, _ in job.finders())
    scale = image.calibration.scale()
    return Result(
        task=None,
        status="refused",
        reason=f"The image shows none of the views that can be measured: {views}.",
        view=OTHER_VIEW,
        pixel_size_mm=scale.size_mm if scale else None,
        scale_source=scale.source if scale else None,
        dating=undated(job.pregnancy),
    )
