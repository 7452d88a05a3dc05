import doctest
import pickle
import subprocess
import sys
from datetime import date, datetime

import cv2
import numpy as np
import pytest
from makers import dicom, fetus, head, save, scaled, trunk

import fetalus
from fetalus import Correction, InputError, front_door
from fetalus.geometry.ellipse import Ellipse
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.measuring import Job, Scales, measure_file, measure_image, measure_loop, measure_volume

HEAD = head(4)


def test_importing_loads_no_library():
    code = "import sys, fetalus; print([name for name in ('numpy', 'cv2', 'onnxruntime') if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_example_in_the_docstring():
    assert doctest.testmod(front_door)[:2] == (0, 5)


def test_a_path_and_an_array_give_the_command_lines_result(tmp_path, records):
    path = save(tmp_path / "a.png", HEAD.pixels)
    dates = {"lmp": "2025-10-12", "scan_date": datetime(2026, 3, 1, 9, 30)}
    (record,) = records(
        "hc", path, "--pixel-size", HEAD.pixel_size_mm, "--lmp", dates["lmp"], "--scan-date", "2026-03-01"
    )
    for source in (path, str(path), HEAD.pixels, np.dstack([HEAD.pixels] * 3)):
        result = fetalus.measure(source, "hc", HEAD.pixel_size_mm, **dates)
        assert (result.hc_mm, result.due_date, result.centile) == (
            record["hc_mm"],
            record["due_date"],
            record["centile"],
        )
    assert set(record) - {"format", "notice"} <= set(dir(result))


def test_without_a_task_the_view_decides():
    results = [fetalus.measure(pixels) for pixels in (HEAD.pixels, fetus().pixels, trunk(5, level="heart").pixels)]
    assert [(r.task, r.view, r.status) for r in results] == [
        ("hc", "head", "unscaled"),
        ("crl", "profile", "unscaled"),
        (None, "other", "refused"),
    ]
    assert len({tuple(result.to_row()) for result in results}) == 1
    assert all(np.isscalar(value) or value is None for result in results for value in result.to_row().values())
    for result in results:
        assert fetalus.Result.from_record(result.to_record()) == result == pickle.loads(pickle.dumps(result))
        assert cv2.imdecode(np.frombuffer(result._repr_png_(), np.uint8), cv2.IMREAD_COLOR).shape[1] == 800


def test_an_inputs_own_scale_and_dates_beat_those_for_all(tmp_path):
    path = save(tmp_path / "a.dcm", dicom(HEAD.pixels, 0.3))
    own = fetalus.Input.of(path, pixel_size_mm=HEAD.pixel_size_mm, lmp="2025-10-12")
    result = fetalus.measure(own, "hc", 0.2, lmp="2025-09-01")
    assert result.hc_mm == pytest.approx(175, rel=0.01) and result.lmp_age_days == 140
    assert any("the file states 0.3 mm" in note for note in result.notes)


CIRCLE = Ellipse(400, 270, 100, 100, 0)
BAD_CALLS = {
    "a mask on an HC job": lambda: Job("hc", mask="mask.png"),
    "an unknown task": lambda: fetalus.measure(HEAD.pixels, "nt"),
    "another task's method": lambda: Job("crl", "classic-a"),
    "an unknown override": lambda: measure_image(scaled(HEAD), Job("hc"), Correction(overrides={"palate": True})),
    "an override that is no verdict": lambda: measure_image(
        scaled(HEAD), Job("hc"), Correction(overrides={"cavum": "no"})
    ),
    "calipers on an HC job": lambda: measure_image(scaled(HEAD), Job("hc"), Correction(ends_px=((0, 0), (9, 9)))),
    "the same through a file": lambda: measure_file("a.png", Job("hc"), None, Correction(ends_px=((0, 0), (9, 9)))),
    "an ellipse on a CRL job": lambda: measure_image(scaled(HEAD), Job("crl"), Correction(ellipse_px=CIRCLE)),
    "a plane verdict on a CRL job": lambda: measure_image(scaled(HEAD), Job("crl"), Correction(plane="standard")),
    "a flat ellipse": lambda: measure_image(scaled(HEAD), Job("hc"), Correction(ellipse_px=Ellipse(1, 1, 9, 0, 0))),
    "three calipers": lambda: measure_image(scaled(HEAD), Job("crl"), Correction(ends_px=[(0, 0)] * 3)),
    "a mask of another size": lambda: measure_image(scaled(HEAD), Job("crl"), Correction(labels=np.ones((5, 5)))),
    "a second head that is not there": lambda: measure_image(scaled(HEAD), Job("hc", choice=2)),
    "a pixel size of 0": lambda: fetalus.measure(HEAD.pixels, pixel_size_mm=0),
    "the same for an image": lambda: Image.from_array(HEAD.pixels, 0),
    "the same for a file": lambda: Scales(given_mm=(0.1, float("nan"))),
    "a pixel size in words": lambda: fetalus.measure(HEAD.pixels, pixel_size_mm="small"),
    "a bare array": lambda: measure_image(HEAD.pixels, Job("hc")),
    "bare frames": lambda: measure_loop([HEAD.pixels], Job("hc")),
    "bare voxels": lambda: measure_volume(np.zeros((9, 9, 9), np.uint8), Job("hc")),
    "a task for a job": lambda: measure_image(scaled(HEAD), "hc"),
    "a stack for an image": lambda: fetalus.measure(np.zeros((9, 9, 9))),
    "an array of words": lambda: fetalus.measure(np.array([["a"]])),
    "nothing": lambda: fetalus.measure(None),
    "a missing file": lambda: fetalus.measure("missing.png"),
    "an ambiguous date": lambda: fetalus.measure(HEAD.pixels, lmp="01/02/2026"),
    "a number for a date": lambda: Pregnancy(lmp=20260112),
    "an unknown chart": lambda: fetalus.measure_exams([], chart="mine"),
}


@pytest.mark.parametrize("name", BAD_CALLS)
def test_a_bad_argument_raises_input_error(name):
    with pytest.raises(InputError):
        BAD_CALLS[name]()


def test_dates_may_be_text():
    assert Pregnancy(lmp="12 Jan 2026", known_age_days="20w3d") == Pregnancy(lmp=date(2026, 1, 12), known_age_days=143)
