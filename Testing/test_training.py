import shutil

import cv2
import numpy as np
import pytest
import torch
from makers import abdomen, femur, fetus, head, save, scaled, trunk

from fetalus import InputError
from fetalus.datasets.crl import crl_cases
from fetalus.datasets.folds import split_cases
from fetalus.datasets.head import ellipse_of_label, head_cases
from fetalus.evaluation.crl import verdict_table
from fetalus.geometry.contour import pixel_grid
from fetalus.inference import load_model
from fetalus.measurements.crl.neural import crl_model_path
from fetalus.measuring import Job, measure_image
from fetalus.reports.training_case import save_training_case
from fetalus.training.calibration import fit_tolerance
from fetalus.training.crl.baselines import Baseline
from fetalus.training.crl.networks import CrlNetwork
from fetalus.training.loop import Schedule, fit, predict
from fetalus.training.onnx_files import load_weights


def outline(ellipse, size):
    return cv2.polylines(
        np.zeros(size[::-1], np.uint8), [np.rint(16 * ellipse.outline()).astype(np.int32)], True, 255, shift=4
    )


@pytest.fixture
def hc18(tmp_path):
    """Laid out as HC18 is published, with two images an exam."""
    lines = ["filename,pixel size(mm),head circumference (mm)"]
    for number in range(8):
        name, phantom = f"{number // 2:03}_{'2' * (number % 2)}HC", head(number, size=(400, 270))
        save(tmp_path / f"training_set/{name}.png", phantom.pixels)
        save(tmp_path / f"training_set/{name}_Annotation.png", outline(phantom.ellipse_px, (400, 270)))
        lines.append(f"{name}.png,{phantom.pixel_size_mm},{phantom.hc_mm}")
    save(tmp_path / "training_set_pixel_size_and_HC.csv", "\n".join(lines).encode())
    return tmp_path / "training_set"


def test_outlines_and_filled_masks_give_the_same_ellipse(tmp_path):
    truth = head(4).ellipse_px
    filled = (truth.signed_distance(pixel_grid((800, 540))) < 0).astype(np.uint8)
    for label in (outline(truth, (800, 540)), filled, 255 * filled):
        assert ellipse_of_label(save(tmp_path / "a.png", label)).perimeter == pytest.approx(truth.perimeter, abs=0.7)
    with pytest.raises(InputError, match="no outline"):
        ellipse_of_label(save(tmp_path / "a.png", 0 * filled))


def test_a_patient_stays_in_one_fold(hc18):
    cases = head_cases(hc18, "train")
    held_out = [split_cases(cases, fold, 4)[1] for fold in range(4)]
    assert sorted(case.path for fold in held_out for case in fold) == sorted(case.path for case in cases)
    assert all(len(fold) == 2 and fold[0].patient == fold[1].patient for fold in held_out)
    with pytest.raises(InputError, match="5 patients"):
        split_cases(cases, 0, 5)


def test_a_fine_tuned_head_model_loads_and_still_refuses(hc18, tmp_path, cli, records):
    model = tmp_path / "mine.onnx"
    arguments = ("train", "hc", "--data", hc18, "--out", model, "--steps", 3, "--batch-size", 4, "--folds", 2)
    assert "would measure any view" in cli(*arguments, "--start", "imagenet")[2]
    status, out, _ = cli(*arguments)
    assert status == 0 and "ADF mm" in out and "On 4 held-out images" in out and "| old " in out and "| new " in out
    again = ("train", "hc", "--data", hc18, "--start", model, "--steps", 1, "--batch-size", 2, "--folds", 2)
    assert "trained on every held-out patient" in cli(*again, "--fold", 1, "--out", tmp_path / "again.onnx")[1]
    images = save(tmp_path / "a.png", head(4).pixels), save(tmp_path / "b.png", abdomen(2))
    measured, refused = records("hc", *images, "--model", model, "--pixel-size", head(4).pixel_size_mm)
    assert measured["hc_mm"] == pytest.approx(175, rel=0.03) and measured["model_version"].startswith("mine")
    assert refused["status"] == "refused" and "exists already" in cli(*arguments)[2]
    status, out, _ = cli(
        "evaluate",
        "hc",
        "--data",
        hc18,
        "--model",
        model,
        "--model",
        shutil.copy(model, tmp_path / "b.onnx"),
        "--plot",
        tmp_path / "p.png",
    )
    assert (
        status == 0 and "8/8" in out and "Paired comparisons" in out and cv2.imread(str(tmp_path / "p.png")) is not None
    )


@pytest.mark.parametrize(("task", "make", "true_mm"), [("ac", trunk, 150), ("fl", femur, 33)])
def test_an_abdomen_or_femur_model_is_fine_tuned_on_drawings(task, make, true_mm, tmp_path, cli, records):
    for seed in (1, 2, 3, 4):
        phantom, blank = make(seed), np.zeros((540, 800), np.uint8)
        drawn = (
            outline(phantom.ellipse_px, (800, 540))
            if task == "ac"
            else cv2.line(blank, *np.rint(phantom.ends_px).astype(int).tolist(), 255)
        )
        save(tmp_path / f"own/{seed}_a.png", phantom.pixels)
        save(tmp_path / f"own/{seed}_a_annotation.png", drawn)
    model, data = tmp_path / "mine.onnx", ("--data", tmp_path / "own")
    arguments = ("train", task, *data, "--out", model, "--steps", 2, "--batch-size", 4, "--folds", 2)
    assert "would measure any view" in cli(*arguments, "--start", "head")[2]
    status, out, _ = cli(*arguments)
    assert status == 0 and "On 2 held-out images" in out and "| old " in out and "| new " in out
    images = tmp_path / "own/1_a.png", save(tmp_path / "b.png", head(4).pixels)
    measured, refused = records(task, *images, "--model", model, "--pixel-size", make(1).pixel_size_mm)
    assert measured[f"{task}_mm"] == pytest.approx(true_mm, rel=0.03) and refused["view"] == "head"
    status, out, _ = cli("evaluate", task, *data, "--model", model, "--spoiled")
    assert status == 0 and "(4/4)" in out and "shadowed on purpose" in out


def test_saved_cases_cross_validate_a_crl_model(tmp_path, cli):
    for seed in (1, 2, 3, 4):
        save_training_case(tmp_path / "cases", measure_image(scaled(fetus(seed)), Job("crl")), f"patient {seed // 3}")
    cases = crl_cases(tmp_path / "cases", "train")
    assert len({case.patient for case in cases}) == 2 and all(
        case.ends_px and len(case.verdicts) == 7 for case in cases
    )
    options = ("--steps", 2, "--batch-size", 4, "--folds", 2, "--cross-validate")
    status, out, _ = cli("train", "crl", "--data", tmp_path / "cases", "--out", tmp_path / "m.onnx", *options)
    assert status == 0 and "Verdicts on 4 images" in out
    for fold in (0, 1):
        assert measure_image(
            scaled(fetus()), Job("crl", model=tmp_path / f"m-fold{fold}.onnx")
        ).result.crl_mm == pytest.approx(62, rel=0.04)


def test_a_transunet_that_starts_from_the_unet_answers_as_the_unet_does():
    network, view = CrlNetwork("transunet").eval(), cv2.resize(fetus().pixels, (256, 160))
    load_weights(network, crl_model_path("unet").read_bytes(), new_part="transformer.")
    for ours, shipped in zip(predict(network, view), load_model(crl_model_path("unet"), "crl").run(view), strict=True):
        assert ours == pytest.approx(shipped, abs=0.02)


def test_the_papers_networks_have_the_papers_size():
    with torch.device("meta"):
        networks = CrlNetwork("transunet", "paper"), Baseline("densenet121"), Baseline("resnet34")
    assert [round(sum(p.numel() for p in network.parameters()) / 1e6) for network in networks] == pytest.approx(
        [97, 7, 21], abs=1
    )


def test_a_stopped_run_ends_as_an_unbroken_one(tmp_path):
    def train(checkpoint, stop_at=2.0):
        def review(_, progress):
            if progress >= stop_at:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        draw, loss = (
            lambda rng: {"image": rng.random(2)},
            lambda outputs, batch: (torch.stack(outputs)[:, 0] - batch["image"].sum(1)).abs().mean(),
        )
        return fit(torch.nn.Linear(2, 1), draw, loss, Schedule(500, 2, 0.02), tmp_path / checkpoint, review).weight

    with pytest.raises(KeyboardInterrupt):
        train("a", stop_at=0.5)
    assert torch.equal(train("a"), train("b")) and train("b").flatten().tolist() == pytest.approx([1, 1], abs=0.1)


def test_a_calibrated_interval_covers_new_cases():
    rng = np.random.default_rng(0)
    true_mm = rng.uniform(50, 340, 4000)
    measured_mm = true_mm + rng.standard_t(4, 4000) * (0.5 + 0.008 * true_mm)
    tolerance = fit_tolerance(measured_mm[:1000], true_mm[:1000])
    assert np.mean(
        np.abs(measured_mm - true_mm)[1000:] <= tolerance.half_width_mm(measured_mm[1000:])
    ) == pytest.approx(0.95, abs=0.02)


def test_a_constant_answer_has_a_balanced_accuracy_of_half():
    row = verdict_table([({"palate": n > 0}, {"palate": True}) for n in range(10)]).splitlines()[4]
    assert [cell.strip() for cell in row.split("|")[1:7]] == ["Palate", "90.0", "100.0", "90.0", "94.7", "50.0"]
