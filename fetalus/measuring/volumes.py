"""A 3D volume: measure in a given plane, or search for the head's."""

from dataclasses import replace

import numpy as np

from fetalus.geometry.plane import Plane
from fetalus.head.neural import find_head, load_head_model
from fetalus.head.plane_search import Progress, head_planes
from fetalus.images.volume import Volume, moved_plane
from fetalus.measuring.job import Correction, Job, Measured
from fetalus.measuring.stills import measure_image
from fetalus.result import Result

PROPOSAL = "The plane was found automatically. Confirm it before you use the numbers."
NO_PLANE = "No axial plane of a whole head was found in the volume. Give the plane yourself."


def measure_volume(volume: Volume, job: Job, correction: Correction | None = None) -> Measured:
    """In `job.plane`, or without one, in the plane that the search proposes."""
    if job.plane is None and job.task == "crl":
        reason = "The CRL in a volume needs a plane. Give --plane, or turn a slice view to it in Slicer."
        return Measured(Result(task="crl", status="refused", reason=reason))
    plane = job.plane or find_head_plane(volume, job)
    if plane is None:
        return Measured(
            Result(task="hc", status="refused", reason=NO_PLANE + " If it is a stack of frames, give --frame.")
        )
    cut = volume.cut(plane)
    measured = measure_image(cut.image, job, correction)
    result = replace(measured.result, volume_plane=plane)
    return replace(measured, result=result if job.plane else result.noted(PROPOSAL), cut=cut)


def find_head_plane(volume: Volume, job: Job, progress: Progress = lambda _: None) -> Plane | None:
    """The first proposal that the network takes for a standard plane, or else the first that shows a head."""
    model = load_head_model(job.for_scoring().model, job.threads)
    nonstandard, from_mm = None, np.linalg.inv(volume.to_mm)
    for plane_mm in head_planes(volume.in_mm(), model.run, progress):
        plane = moved_plane(plane_mm, from_mm)
        verdict = find_head(volume.cut(plane).image, model).plane
        if verdict == "standard":
            return plane
        nonstandard = nonstandard or (plane if verdict else None)
    return nonstandard
