import shutil

import cv2
import pytest
from makers import DATA, ROOT, head, needs_data, save

from fetalus.datasets.crl import CrlCase, crl_cases
from fetalus.datasets.folds import split_cases
from fetalus.evaluation.comparison import side_by_side
from fetalus.evaluation.tables import table
from fetalus.measurements.crl.neural import crl_model_path
from fetalus.training.loop import Schedule
from fetalus.training.onnx_files import read_card
from fetalus.training.plan import Plan
from fetalus.training.seen_images import SeenImages, record_seen_images


@pytest.fixture
def cases(tmp_path):
    """Four patients with two images each."""
    paths = [save(tmp_path / f"Name{n // 2}_{n}.png", head(n, size=(400, 270)).pixels) for n in range(8)]
    return [CrlCase(path, path.stem.split("_")[0], "own", "unknown") for path in paths]


@pytest.fixture
def model(tmp_path):
    return shutil.copy(ROOT / "Testing/formats/1/crl.onnx", tmp_path / "mine.onnx")


def test_a_renamed_and_compressed_image_is_known_and_so_is_its_patient(cases, model, tmp_path):
    cv2.imwrite(str(tmp_path / "other.jpg"), cv2.imread(str(cases[0].path)), [cv2.IMWRITE_JPEG_QUALITY, 85])
    record_seen_images(model, [tmp_path / "other.jpg"], None)
    assert SeenImages.of(model).unseen(cases) == cases[2:]


def test_a_model_inherits_what_its_start_saw_and_names_nobody(cases, model, tmp_path):
    record_seen_images(model, [cases[0].path], None)
    child = shutil.copy(model, tmp_path / "child.onnx")
    record_seen_images(child, [cases[2].path], model)
    assert SeenImages.of(child).unseen(cases) == cases[4:] and "Name" not in str(read_card(child))
    splits = [Plan(tmp_path / "out.onnx", Schedule(1), child, fold, 2).split(cases) for fold in (0, 1)]
    assert sorted(case.path for _, held_out in splits for case in held_out) == [case.path for case in cases[4:]]
    assert all(len(training) + len(held_out) == 8 for training, held_out in splits)


def test_a_model_without_a_list_may_have_seen_anything(cases, model, tmp_path):
    child = shutil.copy(model, tmp_path / "child.onnx")
    record_seen_images(child, [], model)
    assert SeenImages.of(model).unseen(cases) == SeenImages.of(child).unseen(cases) == []
    assert SeenImages.of(None).unseen(cases) == SeenImages.of(crl_model_path()).unseen(cases) == cases


@needs_data
def test_the_shipped_crl_model_has_seen_all_but_one_fold():
    cases, history = crl_cases(DATA, "train"), SeenImages.of(crl_model_path())
    seen, held_out = (split_cases(cases, fold, 8)[1] for fold in (0, 1))
    assert history.unseen(seen) == [] and len(history.unseen(held_out)) > 0.8 * len(held_out)


def test_rows_of_one_name_come_together():
    old, new = table("T", ["What", "Dice"], [["a", 1], ["b", 2]]), table("T", ["What", "Dice"], [["a", 3]])
    rows = [["a", "old", 1], ["a", "new", 3], ["b", "old", 2]]
    assert side_by_side({"old": [old], "new": [new]}) == [table("T", ["What", "Model", "Dice"], rows)]
