"""What users stored with a release must open in every later one. The scenes' samples are opened in test_scene.py."""

import json
import math
import shutil

import cv2
import numpy as np
import pytest
from makers import ROOT, head, scaled

from fetalus import InputError
from fetalus.batch.folder import OutputFolder
from fetalus.datasets.crl import crl_cases
from fetalus.exams.exam import Exam
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.measuring import Job, measure_image
from fetalus.measuring.records import correction_from, job_from
from fetalus.result import Result

SAMPLES = ROOT / "Testing/formats/1"
SAMPLES_2 = ROOT / "Testing/formats/2"


def test_results_and_their_reviews(tmp_path):
    shutil.copy(SAMPLES / "results.jsonl", tmp_path)
    folder = OutputFolder(tmp_path)
    folder.finish()
    hc, crl = folder.journal
    assert (hc.result.hc_mm, crl.result.crl_mm) == pytest.approx((60 * math.pi, 60))
    assert (
        correction_from(crl.review["correction"]).shapes["labels"].max() == 4 and hc.automatic.hc_mm != hc.result.hc_mm
    )
    assert str(job_from(hc.settings["job"]).pregnancy.lmp) == "2025-12-01"
    stored = json.loads((SAMPLES / "results.jsonl").read_text().splitlines()[-1])["result"]
    assert (stored | {"format": 2}).items() <= json.loads(json.dumps(crl.result.to_record())).items()


def test_results_of_a_newer_release_are_left_alone(tmp_path):
    newer = (SAMPLES / "results.jsonl").read_text().replace('"format": 1', '"format": 3')
    (tmp_path / "results.jsonl").write_text(newer)
    with pytest.raises(InputError, match="newer version"):
        OutputFolder(tmp_path)
    assert (tmp_path / "results.jsonl").read_text() == newer


def test_networks():
    """The samples only threshold gray levels, which keeps them small."""
    pixels = cv2.circle(np.zeros((400, 600), np.uint8), (200, 200), 100, 200, cv2.FILLED)
    result = measure_image(Image.from_array(pixels, 0.3), Job("hc", model=SAMPLES / "head.onnx")).result
    assert result.hc_mm == pytest.approx(60 * math.pi, rel=0.01)
    pixels = np.maximum(pixels, cv2.ellipse(np.zeros_like(pixels), (390, 220), (130, 70), 0, 0, 360, 100, cv2.FILLED))
    result = measure_image(Image.from_array(pixels, 0.15), Job("crl", model=SAMPLES / "crl.onnx")).result
    assert result.crl_mm == pytest.approx(63, rel=0.02)


def test_forests():
    result = measure_image(scaled(head(4)), Job("hc", "classic-a", SAMPLES / "forests.npz")).result
    assert result.hc_mm == pytest.approx(175, rel=0.03)


def test_a_training_case():
    (case,) = crl_cases(SAMPLES / "cases", "train")
    assert case.ends_px == ((50, 100), (250, 100)) and case.verdicts["left_caliper"]


def test_results_of_format_2(tmp_path):
    shutil.copy(SAMPLES_2 / "results.jsonl", tmp_path)
    folder = OutputFolder(tmp_path)
    folder.finish()
    hc, crl = folder.journal
    assert correction_from(hc.review["correction"]).choice == 1 and hc.result.criteria["cavum"].overridden
    assert hc.result.usable and not hc.automatic.usable and crl.result.criteria["palate"].overridden
    for line in (SAMPLES_2 / "results.jsonl").read_text().splitlines():
        stored = json.loads(line)["result"]
        read = json.loads(json.dumps(Result.from_record(stored).to_record()))
        assert (stored | {"format": read["format"]}).items() <= read.items()


def test_a_network_of_format_2():
    pixels = cv2.circle(np.zeros((400, 600), np.uint8), (200, 200), 100, 200, cv2.FILLED)
    result = measure_image(Image.from_array(pixels, 0.3), Job("hc", model=SAMPLES_2 / "head.onnx")).result
    assert result.hc_mm == pytest.approx(60 * math.pi, rel=0.01) and result.criteria["cavum"].passed
    assert result.hc_interval_mm[1] / result.hc_mm == pytest.approx(1.03, abs=1e-3)


def test_an_exam_keeps_its_keys():
    stored = json.loads((SAMPLES_2 / "exam.json").read_text())
    known = Pregnancy(scan_date=stored["scan_date"], lmp="2025-12-01")
    made = Exam(tuple(map(Result.from_record, stored.pop("images"))), known, stored["patient"], stored["fetus"])
    record = json.loads(json.dumps(made.to_record()))
    assert stored.pop("centiles").items() <= record["centiles"].items() and stored.items() <= record.items()
