import math

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from makers import abdomen, dicom, fetus, head, save, save_video, scaled
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from fetalus.geometry.plane import Plane
from fetalus.images.headers import write_volume
from fetalus.images.scan import Image
from fetalus.images.volume import Volume
from fetalus.measuring import Job, measure_image, measure_volume
from fetalus.measuring.loops import measure_frames
from fetalus.phantoms.head_volume import head_volume_phantom

HEAD = head(4)
FRAMES = np.stack([abdomen(1), head(7, nod_deg=33).pixels, abdomen(2), HEAD.pixels, fetus().pixels])


def slicer_sequence(path):
    header = "NRRD0005\ntype: uint8\ndimension: 4\nspace: left-posterior-superior\nsizes: 5 800 540 1\nencoding: raw\n"
    header += "space directions: none (1,0,0) (0,1,0) (0,0,1)\nkinds: list domain domain domain\n"
    header += "axis 0 index values:=0 1 2 3 4\n\n"
    return save(path, header.encode() + np.moveaxis(FRAMES, 0, -1).tobytes())


LOOPS = {
    "a.dcm": lambda path: save(path, dicom(FRAMES, HEAD.pixel_size_mm)),
    "a.mp4": lambda path: save_video(path, FRAMES),
    "a.avi": lambda path: save_video(path, FRAMES),
    "a.seq.nrrd": slicer_sequence,
}


@pytest.mark.parametrize("name", LOOPS)
def test_the_standard_plane_is_chosen_from_a_loop(tmp_path, records, name):
    path = LOOPS[name](tmp_path / name)
    (best,) = records("hc", path, "--pixel-size", HEAD.pixel_size_mm)
    assert (best["frame"], best["loop"]["frames"], best["loop"]["good_frames"], best["volume_plane"]) == (3, 5, 1, None)
    assert best["hc_mm"] == pytest.approx(measure_image(scaled(HEAD), Job("hc")).result.hc_mm, rel=0.005)
    assert records("hc", path, "--frame", 1)[0]["plane"] == "nonstandard"
    assert "no frame 5" in records("hc", path, "--frame", 5, status=1)[0]["reason"]


def test_the_audit_chooses_the_frame_for_the_crl(tmp_path, records):
    frames = np.stack([fetus(flexion_deg=35).pixels, HEAD.pixels, fetus().pixels, fetus(has_palate=False).pixels])
    (best,) = records("crl", save(tmp_path / "a.dcm", dicom(frames, fetus().pixel_size_mm)))
    assert (best["frame"], best["score"], best["loop"]["good_frames"]) == (2, 7, 3)
    assert best["loop"]["range_mm"][0] <= best["crl_mm"] <= best["loop"]["range_mm"][1]


def test_a_loop_without_a_good_frame_is_refused(tmp_path, records):
    (refused,) = records("hc", save(tmp_path / "a.dcm", dicom(FRAMES[:3], HEAD.pixel_size_mm)))
    assert (refused["status"], refused["frame"], refused["hc_mm"]) == ("refused", None, None) and "frame 1" in refused[
        "reason"
    ]


def test_frames_are_read_only_a_few_ahead():
    read = []
    frames = (read.append(n) or Image(np.zeros((20, 20), np.uint8)) for n in range(1000))
    next(measure_frames(frames, Job("hc", threads=2)))
    assert len(read) <= 5


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_cut_shows_what_lies_at_its_patient_coordinates(seed):
    rng, ijk_to_ras = np.random.default_rng(seed), np.eye(4)
    ijk_to_ras[:3, :3] = Rotation.random(rng=rng).as_matrix() * rng.uniform(0.3, 0.9, 3) * rng.choice([-1, 1], 3)
    ijk_to_ras[:3, 3] = rng.uniform(-50, 50, 3)
    k, j, i = np.indices((30, 36, 40))
    volume = Volume((20 + 2 * i + j + 3 * k).astype(np.uint8), ijk_to_ras)
    ijk = rng.uniform(10, 20, 3)
    cut = volume.cut(Plane.from_normal((ijk_to_ras @ (*ijk, 1))[:3], rng.standard_normal(3)))
    x, y = cut.to_pixels((ijk_to_ras @ (*ijk, 1))[:3])
    assert map_coordinates(cut.image.pixels.astype(float), [[y], [x]], order=1)[0] == pytest.approx(
        20 + ijk @ (2, 1, 3), abs=0.6
    )


def embedded(pixels, size_mm, plane, spacing_mm):
    """A slab of the picture, lying in the plane, in a volume around the origin."""
    extent_mm = size_mm * pixels.shape[1]
    counts = np.ceil(extent_mm * np.array([1, 0.75, 0.6]) / spacing_mm).astype(int)
    ijk_to_ras = np.diag([*spacing_mm, 1])
    ijk_to_ras[:3, 3] = -counts * spacing_mm / 2
    points = (
        np.moveaxis(np.indices(counts[::-1], dtype=np.float32)[::-1], 0, -1) * spacing_mm
        + ijk_to_ras[:3, 3]
        - plane.origin_ras
    )
    x, y = (
        points @ axis / size_mm + (n - 1) / 2
        for axis, n in zip((plane.right_ras, plane.down_ras), pixels.shape[::-1], strict=True)
    )
    return Volume(map_coordinates(pixels, [y, x], order=1) * (np.abs(points @ plane.normal_ras) < 2), ijk_to_ras)


@pytest.mark.parametrize(("task", "phantom", "true_mm"), [("hc", HEAD, HEAD.hc_mm), ("crl", fetus(), 62)])
def test_a_still_at_an_oblique_plane(tmp_path, records, task, phantom, true_mm):
    plane = Plane.from_normal((1, -2, 3), (0.3, -0.25, 1))
    volume = embedded(phantom.pixels, phantom.pixel_size_mm, plane, phantom.pixel_size_mm * np.array([2.2, 2.6, 4]))
    write_volume(volume.voxels, volume.ijk_to_ras, tmp_path / "a.nii")
    (record,) = records(task, tmp_path / "a.nii", "--plane", 1, -2, 3, 0.3, -0.25, 1, "--out", tmp_path / "out")
    assert record[f"{task}_mm"] == pytest.approx(true_mm, rel=0.01 if task == "hc" else 0.03)
    assert record["volume_plane"]["normal_ras"] == pytest.approx(plane.normal_ras)
    saved = sitk.ReadImage(tmp_path / f"out/a.{task}.plane.nrrd")
    corner_ras = np.multiply(saved.TransformIndexToPhysicalPoint((30, 40, 0)), (-1, -1, 1))
    assert (corner_ras - plane.origin_ras) @ plane.normal_ras == pytest.approx(0, abs=1e-3)
    assert "misses" in records(task, tmp_path / "a.nii", "--plane", 0, 0, 900, 0, 0, 1, status=1)[0]["reason"]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_head_plane_is_found(seed):
    phantom = head_volume_phantom(seed, 200, voxels=150)
    result = measure_volume(phantom.volume, Job("hc")).result
    assert abs(np.dot(result.volume_plane.normal_ras, phantom.plane.normal_ras)) > math.cos(math.radians(5))
    assert result.hc_mm == pytest.approx(200, rel=0.02) and "Confirm" in result.notes[0]


def test_frames_stacked_as_a_volume_hold_no_head_plane(tmp_path, records):
    size_mm = 2 * HEAD.pixel_size_mm
    write_volume(np.stack([HEAD.pixels[::2, ::2]] * 80), np.diag([size_mm, size_mm, 1, 1]), tmp_path / "a.mha")
    assert records("hc", tmp_path / "a.mha")[0]["status"] == "refused"
    assert records("hc", tmp_path / "a.mha", "--frame", 7)[0]["hc_mm"] == pytest.approx(HEAD.hc_mm, rel=0.01)
    assert "needs a plane" in records("crl", tmp_path / "a.mha")[0]["reason"]
