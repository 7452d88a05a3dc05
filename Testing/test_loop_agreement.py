"""A loop whose good frames disagree gets no number."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import fetus, head

from fetalus.geometry.plane import Plane
from fetalus.images.scan import Image
from fetalus.measuring import Job, measure_loop
from fetalus.measuring.agreement import agreed_range
from fetalus.phantoms.head_volume import head_volume_phantom


def zoomed(phantom, zoom):
    height, width = phantom.pixels.shape
    return cv2.warpAffine(phantom.pixels, cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom), (width, height))


@pytest.mark.parametrize(("task", "phantom"), [("hc", head(4)), ("crl", fetus())])
def test_a_change_of_zoom(task, phantom):
    zooms = np.linspace(1, 0.75, 5)
    for size_mm in (phantom.pixel_size_mm, None):
        result = measure_loop([Image.from_array(zoomed(phantom, z), size_mm) for z in zooms], Job(task)).result
        assert (result.status, result.size_mm, result.frame) == ("refused", None, None) and "disagree" in result.reason
    stated = [Image.from_array(zoomed(phantom, zoom), phantom.pixel_size_mm / zoom) for zoom in zooms]
    assert measure_loop(stated, Job(task)).result.size_mm == pytest.approx(175 if task == "hc" else 62, rel=0.02)


def test_a_stray_frame_is_not_chosen_and_costs_nothing():
    phantom = head(4)
    frames = [zoomed(phantom, 0.7), *[phantom.pixels] * 6]
    result = measure_loop([Image.from_array(f, phantom.pixel_size_mm) for f in frames], Job("hc")).result
    assert result.frame == 1 and result.hc_mm == pytest.approx(175, rel=0.01)


def test_sweeps_through_the_head_keep_their_number_and_none_is_wrong():
    def swept_mm(seed):
        phantom = head_volume_phantom(seed, 200, voxels=140)
        plane = phantom.plane
        origins = plane.origin_ras + np.linspace(-26, 26, 13)[:, None] * plane.normal_ras
        cuts = [phantom.volume.cut(Plane.from_axes(at, plane.right_ras, plane.down_ras)).image for at in origins]
        return measure_loop(cuts, Job("hc")).result.hc_mm

    sizes_mm = list(filter(None, map(swept_mm, range(4))))
    assert len(sizes_mm) >= 3 and sizes_mm == pytest.approx([200] * len(sizes_mm), rel=0.04)


@given(st.integers(0, 10**6), st.integers(15, 300), st.integers(0, 2))
def test_a_few_strays_of_any_size_and_quality_are_outvoted(seed, count, strays):
    rng = np.random.default_rng(seed)
    sizes = [*rng.uniform(172, 178, count), *rng.choice([90, 130, 230, 300], strays)]
    low, high = agreed_range(sizes, [*rng.uniform(0.6, 0.8, count), *rng.uniform(0.4, 1, strays)])
    assert 172 <= low <= high <= 178


def test_dwelling_beside_the_right_plane_does_not_make_it_right():
    assert agreed_range([140] * 16 + [175] * 4, [0.5] * 16 + [0.8] * 4) is None
    assert agreed_range([140] * 3 + [175] * 4, [0.5] * 3 + [0.8] * 4) == (175, 175)
