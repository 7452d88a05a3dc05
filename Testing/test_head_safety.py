"""What is not seen is not made up, and what is seen twice is not chosen silently."""

from datetime import date

import numpy as np
import pytest
from makers import dicom, head, region, save, scaled

from fetalus.evaluation.spoiled_heads import spoiled_head
from fetalus.geometry.ellipse import Ellipse
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.measuring import Correction, Job, measure_image
from fetalus.phantoms.shadows import SPOILS
from fetalus.scene import loading
from fetalus.scene.workspace import Workspace

JOB = Job("hc", pregnancy=Pregnancy(scan_date=date(2026, 3, 1)))
HEAD = head(4)


def spoiled(kind, share, seed=0):
    pixels = spoiled_head(HEAD.pixels, HEAD.ellipse_px, kind, share, np.random.default_rng(seed))
    return Image.from_array(pixels, HEAD.pixel_size_mm)


def half_width_mm(result):
    return result.hc_interval_mm[1] - result.hc_mm


@pytest.mark.parametrize("kind", SPOILS)
@pytest.mark.parametrize("share", [0.1, 0.25, 0.4])
def test_a_partly_hidden_head_gets_no_number_or_an_interval_that_holds(kind, share):
    for seed in range(3):
        result = measure_image(spoiled(kind, share, seed), JOB).result
        assert result.status == "refused" or result.hc_interval_mm[0] < 175 < result.hc_interval_mm[1]
        assert result.status == "refused" or (kind, share) != ("cut", 0.4)


def test_black_inside_the_picture_widens_the_interval_and_is_drawn():
    clear, measured = measure_image(scaled(HEAD), JOB).result, measure_image(spoiled("cut", 0.1), JOB)
    cut = measured.result
    assert half_width_mm(clear) < 0.025 * 175 and half_width_mm(cut) > 1.5 * half_width_mm(clear) and cut.ga_days
    assert clear.criteria["whole_skull"].passed and not cut.criteria["whole_skull"].passed
    x, y = np.rint(np.vstack(measured.evidence("whole_skull").paths_px)).astype(int).T
    assert np.mean(measured.image.pixels[y, x] == 0) > 0.8
    dragged = measure_image(measured.image, JOB, Correction(ellipse_px=cut.ellipse_px)).result
    assert half_width_mm(dragged) >= half_width_mm(cut)


def test_a_standard_plane_passes_the_checklist_with_its_cavum_in_place():
    measured = measure_image(scaled(HEAD), JOB)
    criteria = measured.result.criteria
    assert list(criteria) == ["symmetric", "cavum", "thalami", "no_cerebellum", "whole_skull", "magnification"]
    assert all(verdict.passed and measured.evidence(name).paths_px for name, verdict in criteria.items())
    assert np.hypot(*(measured.evidence("cavum").paths_px[0].mean(axis=0) - HEAD.cavum_px)) < 0.1 * HEAD.ellipse_px.a
    small = Image.from_array(np.pad(HEAD.pixels, 300), HEAD.pixel_size_mm)
    result = measure_image(small, JOB).result
    assert not result.criteria["magnification"].passed and result.ga_days


@pytest.mark.parametrize(("cut", "fault"), [({"rise": 0.6}, "top of the skull"), ({"rise": -0.45}, "cerebellum")])
def test_a_plane_that_is_too_high_or_too_low_gets_no_date(cut, fault):
    result = measure_image(scaled(head(8, **cut)), JOB).result
    assert result.plane == "nonstandard" and result.ga_days is None and fault in result.reason
    assert not result.criteria["thalami"].passed


def test_overriding_the_cerebellum_changes_the_plane():
    failed = measure_image(scaled(HEAD), JOB, Correction(overrides={"no_cerebellum": False})).result
    passed = measure_image(scaled(head(8, rise=-0.45)), JOB, Correction(overrides={"no_cerebellum": True})).result
    assert (failed.plane, failed.ga_days, passed.plane) == ("nonstandard", None, "standard") and passed.ga_days


def dual_screen(tmp_path, left_mm, right_mm):
    left, right = head(3, left_mm), head(4, right_mm)
    panes = [region((0, 0, 799, 539), left.pixel_size_mm), region((800, 0, 1599, 539), right.pixel_size_mm)]
    return save(tmp_path / "a.dcm", dicom(np.hstack([left.pixels, right.pixels]), regions=panes))


@pytest.mark.parametrize("sizes_mm", [(150, 200), (200, 150)])
def test_of_two_heads_that_disagree_the_larger_is_given_without_a_date(tmp_path, records, sizes_mm):
    path = dual_screen(tmp_path, *sizes_mm)
    (record,) = records("hc", path)
    assert record["hc_mm"] == pytest.approx(200, rel=0.01) and record["ga_days"] is None
    assert "--choose" in record["reason"] and "2 heads" in record["notes"][0]
    for number, size_mm in enumerate(sizes_mm, start=1):
        (chosen,) = records("hc", path, "--choose", number)
        assert chosen["hc_mm"] == pytest.approx(size_mm, rel=0.01) and chosen["due_date"]


def test_two_heads_that_agree_are_dated(tmp_path, records):
    (record,) = records("hc", dual_screen(tmp_path, 175, 177))
    assert record["due_date"] and "2 heads" in record["notes"][0]


def test_a_head_is_chosen_in_the_scene_by_number_or_by_drawing_on_it(tmp_path, scene):
    workspace = Workspace(scene, "hc")
    workspace.select(loading.add_to_scene(scene, loading.decode(dual_screen(tmp_path, 150, 200))))
    assert workspace.measure().ga_days is None and workspace.editors.rivals.markups[0].node.GetDisplayVisibility()
    workspace.correct(choice=1)
    assert workspace.result.hc_mm == pytest.approx(150, rel=0.01) and workspace.result.ga_days
    workspace.set_correction(Correction(ellipse_px=Ellipse(**vars(head(3, 150).ellipse_px))))
    assert workspace.result.hc_mm == pytest.approx(150) and "This is 1" in workspace.result.notes[0]
