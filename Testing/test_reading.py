import csv

import cv2
import numpy as np
import PIL.Image
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from makers import DATA, abdomen, dicom, head, needs_data, region, save
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import pixel_array

from fetalus import InputError
from fetalus.images.files import open_file, read_image
from fetalus.images.spacing import is_calibrated
from fetalus.images.tables import read_pixel_sizes
from fetalus.measuring import Job, Scales, measure_file

HEAD = head(2)
PIXELS, SIZE_MM = HEAD.pixels, HEAD.pixel_size_mm
SEPIA = (PIXELS[..., None] * (1.0, 0.8, 0.5)).astype(np.uint8)


def measured(path, **scales):
    return measure_file(path, Job("hc"), Scales(**scales)).result


def with_pillow(array, mode=None, **options):
    return lambda path: (PIL.Image.fromarray(array).convert(mode) if mode else PIL.Image.fromarray(array)).save(
        path, **options
    )


def turned_by_exif(path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(PIXELS)).save(path, exif=exif, quality=95)


def on_a_screen(size):
    screen = np.full(size[::-1], 40, np.uint8)
    screen[-600:-60, 300:1100] = PIXELS
    cv2.putText(screen, "GA 20w1d  MI 1.1  TIs 0.2", (40, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 2)
    return with_pillow(screen)


PICTURES = {
    "gray.png": with_pillow(PIXELS),
    "rgb.bmp": with_pillow(PIXELS, "RGB"),
    "rgba.png": with_pillow(PIXELS, "RGBA"),
    "gray-alpha.png": with_pillow(PIXELS, "LA"),
    "palette.png": lambda path: PIL.Image.fromarray(SEPIA).quantize(128).save(path),
    "16-bit.png": with_pillow(PIXELS.astype(np.uint16) * 257),
    "12-bit.tif": with_pillow(PIXELS.astype(np.uint16) * 16),
    "float.tiff": with_pillow(PIXELS.astype(np.float32) / 255),
    "tinted.JPG": with_pillow(SEPIA, quality=85, dpi=(96, 96)),
    "cmyk.jpg": with_pillow(PIXELS, "CMYK", quality=90),
    "exif.jpg": turned_by_exif,
    "mirrored.png": with_pillow(PIXELS[:, ::-1]),
    "wrongly named.jpg": with_pillow(PIXELS, format="PNG"),
    "schädel 頭.png": with_pillow(PIXELS),
    "full-hd.png": on_a_screen((1920, 1080)),
    "4k.png": on_a_screen((3840, 2160)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_every_form_of_a_picture_gives_the_same_hc(tmp_path, name):
    PICTURES[name](tmp_path / name)
    assert measured(tmp_path / name, given_mm=(SIZE_MM, SIZE_MM)).hc_mm == pytest.approx(HEAD.hc_mm, rel=0.01)
    assert measured(tmp_path / name).status == "unscaled"


def compressed(syntax):
    dataset = dicom(PIXELS, SIZE_MM)
    dataset.compress(syntax)
    return dataset


def encoded_by_opencv(syntax, ending):
    dataset = dicom(PIXELS, SIZE_MM)
    dataset.PixelData = encapsulate([cv2.imencode(ending, PIXELS)[1].tobytes()])
    dataset["PixelData"].is_undefined_length, dataset["PixelData"].VR = True, "OB"
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def with_syntax(syntax):
    dataset = dicom(PIXELS, SIZE_MM)
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def with_palette():
    dataset = dicom(255 - PIXELS, SIZE_MM, PhotometricInterpretation="PALETTE COLOR")
    for color in ("Red", "Green", "Blue"):
        dataset.add_new(f"{color}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(
            f"{color}PaletteColorLookupTableData", "OW", (np.arange(255, -1, -1, dtype="<u2") * 257).tobytes()
        )
    return dataset


WHOLE, RIGHT = (0, 0, 799, 539), (800, 0, 1599, 539)
SQUASHED = cv2.resize(PIXELS, (800, 360), interpolation=cv2.INTER_AREA)
DICOMS = {
    "plain": lambda: dicom(PIXELS, SIZE_MM),
    "monochrome1": lambda: dicom(255 - PIXELS, SIZE_MM, photometric="MONOCHROME1"),
    "16-bit": lambda: dicom(PIXELS.astype(np.uint16) * 16, SIZE_MM),
    "rgb": lambda: dicom(SEPIA, SIZE_MM, photometric="RGB"),
    "palette": with_palette,
    "implicit": lambda: with_syntax(uid.ImplicitVRLittleEndian),
    "deflated": lambda: with_syntax(uid.DeflatedExplicitVRLittleEndian),
    "rle": lambda: compressed(uid.RLELossless),
    "jpeg-ls": lambda: compressed(uid.JPEGLSLossless),
    "jpeg": lambda: encoded_by_opencv(uid.JPEGBaseline8Bit, ".jpg"),
    "jpeg-2000": lambda: encoded_by_opencv(uid.JPEG2000, ".jp2"),
    "multi-frame": lambda: dicom(np.stack([abdomen(1), PIXELS]), SIZE_MM),
    "negative deltas": lambda: dicom(PIXELS, -SIZE_MM),
    "non-square region": lambda: dicom(SQUASHED, (SIZE_MM, 1.5 * SIZE_MM)),
    "non-square spacing": lambda: dicom(SQUASHED, PixelSpacing=[round(1.5 * SIZE_MM, 6), round(SIZE_MM, 6)]),
    "rounded spacing": lambda: dicom(PIXELS, SIZE_MM, PixelSpacing=[round(SIZE_MM, 2)] * 2),
    "first region not 2D": lambda: dicom(PIXELS, regions=[region(WHOLE, 0.4, 3, 3, 4), region(WHOLE, SIZE_MM)]),
    "two panes": lambda: dicom(np.hstack([abdomen(1), PIXELS]), regions=[region(WHOLE, 0.3), region(RIGHT, SIZE_MM)]),
    "one pixel over": lambda: dicom(PIXELS, regions=[region((0, 0, 800, 540), SIZE_MM)]),
}


@pytest.mark.parametrize("name", DICOMS)
def test_every_form_of_dicom_gives_the_same_hc(tmp_path, name):
    result = measured(save(tmp_path / "IM0001", DICOMS[name]()))
    assert result.hc_mm == pytest.approx(HEAD.hc_mm, rel=0.01) and result.scale_source.startswith("DICOM")
    assert (
        result.bpd_mm == pytest.approx(2 * HEAD.ellipse_px.b * SIZE_MM, rel=0.015) and result.scan_date == "2026-03-01"
    )


def test_dicom_without_a_preamble(tmp_path):
    dataset = dicom(PIXELS, SIZE_MM)
    del dataset.file_meta
    dataset.save_as(tmp_path / "old", implicit_vr=True)
    assert np.array_equal(read_image(tmp_path / "old").pixels, PIXELS)


UNTRUSTED = {
    "overruns": lambda: dicom(PIXELS, regions=[region((0, 0, 1599, 1079), SIZE_MM / 2)]),
    "one of two overruns": lambda: dicom(PIXELS, regions=[region(WHOLE, SIZE_MM / 2), region(RIGHT, SIZE_MM / 2)]),
    "spacing as stale as the region": lambda: dicom(
        PIXELS, regions=[region((0, 0, 1599, 1079), 0.08)], PixelSpacing=[0.08, 0.08]
    ),
    "holds half the head": lambda: dicom(PIXELS, regions=[region((0, 0, 400, 539), SIZE_MM)]),
    "two scales hold it": lambda: dicom(PIXELS, regions=[region(WHOLE, SIZE_MM), region(WHOLE, 2 * SIZE_MM)]),
    "M-mode": lambda: dicom(PIXELS, regions=[region(WHOLE, SIZE_MM, spatial_format=2)]),
    "zero delta": lambda: dicom(PIXELS, 0),
    "1 mm": lambda: dicom(PIXELS, PixelSpacing=[1, 1]),
    "96 dpi": lambda: dicom(PIXELS, PixelSpacing=[0.2646, 0.2646]),
}


@pytest.mark.parametrize("name", UNTRUSTED)
def test_no_millimeters_without_a_trusted_scale(tmp_path, name):
    result = measured(save(tmp_path / "a.dcm", UNTRUSTED[name]()))
    assert (result.status, result.hc_mm, result.pixel_size_mm, result.ga_days) == ("unscaled", None, None, None)
    assert result.ellipse_px and "--pixel-size" in result.reason


@pytest.mark.parametrize("ending", [".nrrd", ".nii.gz", ".mha"])
@pytest.mark.parametrize(("spacing", "status"), [(SIZE_MM, "measured"), (1.0, "unscaled"), (25.4 / 96, "unscaled")])
def test_header_spacing(tmp_path, ending, spacing, status):
    image = sitk.GetImageFromArray(PIXELS[None])
    image.SetSpacing((spacing, spacing, 1))
    sitk.WriteImage(image, tmp_path / f"a{ending}")
    result = measured(tmp_path / f"a{ending}")
    assert result.status == status and result.hc_mm == (
        pytest.approx(HEAD.hc_mm, rel=0.01) if status == "measured" else None
    )


def test_one_pixel_size_follows_a_stated_aspect_ratio(tmp_path):
    path = save(tmp_path / "a.dcm", dicom(SQUASHED, PixelAspectRatio=[3, 2]))
    assert measured(path, given_mm=(SIZE_MM, SIZE_MM)).hc_mm == pytest.approx(HEAD.hc_mm, rel=0.01)


def test_real_scales_near_a_dpi_are_trusted():
    assert all(is_calibrated((size, size)) for size in (0.2647, 0.262288, 0.254767, 0.1, 0.25, 0.5))


def test_one_pixel_size_overrides_one_file_but_only_fills_in_for_many(tmp_path, records):
    files = save(tmp_path / "a.dcm", dicom(PIXELS, SIZE_MM)), save(tmp_path / "b.png", PIXELS)
    assert records("hc", files[0], "--pixel-size", 0.2)[0]["pixel_size_mm"] == [0.2, 0.2]
    assert [r["pixel_size_mm"][0] for r in records("hc", tmp_path, "--pixel-size", "0,2")] == pytest.approx(
        [SIZE_MM, 0.2]
    )


@given(st.sampled_from([".png", ".jpg", ".bmp", ".tif", ".dcm"]), st.floats(0, 0.95), st.integers(0, 255))
def test_a_damaged_file_is_read_or_gets_one_line(tmp_path_factory, ending, share, byte):
    small = PIXELS[::8, ::8].copy()
    path = save(tmp_path_factory.getbasetemp() / f"damaged{ending}", dicom(small, 0.3) if ending == ".dcm" else small)
    data = path.read_bytes()
    at = int(share * len(data))
    for damaged in (data[:at], data[: at // 8] + bytes([byte]) + data[at // 8 + 1 :]):
        path.write_bytes(damaged)
        try:
            assert read_image(path).pixels.ndim == 2
        except InputError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)


def test_bad_files_do_not_stop_the_others(tmp_path, records):
    save(tmp_path / "empty.png", b"")
    save(tmp_path / "good.png", PIXELS)
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    save(tmp_path / "text.dcm", b"not an image")
    save(tmp_path / "notes.txt", b"no input")
    found = records("hc", tmp_path, tmp_path / "missing.png", status=1)
    assert [r["status"] for r in found] == ["error", "unscaled", "error", "error", "error"]
    for record, cause in zip(
        [found[0], *found[2:]], ("empty", "too large", "not an image", "No such file"), strict=True
    ):
        assert cause in record["reason"]


@pytest.mark.parametrize(
    "text",
    [
        "filename,pixel size(mm)\na.png,0.125\n",
        "\ufeffFileName;Pixel Size (mm);note\r\n\r\n;;\r\nA.PNG;0,125;x\r\n",
        'Sizes of March\n\n"pixel size(mm)","filename"\n"0,125", a.png\n,b.png\n',
        "sep=;\nfilename;pixel_size_mm\nscans\\a.png;1.25E-01\nother/a.png;0.3\n",
        "filename\tpixel size(mm)\n./a.png\t0.125 mm\n",
    ],
)
def test_the_table_of_pixel_sizes_as_people_save_it(tmp_path, text):
    sizes = read_pixel_sizes(save(tmp_path / "sizes.csv", text.encode()))
    assert sizes.of(tmp_path / "scans/a.png") == (0.125, 0.125) and sizes.of(tmp_path / "b.png") is None


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.png,0,125", "decimal comma"),
        ("a.png,0.1\na.png,0.2", "two different"),
        ("a.png,-1", "positive"),
        ("a.png,nan", "positive"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_pixel_sizes(save(tmp_path / "sizes.csv", f"filename,pixel size(mm)\n{rows}\n".encode()))


@needs_data
def test_real_dicom_is_read_with_its_scale_and_then_refused(records):
    with (DATA / "dicom/expected.csv").open() as file:
        expected = {row["file"]: row for row in csv.DictReader(file)}
    described = records("info", DATA / "dicom")
    assert len(described) == len(expected)
    for info in described:
        row = expected[info["file"].split("/")[-1]]
        stated = row["mm_per_px_from_2D_regions"]
        size_mm = (
            None
            if stated == "none" or row["region_exceeds_image"]
            else pytest.approx([float(s) for s in stated.split(" x ")], rel=1e-5)
        )
        assert (info["frames"], info["pixel_size_mm"]) == (int(row["frames"]), size_mm)
    for task in ("hc", "crl"):
        assert {record["status"] for record in records(task, DATA / "dicom")} == {"refused"}


@needs_data
def test_lossless_jpeg_without_gdcm():
    path = DATA / "dicom/JPGLosslessP14SV1_1s_1f_8b.dcm"
    assert np.array_equal(open_file(path).image().pixels, pixel_array(pydicom.dcmread(path), decoding_plugin="fetalus"))
