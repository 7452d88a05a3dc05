"""MP4 and AVI loops. They carry no scale."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.images.scan import Scan


def open_video(path: Path) -> Scan:
    video = _opened(path)
    width, height, frame_count = (
        int(video.get(key)) for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_COUNT)
    )
    video.release()
    if frame_count < 1:
        raise InputError("The video is damaged, or its codec is not supported. Export it as H.264 MP4.")

    def frames(start: int) -> Iterator[Gray]:
        video = _opened(path)
        try:
            # Seeking lands on the wrong frame in some codecs, so count instead.
            for _ in range(start):
                video.grab()
            while (read := video.read())[0]:
                yield cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)
        finally:
            video.release()

    return Scan((width, height), frame_count, frames)


def _opened(path: Path) -> cv2.VideoCapture:
    # An absolute path cannot be taken for a network address.
    return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
