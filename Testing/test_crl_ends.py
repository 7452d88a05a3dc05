"""Which CRLs get a date: clear, unclear and hidden ends, embryos, and what an edit vouches for."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from makers import DATA, fetus, needs_data, save, scaled

from fetalus.datasets.crl import crl_cases
from fetalus.growth.dating import Pregnancy
from fetalus.images.files import read_image
from fetalus.images.scan import Image
from fetalus.measurements.crl.interval import FOR_CALIPER
from fetalus.measurements.crl.measurement import MEASUREMENT
from fetalus.measurements.crl.outline import outline_of
from fetalus.measurements.crl.structures import BODY, HEAD
from fetalus.measurements.findings import NOTHING_FOUND
from fetalus.measuring import Correction, Job, measure_image
from fetalus.measuring.stills import assess
from fetalus.phantoms.fetus_shadows import covered, random_cover
from fetalus.reports import wording

CRL = Job("crl")
EMBRYO = {"crl_mm": 22, "flexion_deg": 35, "has_palate": False, "width_share": 0.4, "tilt_deg": 30, "face_up": False}


def half_width(result):
    return result.crl_interval_mm[1] / result.crl_mm - 1


def shadowed(pixels, ends_px, end, depth=0.12, left=0.05):
    """A shadow along the beam, whose middle of the edge lies `depth` of the length inside that end."""
    along = (np.arange(pixels.shape[1]) - ends_px[end][0]) / (ends_px[1 - end][0] - ends_px[end][0])
    return (pixels * np.interp(along, (depth - 0.04, depth + 0.04), (left, 1))).astype(np.uint8)


def in_shadow(end):
    p = fetus()
    return Image.from_array(shadowed(p.pixels, p.ends_px, end), p.pixel_size_mm)


@pytest.mark.parametrize("touching", ["crown_touches", "rump_touches"])
def test_an_end_against_the_wall_is_dated(touching):
    result = measure_image(scaled(fetus(**{touching: True})), CRL).result
    assert result.ga_days and result.crl_interval_mm[0] < 62 < result.crl_interval_mm[1]


@pytest.mark.parametrize(("end", "name"), [(0, "crown"), (1, "rump")])
def test_an_end_in_shadow_is_not_seen_and_no_score_is_shown(end, name):
    result = measure_image(in_shadow(end), CRL).result
    assert (result.status, result.crl_mm, result.score) == ("refused", None, None)
    assert result.reason.startswith(f"The {name} cannot be seen")
    assert "Score" not in dict(wording.detail_rows(result))


def test_a_covered_end_gets_no_date_or_an_interval_that_holds():
    p, rng, wrong = fetus(), np.random.default_rng(0), 0
    for end in [0, 1] * 15:
        outward = p.ends_px[end] - p.ends_px[1 - end]
        cover = random_cover((800, 540), p.ends_px[end], outward, rng.uniform(0, 0.25), rng)
        result = measure_image(Image.from_array(covered(p.pixels, cover, rng), p.pixel_size_mm), CRL).result
        wrong += bool(result.ga_days) and not result.crl_interval_mm[0] < 62 < result.crl_interval_mm[1]
    assert wrong == 0


def test_a_curled_embryo_with_two_clear_ends_is_dated():
    result = measure_image(scaled(fetus(**EMBRYO)), CRL).result
    assert result.score < 4 and not result.criteria["neutral_position"].passed
    assert result.ga_days and result.usable and half_width(result) == pytest.approx(0.06)
    assert result.crl_mm == pytest.approx(22, rel=0.04)
    unclear = measure_image(scaled(fetus(**EMBRYO)), CRL, Correction(overrides={"left_caliper": False})).result
    assert unclear.ga_days is None and "two clear ends" in unclear.reason


@pytest.mark.parametrize(("head_left", "left", "right"), [(True, "crown", "rump"), (False, "rump", "crown")])
def test_a_failed_caliper_widens_the_interval_and_names_its_end(head_left, left, right):
    result = measure_image(
        scaled(fetus(head_left=head_left)), CRL, Correction(overrides={"left_caliper": False})
    ).result
    assert result.ga_days and half_width(result) == pytest.approx(0.06 + FOR_CALIPER)
    assert any(f"the skin at the {left} is unclear" in note for note in result.notes)
    assert [row[1] for row in wording.checklist(result)[4:6]] == [f"Left caliper ({left})", f"Right caliper ({right})"]


def test_an_edit_vouches_only_for_the_end_that_it_touches(tmp_path):
    image = in_shadow(1)
    labels = measure_image(image, CRL).labels
    crown = np.rint(outline_of(labels).ends[0]).astype(int).tolist()
    for edited, status in (
        (cv2.circle(labels.copy(), (5, 5), 1, BODY), "refused"),
        (cv2.circle(labels.copy(), crown, 12, HEAD, cv2.FILLED), "refused"),
        (np.where(fetus().labels == BODY, BODY, labels).astype(np.uint8), "measured"),
    ):
        by_file = measure_image(image, Job("crl", mask=save(tmp_path / "m.png", edited))).result
        assert by_file.status == measure_image(image, CRL, Correction(labels=edited)).result.status == status
    assert half_width(by_file) >= 0.06 + FOR_CALIPER - 1e-9


def test_a_mask_gets_one_interval_whichever_way_it_comes(tmp_path):
    image, labels = scaled(fetus()), fetus().labels
    results = (
        measure_image(image, Job("crl", mask=save(tmp_path / "m.png", labels))).result,
        measure_image(image, CRL, Correction(labels=labels)).result,
        assess(MEASUREMENT, image, NOTHING_FOUND, Pregnancy(), Correction(labels=labels)).result,
    )
    assert len({result.crl_interval_mm for result in results}) == 1 and half_width(results[0]) == pytest.approx(0.06)


def test_a_calibrated_model_keeps_its_interval():
    image = scaled(fetus())
    found = measure_image(image, CRL).finding
    finding = replace(found, details=found.details | {"tolerance": {"floor_mm": 0, "share": 0.09}})
    assert half_width(assess(MEASUREMENT, image, finding, Pregnancy(), Correction()).result) == pytest.approx(0.09)


@needs_data
def test_real_whole_fetuses_are_dated_but_not_with_an_end_in_shadow():
    whole = [read_image(case.path).pixels for case in crl_cases(DATA, "train") if case.extent == "whole"]
    assert len(whole) == 2
    for pixels in whole:
        found = measure_image(Image(pixels), CRL).result
        ends_px = found.crown_px, found.rump_px
        size_mm = 60 / math.dist(*ends_px)
        assert measure_image(Image.from_array(pixels, size_mm), CRL).result.ga_days
        for end in (0, 1):
            assert not measure_image(Image.from_array(shadowed(pixels, ends_px, end), size_mm), CRL).result.ga_days
