"""All that a file says of its scale."""

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from makers import dicom, head, item, nrrd, region, save

from fetalus.images.files import open_file
from fetalus.images.scale import Calibration, Region
from fetalus.images.spacing import is_calibrated
from fetalus.measuring import Job, Scales, measure_file

HEAD = head(2)
PIXELS, MM = HEAD.pixels, round(HEAD.pixel_size_mm, 6)
SMALL, WHOLE = PIXELS[:40, :60], (0, 0, 59, 39)


def measures(size_mm):
    return item(PixelMeasuresSequence=[item(PixelSpacing=[size_mm] * 2)])


def scale_of(path, content, **scales):
    scan = open_file(save(path, content)).with_user_scales(scales.get("given"), scales.get("fallback"))
    return scan.calibration.scale(np.array([(10, 10), (50, 30)]))


DICOM_SCALES = {
    "region and its rounding": (0.1234, {"size_mm": 0.1234, "PixelSpacing": [0.12, 0.12]}),
    "region and a default": (0.1234, {"size_mm": 0.1234, "PixelSpacing": [1, 1], "PixelAspectRatio": [1, 1]}),
    "region and a dpi": (0.1234, {"size_mm": 0.1234, "PixelSpacing": [0.264583] * 2}),
    "shared and rounded": (0.1234, {"PixelSpacing": [0.12] * 2, "SharedFunctionalGroupsSequence": [measures(0.1234)]}),
    "only the frame's": (0.1234, {"PerFrameFunctionalGroupsSequence": [measures(0.1234)]}),
    "calibrated print": (
        0.3,
        {"ConversionType": "SD", "PixelSpacing": [0.3] * 2, "NominalScannedPixelSpacing": [0.2] * 2},
    ),
    "region against spacing": (None, {"size_mm": 0.16, "PixelSpacing": [0.2, 0.2]}),
    "region against shared": (None, {"size_mm": 0.16, "SharedFunctionalGroupsSequence": [measures(0.18)]}),
    "region against aspect": (None, {"size_mm": 0.16, "PixelAspectRatio": [4, 3]}),
    "spacing against shared": (None, {"PixelSpacing": [0.2] * 2, "SharedFunctionalGroupsSequence": [measures(0.15)]}),
    "spacing against frame": (None, {"PixelSpacing": [0.2] * 2, "PerFrameFunctionalGroupsSequence": [measures(0.15)]}),
    "resized, spacing rounded": (None, {"regions": [region((0, 0, 99, 79), 0.1234)], "PixelSpacing": [0.12] * 2}),
    "resized, told by its trace": (None, {"regions": [region(WHOLE, 0.16), region((0, 40, 59, 79), 1, 3, 3, 4)]}),
    "scanned print": (None, {"PixelSpacing": [0.2] * 2, "NominalScannedPixelSpacing": [0.2] * 2}),
    "digitized film": (None, {"ConversionType": "DF", "PixelSpacing": [0.2] * 2}),
    "1 mm on one axis": (None, {"PixelSpacing": [1, 0.2]}),
}


@pytest.mark.parametrize("name", DICOM_SCALES)
def test_a_scale_needs_all_dicom_sources_to_agree(tmp_path, name):
    size_mm, tags = DICOM_SCALES[name]
    scale = scale_of(tmp_path / "a.dcm", dicom(SMALL, **tags))
    assert (scale and scale.size_mm) == (size_mm and pytest.approx((size_mm, size_mm)))


def test_a_contradiction_is_named_with_both_sizes(tmp_path, records):
    path = save(tmp_path / "a.dcm", dicom(PIXELS, 0.16, PixelSpacing=[0.2, 0.2]))
    for (record,) in (records("hc", path), records("info", path)):
        assert record["pixel_size_mm"] is None and "0.16 mm" in record["reason"] and "0.2 mm" in record["reason"]


def test_the_users_scale_wins_with_a_note_that_has_both(tmp_path):
    scale = scale_of(tmp_path / "a.dcm", dicom(SMALL, 0.16), given=(0.21, 0.21))
    assert scale.size_mm == (0.21, 0.21) and "0.21 mm" in scale.note and "0.16 mm" in scale.note
    assert scale_of(tmp_path / "a.dcm", dicom(SMALL, 0.1234), given=(0.123, 0.123)).note is None
    assert scale_of(tmp_path / "a.dcm", dicom(SMALL, 0.16), fallback=(0.21, 0.21)).size_mm == (0.16, 0.16)
    volume = open_file(save(tmp_path / "a.nrrd", nrrd(np.zeros((4, 5, 6), "u1"), spacings="0.5 0.5 0.7")))
    note = volume.with_user_scales((0.4, 0.4), None).cut(volume.slice_plane(1)).image.calibration.scale().note
    assert "0.4 mm" in note and "0.5 mm" in note


def test_each_frame_has_its_own_scale(tmp_path):
    groups = [measures(0.3), measures(MM)]
    path = save(tmp_path / "a.dcm", dicom(np.stack([0 * PIXELS, PIXELS]), PerFrameFunctionalGroupsSequence=groups))
    for job in (Job("hc"), Job("hc", frame=1)):
        assert measure_file(path, job).result.hc_mm == pytest.approx(HEAD.hc_mm, rel=0.01)


def test_a_head_that_runs_past_its_pane_keeps_that_panes_scale(tmp_path):
    top = int(HEAD.ellipse_px.outline(64)[:, 1].min()) + 14
    panes = [region((0, 0, 799, 539), 0.3), region((800, top, 1599, 539), MM)]
    path = save(tmp_path / "a.dcm", dicom(np.hstack([0 * PIXELS, PIXELS]), regions=panes, PixelSpacing=[0.3, 0.3]))
    assert measure_file(path, Job("hc"), Scales(None, (0.3, 0.3))).result.hc_mm == pytest.approx(HEAD.hc_mm, rel=0.01)


@pytest.mark.parametrize(("end_x", "size_mm"), [(95, 0.1), (112, 0.1), (190, None)])
def test_a_line_takes_the_pane_that_holds_most_of_it(end_x, size_mm):
    panes = Region((0, 0, 99, 99), "2D", (0.1, 0.1), True), Region((100, 0, 199, 99), "2D", (0.2, 0.2), True)
    scale = Calibration(regions=panes).scale(np.array([(10, 50), (end_x, 50)]))
    assert (scale and scale.size_mm[0]) == size_mm


@given(st.integers(30, 1200), st.sampled_from([5, 6, 7, 12]))
def test_any_dpi_is_no_scale(dpi, decimals):
    size_mm = round(25.4 / dpi, decimals)
    # A few come out as round numbers, which are taken for what they seem.
    assert not is_calibrated((size_mm, size_mm)) or round(size_mm, 4) == size_mm


@pytest.mark.parametrize(
    "size_mm", [0.26, 0.35, 0.17, 0.264, 0.265, 0.141, 0.085, 0.2645, 0.1954, 10 / 38, 1000 / 3779, np.float32(0.2646)]
)
def test_a_rounded_dpi_is_no_scale(size_mm):
    assert not is_calibrated((float(size_mm),) * 2)


def test_honest_spacings_are_rarely_taken_for_a_dpi():
    sizes_mm = np.random.default_rng(0).uniform(0.05, 0.35, 1000).tolist()
    assert sum(not is_calibrated((round(mm, 6),) * 2) for mm in sizes_mm) < 15
    assert all(is_calibrated((mm, mm)) for mm in (0.05, 0.1, 0.12, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5))
    assert is_calibrated((0.35, 0.35), slice_distance_mm=0.35)


IN_SPACE = {"space_dimension": 2, "space_directions": "(0.015,0) (0,0.015)"}
NRRD_SCALES = [
    (0.15, {"spacings": "0.015 0.015", "units": '"cm" "cm"'}),
    (0.15, {"spacings": "150 0.00015", "units": '"µm" "m"'}),
    (0.15, {"spacings": "0.15 0.15", "units": '"" ""'}),
    (0.15, {**IN_SPACE, "space_units": '"cm" "cm"'}),
    (None, {"spacings": "0.15 0.15", "units": '"pixel" "pixel"'}),
    (None, {"spacings": "1 1", "units": '"cm" "cm"'}),
    (None, {"spacings": f"{2.54 / 96} {2.54 / 96}", "units": '"cm" "cm"'}),
    (None, {"spacings": f"{1 / 110} {1 / 110}", "units": '"inch" "inch"'}),
]


@pytest.mark.parametrize(("size_mm", "fields"), NRRD_SCALES)
def test_nrrd_units(tmp_path, size_mm, fields):
    scale = scale_of(tmp_path / "a.nrrd", nrrd(SMALL, **fields))
    assert (scale and scale.size_mm) == (size_mm and pytest.approx((size_mm, size_mm)))


def test_mha_units(tmp_path):
    header = "NDims = 2\nDimSize = 60 40\nElementSpacing = 0.015 0.015\nDistanceUnits = cm\nElementType = MET_UCHAR\n"
    content = f"ObjectType = Image\n{header}ElementDataFile = LOCAL\n".encode() + SMALL.tobytes()
    assert scale_of(tmp_path / "a.mha", content).size_mm == pytest.approx((0.15, 0.15))


@pytest.mark.parametrize(
    ("spacing", "unit_code", "sform", "size_mm"),
    [(150, 3, 150, 0.15), (0.00015, 1, 0.00015, 0.15), (0.15, 0, 0.15, 0.15), (1, 3, 1, None), (0.15, 2, 0.2, None)],
)
def test_nifti_units_and_sform(tmp_path, spacing, unit_code, sform, size_mm):
    image = sitk.GetImageFromArray(SMALL[None])
    image.SetSpacing((spacing, spacing, 1))
    sitk.WriteImage(image, tmp_path / "a.nii")
    content = bytearray((tmp_path / "a.nii").read_bytes())
    content[123], content[280:312] = unit_code, np.array([-sform, 0, 0, 0, 0, -sform, 0, 0], "<f4").tobytes()
    scale = scale_of(tmp_path / "a.nii", bytes(content))
    assert (scale and scale.size_mm) == (size_mm and pytest.approx((size_mm, size_mm)))
