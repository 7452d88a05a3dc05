"""A pydicom decoder plugin for 8-bit JPEG, through Pillow.

pydicom's own fails on components that are named R, G and B, and leaves lossless JPEG to python-gdcm. That is not
installed inside Slicer, because it can clash with Slicer's own GDCM.
"""

import io
from typing import Any

import PIL.JpegImagePlugin
from pydicom.uid import JPEGBaseline8Bit, JPEGExtended12Bit, JPEGLossless, JPEGLosslessSV1

LOSSY_SYNTAXES = (JPEGBaseline8Bit, JPEGExtended12Bit)
DECODER_DEPENDENCIES = dict.fromkeys((*LOSSY_SYNTAXES, JPEGLossless, JPEGLosslessSV1), ("pillow>=10.4",))


def is_available(uid: str) -> bool:
    return uid in DECODER_DEPENDENCIES


def decode_frame(encoded: bytes, runner: Any) -> bytes:
    runner.set_option("planar_configuration", 0)
    picture = PIL.JpegImagePlugin.JpegImageFile(io.BytesIO(encoded))
    if picture.size != (runner.columns, runner.rows):
        raise ValueError(f"a frame has {picture.size[0]} x {picture.size[1]} pixels, unlike the DICOM tags")
    names_its_colors = "adobe_transform" in picture.info or bytes(layer[0] for layer in picture.layer) == b"RGB"
    if picture.mode == "RGB" and runner.transfer_syntax in LOSSY_SYNTAXES and not names_its_colors:
        picture.draft("YCbCr", picture.size)  # as stored, which may be RGB
    return picture.tobytes()
