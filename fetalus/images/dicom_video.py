"""DICOM that wraps an MPEG-2, H.264 or HEVC stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pydicom
from pydicom import Dataset
from pydicom.encaps import generate_fragments, parse_basic_offsets

from fetalus.images.native_paths import ascii_folder
from fetalus.images.scale import Calibration
from fetalus.images.scan import Scan
from fetalus.images.video import open_video

_PIXEL_DATA_HEAD_BYTES = 12


def holds_video(tags: Dataset) -> bool:
    syntax = tags.file_meta.get("TransferSyntaxUID")
    return bool(syntax and syntax.name.startswith(("MPEG", "HEVC", "Fragmentable")))


def open_wrapped_video(path: Path, as_tagged: Scan) -> Scan:
    """`as_tagged` is what the tags say. The stream knows better how many frames it has."""

    @contextmanager
    def stream_as_file() -> Iterator[Path]:
        with ascii_folder() as folder:
            with path.open("rb") as file, (folder / "stream").open("wb") as stream:
                pydicom.dcmread(file, stop_before_pixels=True, force=True)
                file.seek(_PIXEL_DATA_HEAD_BYTES, 1)
                parse_basic_offsets(file)
                stream.writelines(generate_fragments(file))
            yield folder / "stream"

    video = open_video(stream_as_file)
    calibration = as_tagged.calibration
    # Encoders cut a picture to an even size, and pad 1080 rows to 1088.
    if any(abs(a - b) > 1 and (a, b) != (1088, 1080) for a, b in zip(video.size, as_tagged.size, strict=True)):
        calibration = Calibration(
            doubt="The video's size is not the one in its DICOM tags, so their scale may be wrong."
        )
    elif as_tagged.frame_calibrations:
        if video.frame_count == as_tagged.frame_count:
            return replace(as_tagged, size=video.size, frames=video.frames)
        calibration = Calibration(doubt="The DICOM tags give scales for other frames than the video has.")
    if calibration.stated_aspect == 1:
        calibration = replace(calibration, stated_aspect=video.calibration.stated_aspect)
    return replace(video, calibration=calibration, exam=as_tagged.exam)
