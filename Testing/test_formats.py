"""What users stored with format 1 must open in every later release. The scene's sample is opened in test_scene.py."""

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
from fetalus.images.scan import Image
from fetalus.measuring import Job, measure_image
from fetalus.measuring.records import correction_from, job_from

SAMPLES = ROOT / "Testing/formats/1"


def test_results_and_their_reviews(tmp_path):
    shutil.copy(SAMPLES / "results.jsonl", tmp_path)
    folder = OutputFolder(tmp_path)
    folder.finish()
    hc, crl = folder.journal
    assert (hc.result.hc_mm, crl.result.crl_mm) == pytest.approx((60 * math.pi, 60))
    assert correction_from(crl.review["correction"]).labels.max() == 4 and hc.automatic.hc_mm != hc.result.hc_mm
    assert str(job_from(hc.settings["job"]).pregnancy.lmp) == "2025-12-01"
    stored = json.loads((SAMPLES / "results.jsonl").read_text().splitlines()[-1])["result"]
    assert stored.items() <= json.loads(json.dumps(crl.result.to_record())).items()


def test_results_of_a_newer_release_are_left_alone(tmp_path):
    newer = (SAMPLES / "results.jsonl").read_text().replace('"format": 1', '"format": 2')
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
