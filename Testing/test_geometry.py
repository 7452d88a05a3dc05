import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ellipe

from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid, regions_by_area, zero_crossings
from fetalus.geometry.ellipse import Ellipse, fit_ellipse, mean_ellipse
from fetalus.geometry.lines import longest_chord
from fetalus.geometry.overlap import ellipse_dice, hausdorff, overlap_scores
from fetalus.geometry.plane import Plane
from fetalus.images.crops import Pyramid, whole_crop

ellipses = st.builds(
    lambda cx, cy, a, ratio, angle: Ellipse.from_axes(cx, cy, a, a * ratio, angle),
    *(st.floats(-500, 2000), st.floats(-500, 2000), st.floats(10, 600), st.floats(0.5, 1), st.floats(-360, 360)),
)
vectors = st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda v: np.linalg.norm(v) > 0.1)


def gap(first, second):
    return np.abs(first.signed_distance(second.outline(24))).max()


@given(ellipses)
def test_perimeter_equals_the_elliptic_integral(e):
    assert e.perimeter == pytest.approx(4 * e.a * ellipe(1 - (e.b / e.a) ** 2), rel=1e-8)


@given(ellipses, st.integers(90, 180))
def test_fit_recovers_an_ellipse_from_half_of_it_or_more(e, count):
    assert gap(fit_ellipse(e.outline(180)[:count]), e) < 2e-3 * e.a


@given(ellipses, st.floats(0.1, 3), st.floats(-3, -0.1), st.floats(-180, 180))
def test_a_transformed_ellipse_holds_the_transformed_points(e, sx, sy, angle):
    matrix = affine.translation(7, -3) @ affine.scaling(sx, sy) @ affine.rotation(angle)
    moved = e.transformed(matrix)
    assert np.abs(moved.signed_distance(affine.apply(matrix, e.outline(20)))).max() < 1e-4
    assert moved.a >= moved.b and -90 <= moved.angle_deg <= 90


def test_the_angle_runs_from_x_toward_y():
    assert Ellipse(0, 0, 2, 1, 30).outline(4)[0] == pytest.approx((math.sqrt(3), 1))


@pytest.mark.parametrize("points", [np.zeros((3, 2)), np.ones((9, 2)), np.outer(np.arange(9), (1, 2))])
def test_points_without_area_fit_nothing(points):
    assert fit_ellipse(points) is None


def test_the_mean_of_two_upright_ellipses_is_upright():
    mean = mean_ellipse([Ellipse(0, 0, 10, 6, 89), Ellipse(2, 0, 10, 6, -89)])
    assert gap(mean, Ellipse(1, 0, 10, 6, -90)) < 0.01


def test_zero_crossings_are_exact_to_a_small_part_of_a_pixel():
    truth = Ellipse(27.3, 22.6, 20.4, 15.2, 25)
    level = -truth.signed_distance(pixel_grid((56, 48)))
    assert gap(fit_ellipse(zero_crossings(level, regions_by_area(level > 0)[0])), truth) < 0.02


@given(ellipses, st.floats(-1, 1), st.floats(0.5, 1.5), st.floats(0, 180))
def test_dice_equals_counting_pixels(e, shift, zoom, turn):
    other = Ellipse.from_axes(e.cx + shift * e.a, e.cy, zoom * e.a, zoom * e.b, e.angle_deg + turn)
    points = (pixel_grid((300, 300)) - 150) * e.a / 58 + (e.cx, e.cy)
    counted = overlap_scores(e.signed_distance(points) < 0, other.signed_distance(points) < 0)["dice"]
    assert ellipse_dice(e, other) == pytest.approx(counted, abs=0.01)


def test_overlap_of_concentric_circles():
    small, large = Ellipse(0, 0, 10, 10, 0), Ellipse(0, 0, 12, 12, 0)
    assert ellipse_dice(small, large) == pytest.approx(2 * 100 / 244, abs=1e-3)
    assert hausdorff(small, large) == pytest.approx(2, abs=1e-3)


@given(st.integers(0, 10**6))
def test_the_longest_chord_is_as_long_as_the_farthest_pair(seed):
    starts, ends = np.random.default_rng(seed).normal(0, 20, (2, 30, 2)) + [[[0, 0]], [[150, 0]]]
    assert math.dist(*longest_chord(starts, ends)) == pytest.approx(max(math.dist(s, e) for s in starts for e in ends))


@given(vectors)
def test_a_plane_has_unit_axes_at_right_angles_to_its_normal(normal):
    plane = Plane.from_normal((1, 2, 3), normal)
    axes = np.array([plane.right_ras, plane.down_ras, np.divide(normal, np.linalg.norm(normal))])
    assert axes @ axes.T == pytest.approx(np.eye(3), abs=1e-9)


@given(st.integers(200, 1500), st.integers(200, 1500))
def test_a_shrunken_view_keeps_positions(width, height):
    center = np.array([0.4 * width, 0.55 * height])
    blob = 255 * np.exp(-((pixel_grid((width, height)) - center) ** 2).sum(-1) / (2 * (min(width, height) / 12) ** 2))
    to_image = whole_crop((width, height), (224, 192))
    view = Pyramid(np.rint(blob).astype(np.uint8)).crop(to_image, (224, 192))
    found = (pixel_grid((224, 192)) * view[..., None]).sum((0, 1)) / view.sum()
    assert affine.apply(to_image, found) == pytest.approx(center, abs=0.3)
