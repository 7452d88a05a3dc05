"""Any input file to one result. What cannot be read becomes a result too."""

from dataclasses import dataclass, replace
from pathlib import Path

from fetalus import InputError
from fetalus.images.files import open_file
from fetalus.images.scale import Calibration, Scale, SizeMm
from fetalus.images.scan import Image, Scan
from fetalus.images.volume import Volume
from fetalus.measuring.job import Correction, Job, Measured
from fetalus.measuring.loops import measure_loop
from fetalus.measuring.stills import measure_image
from fetalus.measuring.volumes import measure_volume
from fetalus.result import Result


@dataclass(frozen=True)
class Scales:
    """The user's pixel sizes: one for this very file beats the file's own, and one for many only fills in."""

    given_mm: SizeMm | None = None
    fallback_mm: SizeMm | None = None

    def over(self, calibration: Calibration) -> Calibration:
        def scale(size_mm: SizeMm | None, source: str) -> Scale | None:
            if size_mm and size_mm[0] == size_mm[1] and not (calibration.panes or calibration.header):
                # One number cannot mean square pixels in a file that says they are not.
                size_mm = size_mm[0], size_mm[0] * calibration.stated_aspect
            return Scale(size_mm, source) if size_mm else None

        return replace(
            calibration, given=scale(self.given_mm, "user"), fallback=scale(self.fallback_mm, "user, for all files")
        )

    def over_volume(self, volume: Volume) -> Volume:
        scale = self.over(Calibration()).scale()
        is_needed = scale and (self.given_mm or volume.scale_source is None)
        return volume.with_voxel_size(scale.size_mm[0], scale.source) if scale and is_needed else volume


def measure_file(
    path: Path | str, job: Job, scales: Scales | None = None, correction: Correction | None = None
) -> Measured:
    scales = scales or Scales()
    try:
        opened = open_file(Path(path))
        if isinstance(opened, Volume):
            measured = _from_volume(scales.over_volume(opened), job, correction)
        else:
            measured = _from_scan(replace(opened, calibration=scales.over(opened.calibration)), job, correction)
    except InputError as error:
        measured = Measured(Result(task=job.task, status="error", reason=str(error)))
    return replace(measured, result=replace(measured.result, file=str(path)))


def _from_volume(volume: Volume, job: Job, correction: Correction | None) -> Measured:
    if job.frame is None or job.plane:
        return measure_volume(volume, job, correction)
    measured = measure_volume(volume, replace(job, plane=volume.slice_plane(job.frame)), correction)
    return replace(measured, result=replace(measured.result, frame=job.frame))


def _from_scan(scan: Scan, job: Job, correction: Correction | None) -> Measured:
    if job.plane:
        raise InputError("A plane was given, but this is a still or a loop, not a 3D volume.")
    job = replace(job, pregnancy=job.pregnancy.scanned_on(scan.scan_date))
    if job.frame is not None or scan.frame_count == 1:
        measured = measure_image(scan.image(job.frame or 0), job, correction)
        return replace(measured, result=replace(measured.result, frame=job.frame or 0))
    if job.mask or correction:
        raise InputError("A mask or correction belongs to one frame of a loop. Say which with --frame.")
    measured = measure_loop((Image(pixels, scan.calibration) for pixels in scan.frames(0)), job)
    if measured.result.loop and (read := measured.result.loop.frames) < scan.frame_count:
        return replace(
            measured, result=measured.result.noted(f"Only {read} of {scan.frame_count} frames could be read.")
        )
    return measured
