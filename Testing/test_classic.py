import itertools
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import abdomen, head, scaled
from sklearn.ensemble import RandomForestClassifier

from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.scan import Image
from fetalus.measurements.head.classic.haar import KERNELS, haar_features
from fetalus.measurements.head.classic.hough import hough_center
from fetalus.measurements.head.classic.method import forest_from
from fetalus.measurements.head.classic.paths import best_closed_path
from fetalus.measurements.head.classic.pipeline import run_pipeline
from fetalus.measurements.head.classic.systems import PIPELINES
from fetalus.measurements.head.methods import CLASSIC_METHODS
from fetalus.measuring import Job, measure_image
from fetalus.training.head.classic import Head, forest_as_onnx, search_parameters


def direct_response(pixels, x, y, kernel, size_px, is_turned):
    """Sums pixel by pixel. A turned cell is a square in the coordinates x + y and y - x."""
    count = len(kernel)
    side = max(1, round(size_px / count / (math.sqrt(2) if is_turned else 1)))
    dy, dx = np.mgrid[-40:41, -40:41]
    if is_turned:
        rows, columns = (dy - dx + count * side) // (2 * side), (dy + dx + count * side) // (2 * side)
    else:
        rows, columns = (dy + count * side // 2) // side, (dx + count * side // 2) // side
    inside = (rows >= 0) & (rows < count) & (columns >= 0) & (columns < count)
    signs, values = (
        np.array(kernel)[rows[inside], columns[inside]],
        np.pad(pixels, 40)[y + 40 + dy, x + 40 + dx][inside],
    )
    return values[signs > 0].mean() - values[signs < 0].mean()


@given(st.integers(0, 29), st.integers(0, 23), st.floats(0.5, 30))
def test_haar_responses_equal_direct_sums(x, y, size_px):
    pixels = np.random.default_rng(0).integers(0, 256, (24, 30), np.uint8)
    expected = [
        direct_response(pixels, x, y, kernel, size_px, turned)
        for turned in (False, True)
        for kernel in KERNELS.values()
    ]
    assert haar_features(pixels, [size_px])[y, x] == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 4), st.sampled_from([0, 0.3]))
def test_the_path_equals_brute_force(seed, rows, columns, step_cost):
    scores = np.random.default_rng(seed).standard_normal((rows, columns))

    def total(path):
        steps = np.abs(np.subtract(path, np.roll(path, 1)))
        return scores[np.arange(rows), path].sum() - step_cost * steps.sum() if steps.max() <= 1 else -np.inf

    assert total(best_closed_path(scores, step_cost)) == pytest.approx(
        max(map(total, itertools.product(range(columns), repeat=rows))), abs=1e-5
    )


def ring(ellipse, size):
    return np.exp(-((ellipse.signed_distance(pixel_grid(size)) / 3) ** 2)).astype(np.float32)


def test_the_hough_center_of_a_known_ellipse():
    assert hough_center(ring(Ellipse(170, 90, 70, 58, 20), (300, 200)), (30, 90)) == pytest.approx((170, 90), abs=8)


def test_a_perfect_likelihood_gives_back_the_known_ellipse():
    truth = Ellipse(210, 130, 100, 80, -15)
    pixels = cv2.GaussianBlur((200 * (truth.signed_distance(pixel_grid((400, 280))) < 0)).astype(np.uint8), (0, 0), 1)
    steps = run_pipeline(pixels, (0.3, 0.3), "", PIPELINES["second"], lambda _: ring(truth, (400, 280)))
    assert np.abs(truth.signed_distance(steps.ellipse_px.outline())).max() < 0.6


def test_the_exported_forest_equals_scikit_learn():
    features = np.random.default_rng(0).standard_normal((400, 12)).astype(np.float32)
    forest = RandomForestClassifier(10, min_samples_leaf=5, random_state=0).fit(
        features, features[:, 0] * features[:, 3] > 0
    )
    assert forest_from(forest_as_onnx(forest))(features)[:, 0] == pytest.approx(
        forest.predict_proba(features)[:, 1], abs=1e-5
    )


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_each_system_measures_a_head(method):
    measured = measure_image(scaled(head(4)), Job("hc", method))
    assert measured.result.hc_mm == pytest.approx(175, rel=0.03) and measured.result.method == method
    assert measured.finding.steps.picture(measured.image).shape[1:] == (1280, 3)


def test_the_safety_rules_hold():
    unscaled, other = (
        measure_image(i, Job("hc", "classic-c")).result
        for i in (Image(head(4).pixels), Image.from_array(abdomen(2), 0.15))
    )
    assert (unscaled.status, other.status, unscaled.hc_mm, other.hc_mm) == ("refused", "refused", None, None)
    assert "need a scale" in unscaled.reason


def test_the_search_finds_a_better_ray_count():
    phantoms = [head(seed, size=(300, 220)) for seed in range(6)]
    heads = [Head(str(n), "own", p.pixels, (p.pixel_size_mm,) * 2, p.ellipse_px) for n, p in enumerate(phantoms)]
    best = search_parameters(
        heads, replace(PIPELINES["second"], rays=8, working_mm=0.6, trees=3), (7,), {"rays": (8, 180)}
    )
    assert (best.feature_sizes_mm, best.rays) == ((7,), 180)
