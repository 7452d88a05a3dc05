"""The picture of a result: the scan with what was measured on it."""

import functools
import textwrap

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from fetalus import NOTICE
from fetalus.arrays import Array, Gray, Points
from fetalus.geometry import affine
from fetalus.head.biometry import axis_ends_px
from fetalus.images.scan import Image
from fetalus.reports import wording
from fetalus.result import Result
from fetalus.structures import STRUCTURE_COLORS, structure_mask

MEASURE_COLOR, AXIS_COLOR = (255, 214, 10), (80, 220, 255)
_SIDE_RANGE_PX = (640, 1280)


def overlay_picture(image: Image, result: Result, labels: Gray | None = None) -> Array:
    """RGB, in square pixels. Where DICOM says where the ultrasound is, the rest of the screen is left out."""
    pixels, (x0, y0) = ultrasound_only(image)
    aspect = image.calibration.pixel_aspect
    side_px = max(pixels.shape[1], pixels.shape[0] * aspect)
    zoom = np.clip(side_px, *_SIDE_RANGE_PX) / side_px
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom * aspect))
    to_picture = affine.resizing(size[0] / pixels.shape[1], size[1] / pixels.shape[0]) @ affine.translation(-x0, -y0)
    picture = cv2.cvtColor(
        cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC), cv2.COLOR_GRAY2RGB
    )
    if labels is not None:
        shown = cv2.warpAffine(labels, to_picture[:2], size, flags=cv2.INTER_NEAREST)
        for label, color in STRUCTURE_COLORS.items():
            edges, _ = cv2.findContours(
                structure_mask(shown, label).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_KCOS
            )
            cv2.polylines(picture, edges, True, color, 1, cv2.LINE_AA)
    if result.ellipse_px:
        draw_path(
            picture, affine.apply(to_picture, result.ellipse_px.outline()), MEASURE_COLOR, closed=True, width_px=2
        )
        ends = affine.apply(to_picture, axis_ends_px(result.ellipse_px, aspect))
        _draw_calipers(picture, ends[0::2], AXIS_COLOR)
        _draw_calipers(picture, ends[1::2], AXIS_COLOR)
    if result.crown_px and result.rump_px:
        _draw_calipers(picture, affine.apply(to_picture, [result.crown_px, result.rump_px]), (255, 255, 255))
    title = "   ".join(filter(None, [wording.headline(result), wording.age_text(result)]))
    score = [f"Score {text}."] if (text := wording.score_text(result)) else []
    return with_caption(
        picture, title, [" ".join(score + wording.remarks(result)), f"{wording.review_text(result)}. {NOTICE}"]
    )


def ultrasound_only(image: Image) -> tuple[Gray, tuple[int, int]]:
    """The pixels of the 2D regions, black between them, and where their corner lies in the image."""
    boxes = [(x0, y0, x1, y1) for x0, y0, x1, y1 in (r.box_px for r in image.calibration.regions if r.kind == "2D")]
    kept = np.zeros_like(image.pixels)
    for x0, y0, x1, y1 in boxes:
        kept[y0 : y1 + 1, x0 : x1 + 1] = 1
    if not kept.any():
        return image.pixels, (0, 0)
    x, y, width, height = cv2.boundingRect(kept)
    return (image.pixels * kept)[y : y + height, x : x + width], (x, y)


def draw_path(
    picture: Array, points: Points, color: tuple[int, int, int], closed: bool = False, width_px: int = 1
) -> None:
    cv2.polylines(picture, [np.rint(points * 16).astype(np.int32)], closed, color, width_px, cv2.LINE_AA, shift=4)


def with_caption(picture: Array, title: str, paragraphs: list[str]) -> Array:
    width = max(picture.shape[1], _SIDE_RANGE_PX[0])
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width // 7)]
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
    strip = PIL.Image.new("RGB", (width, round(1.4 * size_px)))
    PIL.ImageDraw.Draw(strip).text((10, 0), text, (shade,) * 3, PIL.ImageFont.load_default(size_px))
    return np.asarray(strip)


def _draw_calipers(picture: Array, ends: Points, color: tuple[int, int, int]) -> None:
    dashes = np.linspace(ends[0], ends[1], 2 * max(1, int(np.hypot(*(ends[1] - ends[0])) / 12)))
    for dash in dashes.reshape(-1, 2, 2):
        draw_path(picture, dash, color)
    for end in ends:
        for arm in 8 * np.eye(2):
            draw_path(picture, np.array([end - arm, end + arm]), color, width_px=2)
