"""Video and JPEG as scanners and editors write them."""

import io
import struct

import cv2
import numpy as np
import PIL.Image
import pytest
from makers import dicom, encapsulated, head, nrrd, save, save_video
from pydicom import uid

from fetalus.images.files import open_file, read_image
from fetalus.measuring import Job, Scales, measure_file

HEAD = head(2)
SMALL = cv2.resize(HEAD.pixels, (160, 112), interpolation=cv2.INTER_AREA)
FRAMES = np.stack([np.roll(SMALL, 4 * frame, axis=1) for frame in range(20)])


def encoded(path, codec, frames=FRAMES):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, frames[0].shape[::-1])
    for frame in frames:
        video.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    video.release()
    return path


def levels_apart(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wmv", "WMV2"), ("a.MPG", "PIM1"), ("a.mpeg", "MPG2"), ("a.mkv", "mp4v")]
)
def test_every_frame_of_a_video_is_counted_and_read(tmp_path, name, codec):
    scan = open_file(encoded(tmp_path / name, codec))
    assert scan.frame_count == len(list(scan.frames(0))) == 20 and levels_apart(scan.image(19).pixels, FRAMES[19]) < 4


@pytest.mark.parametrize(
    ("name", "codec", "syntax"), [("a.mp4", "mp4v", uid.MPEG4HP41), ("a.m2v", "MPG2", uid.MPEG2MPMLF)]
)
def test_dicom_that_wraps_video(tmp_path, name, codec, syntax):
    stream = encoded(tmp_path / name, codec).read_bytes()
    wrapped = encapsulated(dicom(FRAMES[:5], 0.5), syntax, stream[:1000], stream[1000:])
    scan = open_file(save(tmp_path / "a.dcm", wrapped))
    assert (scan.frame_count, scan.calibration.scale().size_mm, str(scan.exam.scan_date)) == (
        20,
        (0.5, 0.5),
        "2026-03-01",
    )
    assert levels_apart(scan.image(12).pixels, FRAMES[12]) < 4
    resized = encapsulated(dicom(np.zeros((5, 224, 320), np.uint8), 0.25), syntax, stream)
    assert open_file(save(tmp_path / "a.dcm", resized)).calibration.scale() is None


def patched(path, box, offset, new):
    """With other bytes at this offset into an MP4 box."""
    content = bytearray(path.read_bytes())
    at = content.rindex(box) + 4 + offset
    content[at : at + len(new)] = new
    return save(path, bytes(content))


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_videos_aspect_ratio_and_rotation(tmp_path, is_turned):
    squashed = cv2.resize(HEAD.pixels, (800, 360), interpolation=cv2.INTER_AREA)
    path = save_video(tmp_path / "a.mp4", [np.rot90(squashed).copy() if is_turned else squashed] * 2)
    # The track's matrix, and the size at which it is shown.
    turn, shown = ((0, 1, 0, -1, 0, 0), (540, 800)) if is_turned else ((1, 0, 0, 0, 1, 0), (800, 540))
    patched(path, b"tkhd", 40, struct.pack(">11i", *(n << 16 for n in (*turn, 0, 0, 1 << 14, *shown))))
    assert levels_apart(read_image(path).pixels, squashed) < 4
    result = measure_file(path, Job("hc"), Scales((HEAD.pixel_size_mm,) * 2)).result
    assert result.hc_mm == pytest.approx(HEAD.hc_mm, rel=0.01)


@pytest.mark.parametrize(("start_s", "length_s"), [(0.2, 0.6), (0, 0.4)])
def test_a_trimmed_mp4_is_not_short_of_frames(tmp_path, start_s, length_s):
    path = encoded(tmp_path / "a.mp4", "mp4v")
    patched(path, b"elst", 8, struct.pack(">2i", round(1000 * length_s), round(12800 * start_s)))
    scan = open_file(path)
    assert scan.frame_count == len(list(scan.frames(0))) == round(25 * length_s)


def test_a_video_that_is_cut_short_says_so(tmp_path):
    content = save_video(tmp_path / "a.avi", FRAMES[:6]).read_bytes()
    result = measure_file(save(tmp_path / "a.avi", content[: len(content) * 2 // 3]), Job("hc")).result
    assert any("of 6 frames" in note for note in result.notes)


def jpeg(colors, transform=None, has_jfif=False, **options):
    """Of YBR or RGB values that are stored as they are, whatever the markers say."""
    stream = io.BytesIO()
    PIL.Image.frombytes("YCbCr", colors.shape[1::-1], colors.tobytes()).save(stream, "JPEG", quality=95, subsampling=0)
    plain = stream.getvalue()
    jfif_end = 4 + int.from_bytes(plain[4:6])
    adobe = b"" if transform is None else b"\xff\xee\x00\x0eAdobe\x00\x64\0\0\0\0" + bytes([transform])
    content = plain[: jfif_end if has_jfif else 2] + adobe + plain[jfif_end:]
    if options.get("names_rgb"):
        frame, scan = content.index(b"\xff\xc0"), content.index(b"\xff\xda")
        content = bytearray(content)
        content[frame + 10 : frame + 17 : 3] = content[scan + 5 : scan + 10 : 2] = b"RGB"
    return bytes(content)


RGB = (SMALL[..., None] * (1.0, 0.9, 0.7)).astype(np.uint8)
YBR = np.asarray(PIL.Image.fromarray(RGB).convert("YCbCr"))
JPEGS = {
    "ybr": lambda: jpeg(YBR),
    "ybr, jfif": lambda: jpeg(YBR, has_jfif=True),
    "ybr, adobe": lambda: jpeg(YBR, 1),
    "ybr, both": lambda: jpeg(YBR, 1, has_jfif=True),
    "ybr, adobe says rgb": lambda: jpeg(YBR, 0),
    "rgb": lambda: jpeg(RGB),
    "rgb, jfif": lambda: jpeg(RGB, has_jfif=True),
    "rgb, adobe": lambda: jpeg(RGB, 0),
    "rgb, named": lambda: jpeg(RGB, names_rgb=True),
}


@pytest.mark.parametrize("photometric", ["RGB", "YBR_FULL_422"])
@pytest.mark.parametrize("name", JPEGS)
def test_jpeg_colors_are_converted_once(tmp_path, name, photometric):
    dataset = dicom(RGB, photometric="RGB")
    encapsulated(dataset, uid.JPEGBaseline8Bit, JPEGS[name](), PhotometricInterpretation=photometric)
    assert levels_apart(read_image(save(tmp_path / "a.dcm", dataset)).pixels, YBR[..., 0]) < 2


@pytest.mark.parametrize("photometric", ["RGB", "YBR_FULL"])
@pytest.mark.parametrize("stored", [RGB, YBR])
def test_decompressed_colors_under_either_tag(tmp_path, stored, photometric):
    dataset = dicom(stored, photometric="RGB", PhotometricInterpretation=photometric)
    assert levels_apart(read_image(save(tmp_path / "a.dcm", dataset)).pixels, YBR[..., 0]) < 2


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("kind", ["list", "time"])
def test_a_few_frames_are_not_colors(tmp_path, count, kind):
    scan = open_file(save(tmp_path / "a.nrrd", nrrd(FRAMES[:count], kinds=f"domain domain {kind}")))
    assert np.array_equal(list(scan.frames(0)), FRAMES[:count])
