"""A pydicom decoder plugin for 8-bit lossless JPEG, through Pillow.

It serves inside Slicer, where python-gdcm is not installed because it can clash with Slicer's own GDCM.
"""

import io
from typing import Any

import PIL.Image
from pydicom.uid import JPEGLossless, JPEGLosslessSV1

DECODER_DEPENDENCIES = dict.fromkeys((JPEGLossless, JPEGLosslessSV1), ("pillow>=10.4",))


def is_available(uid: str) -> bool:
    return uid in DECODER_DEPENDENCIES


def decode_frame(encoded: bytes, runner: Any) -> bytes:
    runner.set_option("planar_configuration", 0)
    return PIL.Image.open(io.BytesIO(encoded), formats=["JPEG"]).tobytes()
