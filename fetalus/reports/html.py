"""Fills in the templates."""

import base64
import functools
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from fetalus import NOTICE, __version__
from fetalus.growth.charts import ordinal
from fetalus.reports import wording

_THUMBNAIL_WIDTH_PX = 640


def rendered(template: str, **values: Any) -> bytes:
    shared = {"wording": wording, "ordinal": ordinal, "notice": NOTICE, "version": __version__}
    return _environment().get_template(template).render(**shared, **values).encode(errors="backslashreplace")


@functools.cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("fetalus.reports")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)


def data_address(path: Path | None, is_full_size: bool) -> str | None:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR) if path and path.is_file() else None
    if picture is None:
        return None
    if not is_full_size and (zoom := _THUMBNAIL_WIDTH_PX / picture.shape[1]) < 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 92 if is_full_size else 75])[1]
    return "data:image/jpeg;base64," + base64.b64encode(data.tobytes()).decode()
