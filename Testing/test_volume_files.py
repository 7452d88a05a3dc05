"""Volumes as they are stored: 3D DICOM, units, depth, and names that native libraries cannot take."""

import gzip
import os
import sys
import tracemalloc

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from makers import dicom, head_volume, item, nrrd, region, save, save_video, slice_files
from pydicom import uid

from fetalus import InputError
from fetalus.geometry.plane import Plane
from fetalus.images.files import open_file
from fetalus.images.headers import write_volume
from fetalus.images.levels import to_bytes
from fetalus.images.scan import Scan
from fetalus.images.series import open_series, slice_series
from fetalus.measuring import Job, Scales, measure_file, measure_volume

SMALL = np.random.default_rng(0).integers(0, 200, (6, 8, 10), dtype=np.uint8)
OBLIQUE = Plane.from_normal((-1, -1, 1), (1, 0, 1))


def enhanced(voxels, size_mm, heights_mm, kinds=None, **tags):
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=[size_mm] * 2, **tags)],
        PlaneOrientationVolumeSequence=[item(ImageOrientationVolume=[1.0, 0, 0, 0, 1.0, 0])],
    )
    groups = [item(PlanePositionVolumeSequence=[item(ImagePositionVolume=[0.0, 0.0, float(mm)])]) for mm in heights_mm]
    for group, kind in zip(groups, kinds or (), strict=False):
        group.ImageDataTypeSequence = [item(DataType=kind)]
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": groups}
    return dicom(voxels, SOPClassUID=uid.EnhancedUSVolumeStorage, **groups)


def philips():
    dataset = dicom(SMALL, FrameTime=33)
    dataset.private_block(0x200D, "Philips US Imaging DD 036", create=True).add_new(3, "DS", [0.4, 0.4, 0.7])
    return dataset


SHUFFLED, HEIGHTS = np.array([3, 0, 5, 1, 4, 2]), 0.7 * np.arange(6)
VOLUMES = {
    "enhanced": lambda: enhanced(SMALL, 0.4, HEIGHTS),
    "shuffled": lambda: enhanced(SMALL[SHUFFLED], 0.4, HEIGHTS[SHUFFLED]),
    "16-bit": lambda: enhanced(SMALL.astype(np.uint16), 0.4, HEIGHTS),
    "with flow": lambda: enhanced(
        np.vstack([0 * SMALL, SMALL]), 0.4, [*HEIGHTS] * 2, ["FLOW_VELOCITY"] * 6 + ["TISSUE_INTENSITY"] * 6
    ),
    "sweep": lambda: dicom(SMALL, 0.4, SpacingBetweenSlices=0.7, SliceThickness=2, FrameTime=33),
    "slice locations": lambda: dicom(SMALL, 0.4, SliceLocationVector=[round(mm, 3) for mm in HEIGHTS]),
    "philips": philips,
}


@pytest.mark.parametrize("name", VOLUMES)
def test_3d_dicom_is_a_volume(tmp_path, name):
    volume = open_file(save(tmp_path / "a.dcm", VOLUMES[name]()))
    assert np.array_equal(volume.voxels, SMALL) and volume.voxel_mm == pytest.approx((0.4, 0.4, 0.7))
    assert volume.cut(OBLIQUE).image.calibration.scale() and str(volume.exam.scan_date) == "2026-03-01"


def test_the_screen_around_a_sweep_is_left_out(tmp_path):
    sweep = dicom(SMALL + 1, regions=[region((1, 2, 8, 6), 0.4)], SpacingBetweenSlices=0.7)
    voxels = open_file(save(tmp_path / "a.dcm", sweep)).voxels
    assert np.array_equal(voxels[:, 2:7, 1:9], SMALL[:, 2:7, 1:9] + 1) and np.count_nonzero(voxels) == 6 * 5 * 8


def tracked():
    places = np.random.default_rng(1).normal(0, 3, (6, 3)).round(3).tolist()
    groups = [item(PlanePositionSequence=[item(ImagePositionPatient=place)]) for place in places]
    return dicom(SMALL, 0.4, PerFrameFunctionalGroupsSequence=groups)


@pytest.mark.parametrize(
    "make",
    [
        lambda: dicom(SMALL, 0.4, SliceThickness=0.7),
        lambda: dicom(SMALL, 0.4, SpacingBetweenSlices=1, FrameTime=33),
        lambda: enhanced(SMALL, 0.4, [5] * 6, SliceThickness=0.7),
        tracked,
    ],
)
def test_a_loop_stays_a_loop(tmp_path, make):
    assert isinstance(open_file(save(tmp_path / "a.dcm", make())), Scan)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.dcm", lambda: enhanced(SMALL, 0.4, range(6))),
        ("a.dcm", lambda: enhanced(SMALL, 0.4, HEIGHTS, SpacingBetweenSlices=0.5)),
        ("a.dcm", lambda: dicom(SMALL, 0.4, DimensionOrganizationType="3D")),
        ("a.nrrd", lambda: nrrd(SMALL, spacings="0.4 0.4 1")),
        ("a.nrrd", lambda: nrrd(SMALL, spacings="0.04 0.04 1", units='"cm" "cm" "cm"')),
    ],
)
def test_without_a_slice_distance_only_the_slices_have_a_scale(tmp_path, name, make):
    opened = open_file(save(tmp_path / name, make()))
    for volume in (opened, opened.with_user_scales((0.4, 0.4), None)):
        assert volume.cut(volume.slice_plane(2)).image.calibration.scale().size_mm == pytest.approx((0.4, 0.4))
        across = volume.cut(Plane.from_normal(volume.slice_plane(2).origin_ras, (1, 0, 1))).image.calibration
        assert across.scale() is None and "slices" in across.why_unscaled()


@pytest.mark.parametrize(
    ("heights_mm", "cause"), [([0, 0.7, 1.4] * 2, "series of volumes"), ([0, 0.7, 1.4, 9, 9.7, 10.4], "missing")]
)
def test_slices_that_make_no_one_volume(tmp_path, heights_mm, cause):
    with pytest.raises(InputError, match=cause):
        open_file(save(tmp_path / "a.dcm", enhanced(SMALL, 0.4, heights_mm)))


def test_a_series_is_told_from_stills_and_bridges_a_missing_slice(tmp_path):
    ramp = np.broadcast_to(10 * np.arange(6, dtype=np.uint8)[:, None, None], SMALL.shape)
    kept = SHUFFLED[SHUFFLED != 2]
    series = slice_files(tmp_path / "series", ramp[kept].copy(), 0.4, HEIGHTS[kept])
    stills = [*slice_files(tmp_path / "stills", SMALL, 0.4, [0] * 6), save(tmp_path / "a.png", SMALL[0])]
    assert slice_series([*stills, *series]) == [series]
    volume = open_series(series)
    assert np.array_equal(volume.voxels, ramp) and volume.voxel_mm == pytest.approx((0.4, 0.4, 0.7))


def test_slices_of_different_scales_have_none(tmp_path):
    shared = {"SeriesInstanceUID": "1.2", "StudyInstanceUID": "1.3"}
    paths = slice_files(tmp_path / "a", SMALL[:3], 0.4, HEIGHTS[:3], **shared)
    paths += slice_files(tmp_path / "b", SMALL[3:], 0.5, HEIGHTS[3:], **shared)
    assert open_series(paths).scale_source is None


def test_a_sweep_keeps_its_slice_distance_under_the_users_pixel_size(tmp_path):
    voxels, (size_mm, _, distance_mm), plane = head_volume()
    path = save(tmp_path / "a.dcm", dicom(voxels, SpacingBetweenSlices=distance_mm))
    result = measure_file(path, Job("hc"), Scales((size_mm, size_mm))).result
    assert result.hc_mm == pytest.approx(200, rel=0.02)
    in_cm = nrrd(voxels, spacings=f"{size_mm / 10} {size_mm / 10} {distance_mm}", units='"cm" "cm" "mm"')
    volume = open_file(save(tmp_path / "a.nrrd", in_cm))
    assert measure_volume(volume.in_mm(), Job("hc", plane=plane)).result.hc_mm == pytest.approx(200, rel=0.02)


@given(
    st.sampled_from([".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd"]),
    st.sampled_from([("u1", 1), ("i2", 1), ("u2", 1), ("f4", 1), ("f4", 1 / 255), ("f8", 1 / 255)]),
    st.booleans(),
)
def test_a_volume_of_any_depth_has_the_levels_of_its_bytes(tmp_path_factory, ending, depth, is_compressed):
    path, image = (
        tmp_path_factory.mktemp("deep") / f"a{ending}",
        sitk.GetImageFromArray((SMALL * depth[1]).astype(depth[0])),
    )
    sitk.WriteImage(image, path, useCompression=is_compressed)
    assert np.array_equal(open_file(path).voxels, SMALL)


def test_rare_layouts_and_odd_values(tmp_path):
    assert np.array_equal(open_file(save(tmp_path / "a.nrrd", nrrd(SMALL.astype(">i2")))).voxels, SMALL)
    as_text = nrrd(SMALL, encoding="ascii")[: -SMALL.size] + " ".join(map(str, SMALL.ravel())).encode()
    assert np.array_equal(open_file(save(tmp_path / "a.nrrd", as_text)).voxels, SMALL)
    members = nrrd(SMALL, encoding="gzip")[: -SMALL.size] + b"".join(gzip.compress(k.tobytes()) for k in SMALL)
    assert np.array_equal(open_file(save(tmp_path / "a.nrrd", members)).voxels, SMALL)
    with pytest.raises(InputError, match="cut short"):
        open_file(save(tmp_path / "a.nrrd", nrrd(SMALL)[:-5]))
    assert to_bytes(np.array([[np.nan, 0.2, 1.0]])).tolist() == [[0, 51, 255]]
    assert to_bytes(np.array([[-60.0, -48, 0]])).tolist() == [[0, 51, 255]]
    assert not to_bytes(np.full((2, 2), 4000)).any()


def test_a_deep_volume_is_never_in_memory_whole(tmp_path, monkeypatch):
    path = save(tmp_path / "a.nrrd", nrrd(np.full((100, 300, 300), 0.2)))
    monkeypatch.delattr(sitk.ImageFileReader, "Execute")  # its memory cannot be traced
    tracemalloc.start()
    volume = open_file(path)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert volume.voxels.min() == volume.voxels.max() == 51 and peak_bytes < path.stat().st_size / 2


@pytest.mark.parametrize("name", ["Schädel 頭", os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "é"])
@pytest.mark.parametrize("ending", [".nrrd", ".NII.GZ", ".mhd", ".avi"])
def test_native_libraries_get_only_ascii_paths(tmp_path, monkeypatch, name, ending):
    plain, path = tmp_path / "plain" / f"a{ending.lower()}", tmp_path / name / f"{name}{ending}"
    plain.parent.mkdir()
    save_video(plain, SMALL) if ending == ".avi" else write_volume(SMALL[:1], np.eye(4), plain)
    expected, names = open_file(plain).image().pixels, []
    plain.rename(plain.with_name(path.name)).parent.rename(path.parent)
    set_name = sitk.ImageFileReader.SetFileName
    monkeypatch.setattr(
        sitk.ImageFileReader, "SetFileName", lambda self, text: set_name(self, names.append(text) or text)
    )
    assert np.array_equal(open_file(path).image().pixels, expected) and all(map(str.isascii, names))
    write_volume(SMALL, np.eye(4), path.with_name(f"{name}.mha"))
    assert np.array_equal(open_file(path.with_name(f"{name}.mha")).voxels, SMALL)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_a_kretz_volume_is_named_with_the_way_to_load_it(tmp_path, syntax):
    kretz, carrier = b"KRETZFILE 1.0   " + bytes(4000), dicom(SMALL[0], 0.4)
    if syntax.is_compressed:
        carrier.compress(syntax)
    carrier.file_meta.TransferSyntaxUID = syntax
    carrier.add_new(0x7FE10011, "LO", "KRETZ_US")
    assert isinstance(open_file(save(tmp_path / "still.dcm", carrier)), Scan)
    carrier.add_new(0x7FE11101, "OB", kretz)
    paths = [save(tmp_path / "a.vol", kretz), save(tmp_path / "a.dcm", carrier)]
    del carrier.PixelData, carrier.Rows
    for path in (*paths, save(tmp_path / "b.dcm", carrier)):
        with pytest.raises(InputError, match="Kretz.*SlicerHeart"):
            open_file(path)
