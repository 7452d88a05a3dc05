import math

import cv2
import numpy as np
import pytest
from makers import DATA, dicom, femur, fetus, head, needs_data, save, save_video, scaled, trunk

import fetalus
from fetalus import Correction
from fetalus.datasets.drawn import ends_of_label
from fetalus.datasets.growth import CASES_OF
from fetalus.evaluation.growth import measure_cases
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.plane import Plane
from fetalus.images.scan import Image
from fetalus.images.volume import Volume
from fetalus.measuring import Job, measure_image, measure_volume

PHANTOMS = {"ac": (trunk, 150), "fl": (femur, 33)}
VIEWS = {"hc": ("head", head), "ac": ("abdomen", trunk), "fl": ("femur", femur), "crl": ("profile", fetus)}
both = pytest.mark.parametrize("task", PHANTOMS)


def measure(phantom, task, pixels=None, **options):
    return fetalus.measure(phantom.pixels if pixels is None else pixels, task, phantom.pixel_size_mm, **options)


@both
@pytest.mark.parametrize("seed", [2, 3, 4])
def test_a_simulated_scan_is_measured_within_its_interval(task, seed):
    make, true_mm = PHANTOMS[task]
    result = measure(make(seed), task, known_age="20w0d")
    assert result.usable and result.size_mm == pytest.approx(true_mm, rel=0.025)
    assert result.interval_mm[0] < true_mm < result.interval_mm[1] and 25 < result.centile < 90


@both
def test_it_gives_an_age_but_does_not_date_the_pregnancy(task):
    result = measure(PHANTOMS[task][0](2), task, scan_date="2026-03-01")
    assert (result.chart, result.due_date, result.reason) == ("hadlock", None, None) and 136 < result.ga_days < 148


@both
def test_a_mirrored_or_squashed_image_gives_the_same_size(task):
    phantom = PHANTOMS[task][0](3)
    plain, size_mm = measure(phantom, task).size_mm, phantom.pixel_size_mm
    assert measure(phantom, task, phantom.pixels[:, ::-1]).size_mm == pytest.approx(plain)
    squashed = cv2.resize(phantom.pixels, None, fx=1, fy=0.8, interpolation=cv2.INTER_AREA)
    assert fetalus.measure(squashed, task, (size_mm, size_mm / 0.8)).size_mm == pytest.approx(plain, rel=0.015)


@pytest.mark.parametrize("shown", VIEWS)
def test_the_view_is_recognized_and_every_other_task_names_it(shown):
    view, make = VIEWS[shown]
    phantom = make() if shown == "crl" else make(4)
    assert (measure(phantom, None).task, measure(phantom, None).view) == (shown, view)
    for result in (measure(phantom, task) for task in VIEWS if task != shown):
        assert (result.status, result.view) == ("refused", view) and f"{view}; use `fetalus {shown}`" in result.reason


@pytest.mark.parametrize("task", [None, *VIEWS])
def test_a_heart_or_a_blank_is_another_view(task):
    for pixels in (trunk(5, level="heart").pixels, np.zeros((540, 800), np.uint8), np.zeros((1, 1), np.uint8)):
        result = fetalus.measure(pixels, task, 0.15)
        assert (result.status, result.view) == ("refused", "other")


def test_a_cut_through_the_kidneys_gets_its_shape_but_no_centile():
    phantom = trunk(6, level="kidneys")
    result = measure(phantom, "ac", known_age="20w0d")
    assert (result.plane, result.usable, result.centile) == ("nonstandard", False, None) and result.ellipse_px
    assert measure(phantom, "ac", known_age="20w0d", correction=Correction(plane="standard")).centile


def test_the_abdomens_checklist_and_its_evidence():
    phantom = trunk(2)
    measured = measure_image(scaled(phantom), Job("ac"))
    assert list(measured.result.criteria) == ["stomach", "vein", "round", "magnification"]
    assert all(verdict.passed for verdict in measured.result.criteria.values())
    assert math.dist(measured.evidence("stomach").paths_px[0].mean(axis=0), phantom.stomach_px) < 25
    assert all(measured.evidence(name).paths_px for name in measured.result.criteria)
    no_stomach = measure(trunk(2, has_stomach=False), "ac")
    assert not no_stomach.criteria["stomach"].passed and no_stomach.usable
    assert not measure(trunk(2, roundness=0.76), "ac").criteria["round"].passed


def test_the_femurs_checklist():
    level, tilted = (measure_image(scaled(femur(2, tilt_deg=tilt)), Job("fl")) for tilt in (5, 38))
    assert list(level.result.criteria) == ["ends_clear", "horizontal", "magnification"]
    assert all(verdict.passed and level.evidence(name).paths_px for name, verdict in level.result.criteria.items())
    assert tilted.result.criteria["horizontal"].value == pytest.approx(38, abs=2)
    assert not tilted.result.criteria["horizontal"].passed and tilted.result.usable
    steep = measure(femur(2), "fl", correction=Correction(ends_px=[[300, 100], [350, 400]]))
    assert steep.fl_mm and not steep.usable and "along the beam" in steep.reason


@both
@pytest.mark.parametrize("light", [None, 0.0, 0.1])
def test_what_is_cut_off_or_in_shadow_gets_no_number(task, light):
    phantom = PHANTOMS[task][0](3)
    xs = (phantom.ellipse_px.outline() if task == "ac" else np.array(phantom.ends_px))[:, 0]
    edge = round(xs.max() - (0.45 if task == "ac" else 0.2) * np.ptp(xs))
    pixels = phantom.pixels[:, :edge] if light is None else phantom.pixels * np.where(np.arange(800) < edge, 1, light)
    result = measure(phantom, task, pixels.astype(np.uint8))
    assert (result.status, result.size_mm) == ("refused", None)


def test_two_pieces_of_bone_in_a_line_are_no_femur():
    phantom = femur(3, tilt_deg=0)
    (left, y), (right, _) = np.rint(phantom.ends_px).astype(int)
    pixels, start = phantom.pixels.copy(), (left + right) // 2
    pixels[y - 40 : y + 40, start : start + (right - left) // 6] = 25
    assert measure(phantom, "fl", pixels).status == "refused"


def test_a_partly_hidden_abdomen_gets_a_wider_interval_that_holds():
    phantom = trunk(3)
    pixels = phantom.pixels.copy()
    pixels[:, round(phantom.ellipse_px.cx + 0.8 * phantom.ellipse_px.a) :] = 0
    clear, hidden = measure(phantom, "ac"), measure(phantom, "ac", pixels)
    assert np.ptp(hidden.interval_mm) > 1.1 * np.ptp(clear.interval_mm)
    assert hidden.interval_mm[0] < 150 < hidden.interval_mm[1]


def test_corrections():
    skin = Ellipse(400, 270, 100, 100, 0)
    result = fetalus.measure(trunk(2).pixels, "ac", 0.25, correction=Correction(ellipse_px=skin))
    assert result.ac_mm == pytest.approx(50 * math.pi) and result.corrected and result.usable
    drawn = Correction(ends_px=[[100, 100], [300, 100]], overrides={"ends_clear": True})
    result = fetalus.measure(head(4).pixels, "fl", 0.2, correction=drawn)
    assert (result.fl_mm, result.view, result.criteria["ends_clear"].passed) == (40, "femur", True)


@both
def test_a_loop_and_a_plane_in_a_volume(task, tmp_path, records):
    make, true_mm = PHANTOMS[task]
    phantom, size_mm = make(3), make(3).pixel_size_mm
    video = save_video(tmp_path / "a.avi", [head(4).pixels, phantom.pixels, fetus().pixels])
    (record,) = records(task, video, "--pixel-size", size_mm)
    assert record["frame"] == 1 and record[f"{task}_mm"] == pytest.approx(true_mm, rel=0.025)
    assert records("hc", save_video(tmp_path / "b.avi", [phantom.pixels] * 2))[0]["view"] == VIEWS[task][0]
    volume = Volume(np.stack([phantom.pixels] * 40), np.diag([-size_mm, -size_mm, 0.5, 1]))
    plane = Plane.from_axes((-400 * size_mm, -270 * size_mm, 10), (-1, 0, 0), (0, -1, 0))
    assert measure_volume(volume, Job(task, plane=plane)).result.size_mm == pytest.approx(true_mm, rel=0.025)
    assert "needs a plane" in measure_volume(volume, Job(task)).result.reason


@both
def test_the_outputs(task, tmp_path, records):
    phantom = PHANTOMS[task][0](2)
    scan = save(tmp_path / "a.dcm", dicom(phantom.pixels, phantom.pixel_size_mm))
    (record,) = records(task, scan, "--out", tmp_path / "out", "--sr")
    assert record["ellipse_px" if task == "ac" else "ends_px"] and record[f"{task}_interval_mm"]
    assert all((tmp_path / f"out/a.{task}.{ending}").is_file() for ending in ("png", "mrk.json", "sr.dcm"))


def test_a_small_scan_on_a_large_screen():
    for task, (make, true_mm) in PHANTOMS.items():
        screen = np.zeros((1080, 1920), np.uint8)
        screen[400:940, 1000:1800] = make(4).pixels
        result = measure_image(Image.from_array(screen, make(4).pixel_size_mm), Job(task)).result
        assert result.size_mm == pytest.approx(true_mm, rel=0.025)


@pytest.mark.parametrize("width_px", [1, 9])
def test_the_ends_of_a_drawn_line(tmp_path, width_px):
    corners = np.array([(50, 80), (250, 120), (250, 120 + width_px - 1), (50, 80 + width_px - 1)])
    label = cv2.fillConvexPoly(np.zeros((200, 300), np.uint8), corners, 255)
    assert math.dist(*ends_of_label(save(tmp_path / "a.png", label))) == pytest.approx(math.hypot(200, 40), abs=1.5)


@needs_data
@pytest.mark.parametrize(("task", "median_error"), [("ac", 0.02), ("fl", 0.018)])
def test_real_images(task, median_error):
    outcomes = measure_cases([case for case in CASES_OF[task](DATA, "test") if case.source == "planes"], Job(task))
    right, others = [o for o in outcomes if o.case.shape], [o for o in outcomes if o.case.view == "other"]
    assert np.median([abs(o.error) for o in right if o.error is not None]) < median_error
    assert np.mean([o.result.status != "refused" for o in right]) >= 0.92
    assert np.mean([o.result.status == "refused" for o in others]) >= 0.98
