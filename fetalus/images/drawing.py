"""Lines and captions on RGB pictures, and the part of a screen that may be shown."""

import functools
import textwrap

import cv2
import numpy as np

from fetalus.arrays import Array, Color, Gray, Points
from fetalus.images.scan import Image

NARROWEST_PICTURE_PX = 640
_SUBPIXEL_BITS = 4
_LETTER_WIDTH_PX = 7


def ultrasound_only(image: Image) -> tuple[Gray, tuple[int, int]]:
    """The pixels of the 2D regions, black between them, and where their corner lies in the image."""
    kept = np.zeros_like(image.pixels)
    for x0, y0, x1, y1 in (region.box_px for region in image.calibration.regions if region.kind == "2D"):
        kept[y0 : y1 + 1, x0 : x1 + 1] = 1
    if not kept.any():
        return image.pixels, (0, 0)
    x, y, width, height = cv2.boundingRect(kept)
    return (image.pixels * kept)[y : y + height, x : x + width], (x, y)


def draw_path(picture: Array, points: Points, color: Color, closed: bool = False, width_px: int = 1) -> None:
    fine = np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, [fine], closed, color, width_px, cv2.LINE_AA, shift=_SUBPIXEL_BITS)


def draw_label(picture: Array, text: str, place: Points, color: Color) -> None:
    """Beside a point, and inside the picture."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    corner = np.clip(place + (6, -6), (0, height), (picture.shape[1] - width, picture.shape[0] - 4)).astype(int)
    for shade, thickness in (((0, 0, 0), 3), (color, 1)):
        cv2.putText(picture, text, corner.tolist(), cv2.FONT_HERSHEY_SIMPLEX, 0.5, shade, thickness, cv2.LINE_AA)


def with_caption(picture: Array, title: str, paragraphs: list[str]) -> Array:
    width = max(picture.shape[1], NARROWEST_PICTURE_PX)
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width // _LETTER_WIDTH_PX)]
    strips = [
        _text_strip(title, width, 20, 255),
        *(_text_strip(line, width, 13, 200) for line in lines),
        np.zeros((6, width, 3), np.uint8),
    ]
    return np.vstack([np.pad(picture, ((0, 6), (0, width - picture.shape[1]), (0, 0))), *strips])


def png_bytes(picture: Array) -> bytes:
    return cv2.imencode(".png", picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


@functools.lru_cache(maxsize=16)
def _text_strip(text: str, width: int, size_px: int, shade: int) -> Array:
    import PIL.Image
    import PIL.ImageDraw
    import PIL.ImageFont

    strip = PIL.Image.new("RGB", (width, round(1.4 * size_px)))
    PIL.ImageDraw.Draw(strip).text((10, 0), text, (shade,) * 3, PIL.ImageFont.load_default(size_px))
    return np.asarray(strip)
