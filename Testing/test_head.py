from datetime import date

import numpy as np
import pytest
from makers import DATA, abdomen, fetus, head, needs_data, scaled

from fetalus.datasets.head import head_cases
from fetalus.evaluation.head import measure_heads
from fetalus.geometry.ellipse import Ellipse
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.measuring import Correction, Job, measure_image
from fetalus.phantoms.organs import organ_phantom

JOB = Job("hc", pregnancy=Pregnancy(scan_date=date(2026, 3, 1), lmp=date(2025, 10, 12)))


@pytest.mark.parametrize(("seed", "hc_mm"), [(3, 110), (4, 175), (5, 240), (6, 295)])
def test_a_simulated_head_is_measured_and_dated(seed, hc_mm):
    result = measure_image(scaled(head(seed, hc_mm)), JOB).result
    assert (
        result.hc_mm == pytest.approx(hc_mm, rel=0.01) and result.hc_interval_mm[0] < hc_mm < result.hc_interval_mm[1]
    )
    assert np.abs(head(seed, hc_mm).ellipse_px.signed_distance(result.ellipse_px.outline())).max() < 4
    assert (result.plane, result.chart, result.reviewed) == ("standard", "intergrowth", False)
    assert result.cephalic_index == pytest.approx(100 * result.bpd_mm / result.ofd_mm)


@pytest.mark.parametrize(("task", "make"), [("hc", lambda: head(4)), ("crl", fetus)])
def test_a_mirror_image_gets_the_very_same_size(task, make):
    pixels, size_mm = make().pixels[:, :-1], make().pixel_size_mm
    first, second = (measure_image(Image.from_array(p, size_mm), Job(task)).result for p in (pixels, pixels[:, ::-1]))
    assert first.size_mm == pytest.approx(second.size_mm, rel=1e-9) and first.score == second.score


NOT_HEADS = {
    "abdomen": lambda: abdomen(2),
    "sagittal fetus": lambda: fetus().pixels,
    "organ": lambda: organ_phantom(2),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (540, 800), np.uint8),
    "black": lambda: np.zeros((540, 800), np.uint8),
    "white": lambda: np.full((540, 800), 255, np.uint8),
    "one pixel": lambda: np.zeros((1, 1), np.uint8),
    "one row": lambda: np.zeros((1, 5000), np.uint8),
    "half a head": lambda: head(4).pixels[:, :400],
}


@pytest.mark.parametrize("name", NOT_HEADS)
def test_what_is_not_a_whole_axial_head_gets_no_number(name):
    result = measure_image(Image.from_array(NOT_HEADS[name](), 0.15), JOB).result
    assert (result.status, result.hc_mm, result.ellipse_px, result.ga_days) == ("refused", None, None, None)


def test_a_cerebellar_plane_gets_no_date_until_the_user_says_otherwise():
    image = scaled(head(7, nod_deg=33))
    result = measure_image(image, JOB).result
    assert result.plane == "nonstandard" and result.hc_mm and "cerebellum" in result.reason
    assert (result.ga_days, result.due_date, result.centile) == (None, None, None)
    overruled = measure_image(image, JOB, Correction(plane="standard")).result
    assert overruled.ga_days and overruled.corrected and overruled.reason is None


@pytest.mark.parametrize("factor", [0.1, 4])
def test_an_impossible_scale_is_refused(factor):
    result = measure_image(Image.from_array(head(4).pixels, factor * head(4).pixel_size_mm), JOB).result
    assert result.status == "refused" and result.hc_mm is None and "scale must be wrong" in result.reason


def test_a_small_head_is_measured_but_sent_to_the_crl():
    result = measure_image(scaled(head(4, 80)), JOB).result
    assert result.status == "measured" and result.ga_days is None and "date by CRL" in result.reason


def test_an_ellipse_placed_after_a_refusal_is_dated_once_its_plane_is_confirmed():
    image, circle = Image.from_array(abdomen(2), 0.25), Ellipse(400, 270, 100, 100, 0)
    placed = measure_image(image, JOB, Correction(ellipse_px=circle)).result
    assert placed.hc_mm == pytest.approx(50 * np.pi) and placed.corrected and placed.ga_days is None
    assert measure_image(image, JOB, Correction(ellipse_px=circle, plane="standard")).result.ga_days


@needs_data
def test_accuracy_and_refusals_on_held_out_real_images():
    outcomes = measure_heads(head_cases(DATA, "test"), Job("hc"))
    errors_mm = [o.errors["ADF mm"] for o in outcomes if o.errors]
    assert len(errors_mm) >= 155 and np.mean(errors_mm) < 2.0 and max(errors_mm) < 12
    assert np.mean([o.result.status == "refused" for o in outcomes if o.case.view == "other"]) >= 0.99
