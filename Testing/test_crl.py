import math
import re

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from makers import DATA, abdomen, fetus, head, needs_data, save, scaled

from fetalus.datasets.crl import crl_cases
from fetalus.datasets.folds import split_cases
from fetalus.evaluation.crl import measure_cases
from fetalus.growth.dating import Pregnancy
from fetalus.images.scale import Calibration, Region
from fetalus.images.scan import Image
from fetalus.measurements.crl.criteria import CALIPERS, CRITERION_NAMES
from fetalus.measurements.crl.interval import FOR_EXTENSION, FOR_FLEXION
from fetalus.measurements.crl.measurement import MEASUREMENT
from fetalus.measurements.crl.methods import CRL_MODELS
from fetalus.measurements.crl.structures import GAP
from fetalus.measurements.findings import NOTHING_FOUND
from fetalus.measuring import Correction, Job, measure_image
from fetalus.measuring.stills import assess
from fetalus.phantoms.fetus import Pose, fetus_phantom


def audit(pixels, labels, size_mm=None, **changes):
    image = pixels if isinstance(pixels, Image) else Image.from_array(pixels, size_mm or fetus().pixel_size_mm)
    return assess(
        MEASUREMENT, image, NOTHING_FOUND, Pregnancy(), Correction(labels=np.ascontiguousarray(labels), **changes)
    ).result


def verdicts(result):
    return {name: verdict.passed for name, verdict in result.criteria.items()}


def failed(result):
    return {name for name, passed in verdicts(result).items() if not passed}


phantoms = st.integers(0, 10**5).map(
    lambda seed: fetus_phantom(seed, Pose.random(np.random.default_rng(seed)), (480, 340))
)


@settings(max_examples=25)
@given(phantoms)
def test_mirroring_only_swaps_the_calipers(p):
    before, after = audit(p.pixels, p.labels), audit(p.pixels[:, ::-1], p.labels[:, ::-1])
    expected = verdicts(before)
    expected["left_caliper"], expected["right_caliper"] = expected["right_caliper"], expected["left_caliper"]
    assert verdicts(after) == expected and after.crl_mm == pytest.approx(before.crl_mm)


@settings(max_examples=25)
@given(phantoms)
def test_turning_over_only_changes_face_up(p):
    expected = verdicts(audit(p.pixels, p.labels))
    assert verdicts(audit(p.pixels[::-1], p.labels[::-1])) == expected | {"face_up": not expected["face_up"]}


@settings(max_examples=25)
@given(phantoms, st.sampled_from([(2, 2), (3, 3), (2, 3)]))
def test_resolution_and_pixel_shape_change_no_verdict(p, zoom):
    pixels = cv2.resize(p.pixels, None, fx=zoom[0], fy=zoom[1], interpolation=cv2.INTER_CUBIC)
    before = audit(p.pixels, p.labels, p.pixel_size_mm)
    after = audit(pixels, p.labels.repeat(zoom[1], 0).repeat(zoom[0], 1), tuple(p.pixel_size_mm / np.array(zoom)))
    assert after.crl_mm == pytest.approx(before.crl_mm, rel=0.006)
    # Resampling changes the network's input and the neck's angle a little, which can turn a verdict on its threshold.
    for name in failed(before) ^ failed(after):
        if name == "neutral_position":
            angles_deg = [int(re.search(r"(\d+) degrees", one.criteria[name].reason)[1]) for one in (before, after)]
            assert np.ptp(angles_deg) <= 2
        else:
            assert name in CALIPERS and abs(before.criteria[name].value - 0.5) < 0.2


@pytest.mark.parametrize(
    ("pose", "criterion", "advice", "interval"),
    [
        (
            {"tilt_deg": 24, "width_share": 0.74},
            "horizontal",
            "Tilted 24 degrees; bring the fetus within 15 degrees of horizontal",
            0.06,
        ),
        ({"flexion_deg": 35}, "neutral_position", "Flexed", 0.06 + FOR_FLEXION),
        ({"flexion_deg": -35}, "neutral_position", "Extended", 0.06 + FOR_EXTENSION),
        ({"has_palate": False}, "palate", "midline", 0.06),
        ({"width_share": 0.4}, "magnification", "zoom in", 0.06),
        ({"face_up": False}, "face_up", "faces away", 0.06),
    ],
)
def test_each_fault_fails_its_own_criterion(pose, criterion, advice, interval):
    p = fetus(**pose)
    result = audit(p.pixels, p.labels, p.pixel_size_mm)
    assert failed(result) == {criterion} and advice in result.criteria[criterion].reason
    assert result.crl_mm == pytest.approx(62, rel=0.005) and (result.score, result.acceptable) == (6, True)
    assert result.ga_days and result.crl_interval_mm[1] == pytest.approx((1 + interval) * result.crl_mm)
    assert any("posture is not neutral" in note for note in result.notes) == (criterion == "neutral_position")


def test_under_four_passes_gives_a_crl_but_no_date():
    spared = {"horizontal": False, "palate": False, "magnification": False}
    assert audit(fetus().pixels, fetus().labels, overrides=spared).ga_days
    result = audit(fetus().pixels, fetus().labels, overrides=spared | {"face_up": False})
    assert (result.score, result.acceptable, result.ga_days) == (3, False, None) and result.crl_mm


def test_an_overridden_verdict_is_marked_and_counts():
    p = fetus(flexion_deg=35)
    result = audit(p.pixels, p.labels, p.pixel_size_mm, overrides={"neutral_position": True})
    assert result.score == 7 and result.ga_days and result.criteria["neutral_position"].overridden


def test_magnification_is_judged_against_the_pane():
    p, margins = fetus(), ((100, 100), (500, 620))
    screen, labels = np.pad(p.pixels, margins), np.pad(p.labels, margins)
    cv2.putText(screen, "C5-1  Gn 60  MI 1.1", (20, 300), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    screen[:60] = 70
    by_region = Image(screen, Calibration(regions=(Region((500, 100, 1299, 639), "2D", (0.1, 0.1), True),)))
    for image in (screen, by_region):
        assert audit(image, labels).criteria["magnification"].value == pytest.approx(0.68, abs=0.03)


@pytest.mark.parametrize(("columns", "missing"), [(slice(0, 600), "rump"), (slice(190, 800), "crown")])
@pytest.mark.parametrize("by_blanking", [False, True])
def test_an_end_out_of_view_gets_no_crl(columns, missing, by_blanking):
    p, shown = fetus(), np.zeros(800, np.uint8)
    shown[columns] = 1
    pixels, labels = (
        (p.pixels * shown, p.labels * shown) if by_blanking else (p.pixels[:, columns], p.labels[:, columns])
    )
    for result in (audit(pixels, labels), measure_image(Image.from_array(pixels, p.pixel_size_mm), Job("crl")).result):
        assert (result.status, result.crl_mm, result.ga_days, result.crown_px) == ("refused", None, None, None)
        assert missing in result.reason and result.score is None


@pytest.mark.parametrize("model", CRL_MODELS)
@pytest.mark.parametrize(
    "pose",
    [
        {},
        {"head_left": False, "face_up": False, "tilt_deg": -30, "width_share": 0.4},
        {"crl_mm": 22, "flexion_deg": 25, "has_palate": False},
    ],
)
def test_the_networks_find_crown_and_rump(model, pose):
    p = fetus(**pose)
    result = measure_image(scaled(p), Job("crl", model=model)).result
    assert result.crl_mm == pytest.approx(Pose(**pose).crl_mm, rel=0.03) and list(result.criteria) == list(
        CRITERION_NAMES
    )
    assert math.dist(result.crown_px, p.ends_px[0]) < 0.1 * math.dist(*p.ends_px)
    assert result.crl_interval_mm[1] == pytest.approx(1.06 * result.crl_mm) and result.ga_days
    assert any("older fetuses" in note for note in result.notes) == (result.crl_mm < 45)


@pytest.mark.parametrize(
    "pixels", [head(4).pixels, abdomen(2), np.zeros((540, 800), np.uint8), np.zeros((1, 1), np.uint8)]
)
def test_other_views_are_refused(pixels):
    assert measure_image(Image.from_array(pixels, 0.1), Job("crl")).result.status == "refused"


def test_labels_are_written_even_when_refused_and_can_be_audited_again(tmp_path, records):
    p, out = fetus(), tmp_path / "out"
    whole, cut = save(tmp_path / "whole.png", p.pixels), save(tmp_path / "cut.png", p.pixels[:, :560])
    automatic, refused = records("crl", whole, cut, "--pixel-size", p.pixel_size_mm, "--out", out)
    with PIL.Image.open(out / "cut.labels.png") as labels:
        assert (
            refused["status"] == "refused"
            and (labels.mode, labels.size) == ("L", (560, 540))
            and labels.getextrema() == (0, GAP)
        )
    for mask in ("whole.labels.png", "whole.crl.seg.nrrd"):
        (again,) = records("crl", whole, "--pixel-size", p.pixel_size_mm, "--mask", out / mask)
        assert (
            again["criteria"] == automatic["criteria"] and again["crl_mm"] == automatic["crl_mm"] and again["corrected"]
        )


def test_a_mask_that_does_not_fit_is_an_error(tmp_path, records):
    image = save(tmp_path / "a.png", fetus().pixels)
    for mask, cause in ((fetus().labels[:100], "800 x 100"), (fetus().labels * 60, "value 240")):
        assert cause in records("crl", image, "--mask", save(tmp_path / "m.png", mask), status=1)[0]["reason"]


def test_calipers_by_hand_need_no_mask():
    image = Image.from_array(fetus().pixels, 0.1)
    result = assess(MEASUREMENT, image, NOTHING_FOUND, Pregnancy(), Correction(ends_px=((100, 200), (700, 200)))).result
    assert result.crl_mm == pytest.approx(60) and result.criteria["horizontal"].passed and result.ga_days is None


@needs_data
def test_masks_and_refusals_on_held_out_real_images():
    outcomes = measure_cases(split_cases(crl_cases(DATA, "train"), 1, 8)[1], Job("crl"))
    for structure, lowest in (("head", 0.96), ("body", 0.93), ("palate", 0.83)):
        assert np.mean([o.overlaps[structure]["dice"] for o in outcomes if structure in o.overlaps]) > lowest
    assert np.mean([o.result.status == "refused" for o in outcomes if o.case.extent in ("partial", "other")]) >= 0.98
    assert [o.result.status for o in outcomes if o.case.extent == "whole"] == ["unscaled"] * 2
