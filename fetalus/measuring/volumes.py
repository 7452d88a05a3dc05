"""A 3D volume: measure in a given plane, or search for it."""

from dataclasses import replace

import numpy as np

from fetalus import InputError
from fetalus.arrays import Progress
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import undated
from fetalus.images.volume import Volume, moved_plane
from fetalus.measurements.findings import Correction
from fetalus.measuring.job import Job, Measured
from fetalus.measuring.stills import checked_correction, measure_image
from fetalus.result import OTHER_VIEW, Result

PROPOSAL = "The plane was found automatically. Confirm it before you use the numbers."


def measure_volume(volume: Volume, job: Job, correction: Correction | None = None) -> Measured:
    """Measure in `job.plane` or, without one, in the plane that the search proposes.

    The result's pixels are those of the resliced image, and `cut.to_ras` takes them to RAS millimeters. Raises
    InputError for a bare array, a plane that misses the volume, or a correction that does not fit the task.
    """
    checked_correction(job, correction)
    if not isinstance(volume, Volume):
        raise InputError("This takes a Volume. Use Volume(voxels, ijk_to_ras).")
    plane = job.plane or find_plane(volume, job)
    if plane is None:
        return Measured(
            Result(
                task=job.task,
                status="refused",
                reason=why_no_plane(job),
                view=OTHER_VIEW,
                dating=undated(job.pregnancy),
            )
        )
    cut = volume.cut(plane)
    measured = measure_image(cut.image, job, correction)
    result = replace(measured.result, volume_plane=plane)
    return replace(measured, result=result if job.plane else result.noted(PROPOSAL), cut=cut)


def find_plane(volume: Volume, job: Job, progress: Progress = lambda _: None) -> Plane | None:
    """The first proposal that gives a usable image, or else the first in which anything is found."""
    poor, from_mm = None, np.linalg.inv(volume.to_mm)
    for measurement, finder in job.for_scoring().finders():
        for plane_mm in finder.planes(volume.in_mm(), progress) if finder.planes else ():
            plane = moved_plane(plane_mm, from_mm)
            image = volume.cut(plane).image
            audit = measurement.audit(image, finder.find(image), Correction())
            if not (audit.refusal or audit.obstacle):
                return plane
            poor = poor or (None if audit.refusal else plane)
    return poor


def why_no_plane(job: Job) -> str:
    finders = job.for_scoring().finders()
    if searched := " or ".join(measurement.subject for measurement, finder in finders if finder.planes):
        return (
            f"No plane of a whole {searched} was found in the volume. Give the plane yourself. "
            "If it is a stack of frames, give --frame."
        )
    return (
        f"The {finders[0][0].main.title} in a volume needs a plane. Give --plane, or turn a slice view to it in Slicer."
    )
