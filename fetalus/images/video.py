"""Video loops. They carry no scale, but may state the shape of their pixels."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import cv2

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.images.scale import Calibration
from fetalus.images.scan import Scan

# Gives the video as a file with an absolute path, which FFmpeg cannot take for a network address.
VideoFile = Callable[[], AbstractContextManager[Path]]


def open_video(video_file: VideoFile) -> Scan:
    with video_file() as path:
        with _capture(path) as video:
            size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
            calibration = Calibration(stated_aspect=_pixel_aspect(video))
        frame_count = _frame_count(path) if min(size) > 0 else 0
    if frame_count < 1:
        raise InputError("The video is damaged, or its codec is not supported. Export it as H.264 MP4.")

    def frames(start: int) -> Iterator[Gray]:
        with video_file() as path, _capture(path) as video:
            # Seeking lands on the wrong frame in some codecs, so count instead.
            for _ in range(start):
                video.grab()
            while (read := video.read())[0]:
                yield cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)

    return Scan(size, frame_count, frames, calibration)


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # not the default in every version
        yield video
    finally:
        video.release()


def _pixel_aspect(video: cv2.VideoCapture) -> float:
    """Height over width, in the upright picture."""
    width, height = video.get(cv2.CAP_PROP_SAR_NUM), video.get(cv2.CAP_PROP_SAR_DEN)
    if min(width, height) <= 0:
        return 1.0
    return float(width / height if video.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90 else height / width)


def _frame_count(path: Path) -> int:
    """A trimmed MP4 still lists the frames that it hides, and MPG and WMV give only an estimate."""
    with _capture(path) as video:
        stated = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
        is_listed = path.suffix in (".mp4", ".m4v", ".mov", ".avi") and stated > 0
        if is_listed and _is_cut_short(path):
            return stated  # so that the result says how many are lost
        if is_listed and video.set(cv2.CAP_PROP_POS_FRAMES, stated - 1) and video.grab() and not video.grab():
            return stated
    with _capture(path) as video:
        return sum(iter(video.grab, False))


def _is_cut_short(path: Path) -> bool:
    """Whether one of the outermost parts of an MP4 or AVI runs past the end of the file."""
    at, end = 0, path.stat().st_size
    with path.open("rb") as file:
        while at + 8 <= end:
            file.seek(at)
            start = file.read(16)
            length = 8 + int.from_bytes(start[4:8], "little") if start[:4] == b"RIFF" else int.from_bytes(start[:4])
            at += max(8, int.from_bytes(start[8:]) if length == 1 else length or end - at)
    return at > end
