"""Trains the head network and its rim network, and calibrates the interval on held-out patients."""

import base64
import logging
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from fetalus.arrays import Network, Record
from fetalus.datasets.folds import split_cases
from fetalus.datasets.head import HeadCase
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import Pyramid
from fetalus.images.files import read_gray
from fetalus.measurements.ellipses.crops import CROP_SIZE
from fetalus.measurements.ellipses.detect import first_candidate
from fetalus.measurements.head.layout import LAYOUT
from fetalus.measurements.head.neural import load_head_model
from fetalus.measurements.head.rim import BAND_SIZE, refined
from fetalus.training.calibration import ENOUGH_CASES, conformal_bound
from fetalus.training.ellipses.network import EllipseNetwork, ellipse_loss
from fetalus.training.head.pictures import real_picture
from fetalus.training.head.rim import RimNetwork, draw_band, rim_loss
from fetalus.training.head.samples import head_samples
from fetalus.training.loop import fit, predict
from fetalus.training.onnx_files import as_onnx, load_weights
from fetalus.training.plan import Plan
from fetalus.training.recipe import Lessons, Recipe, first_layers, judging_parts

log = logging.getLogger(__name__)
_MOST_GENERATED = 500
_MOST_RIM_STEPS = 3000
_NEW_RIM_LEARNING_RATE = 4e-3
# Set on the held-out patients of the public data. The model card says what each costs.
_THRESHOLDS = {
    "head_logit": 1.5,
    "nonstandard_logit": 1.5,
    "hidden": {"largest_share": 0.25, "error_per_share": 0.3},
    "signs": {
        "symmetric": {"symmetric": 1, "bias": -1},
        "cavum": {"cavum": 0.5, "cavum_peak": 0.5},
        "thalami": {"thalami": 1},
        "no_cerebellum": {"cerebellum": -0.8, "cerebellum_peak": -0.2, "bias": 0.6},
        "not_high": {"high": -1, "bias": 1.5},
    },
}


class HeadRecipe(Recipe[HeadCase]):
    crop_size = CROP_SIZE
    takes_any_size = True

    def __init__(self, has_landmarks: bool) -> None:
        """Without labelled landmarks, a model of format 1 gains no checklist and goes on using the shipped one."""
        self._has_landmarks = has_landmarks

    def start(self, plan: Plan) -> tuple[nn.Module, Record]:
        card = load_head_model(plan.start).card if plan.start else {"task": "hc"}
        network = EllipseNetwork(LAYOUT if "signs" in card or self._has_landmarks else None)
        if plan.start:
            load_weights(network, plan.start.read_bytes(), None if "signs" in card else "checklist.")
        else:
            network.encoder.load_imagenet()
        return network, card | _THRESHOLDS if network.checklist and "signs" not in card else card

    def frozen(self, network: nn.Module, cases: list[HeadCase], plan: Plan) -> tuple[nn.Module, ...]:
        assert isinstance(network, EllipseNetwork)
        has_other_views = any(case.view == "other" for case in cases)
        return judging_parts(network.judges(), has_other_views, plan) or first_layers(network.encoder, plan)

    def lessons(self, training: list[HeadCase], validation: list[HeadCase], plan: Plan) -> Lessons:
        self._samples = samples = head_samples(training, min(_MOST_GENERATED, plan.schedule.steps))
        label_at = (0.0, 0.06, 0.55) if plan.start else (0.06, 0.25, 0.55)
        return Lessons(
            samples.draw, ellipse_loss, samples.propose, label_at, partial(_error_text, _outlined(validation))
        )

    def calibrate(
        self, network: Network, card: Record, training: list[HeadCase], validation: list[HeadCase], plan: Plan
    ) -> Record:
        if plan.is_final:
            cases, misses = [case for case in training + validation if case.ellipse_px], []
            for fold in range(plan.folds):
                learned, held_out = split_cases(cases, fold, plan.folds)
                misses += _misses(network, self._rim(learned, None, plan, f"rim{fold}"), held_out)
            rim = self._rim(cases, None, plan, "rim")
        else:
            rim = self._rim(training, card if "parts" in card else None, plan, "rim")
            misses = _misses(network, rim, validation)
        per_spread = card.get("per_spread") or load_head_model().card.get("per_spread")
        if len(misses) >= ENOUGH_CASES:
            errors, spreads = np.transpose(misses)
            per_spread = conformal_bound(errors / spreads)
            log.info("Held out from the rim network: %d heads, mean error %.2f%%", len(errors), 100 * errors.mean())
        else:
            log.warning("Fewer than %d heads are held out, so the interval is not calibrated anew.", ENOUGH_CASES)
        parts = {"rim": base64.b64encode(as_onnx(rim, BAND_SIZE).SerializeToString()).decode()}
        return card | {"tolerance": {"floor_mm": 0.0, "share": 0.0}, "per_spread": per_spread, "parts": parts}

    def also_learns_from(self, validation: list[HeadCase], plan: Plan) -> list[HeadCase]:
        return [case for case in validation if case.ellipse_px and plan.is_final]

    def _rim(self, cases: list[HeadCase], start: Record | None, plan: Plan, name: str) -> nn.Module:
        log.info("Training the network %s", name)
        torch.manual_seed(0)
        rim, rate = RimNetwork(), _NEW_RIM_LEARNING_RATE
        if start:
            load_weights(rim, base64.b64decode(start["parts"]["rim"]), None if "per_spread" in start else "to_spread.")
            rate = 2 * plan.schedule.learning_rate
        schedule = replace(plan.schedule, steps=min(plan.schedule.steps, _MOST_RIM_STEPS), learning_rate=rate)
        real = [real_picture(case) for case in cases if case.ellipse_px]
        draw = partial(draw_band, real, [picture for picture in self._samples.groups["simulated"] if picture.truth])
        return fit(rim, draw, rim_loss, schedule, plan.out.with_suffix(f".{name}-checkpoint"))


def _outlined(cases: list[HeadCase]) -> list[tuple[Pyramid, Ellipse]]:
    return [(Pyramid(read_gray(case.path)), case.ellipse_px) for case in cases if case.ellipse_px]


def _error_text(outlined: list[tuple[Pyramid, Ellipse]], network: Network) -> str | None:
    seen_and_true = [(first_candidate(network, pyramid), truth) for pyramid, truth in outlined]
    errors = [abs(seen.ellipse_px.perimeter / truth.perimeter - 1) for seen, truth in seen_and_true if seen]
    return f"{len(errors)} of {len(outlined)} found, mean error {np.mean(errors):.2%}" if errors else None


def _misses(network: Network, rim: nn.Module, cases: list[HeadCase]) -> list[tuple[float, float]]:
    """For each head: its error and the error that was expected, as shares of its size."""
    misses = []
    for pyramid, truth in _outlined(cases):
        if seen := first_candidate(network, pyramid):
            skull, spread = refined(partial(predict, rim), pyramid, seen.ellipse_px)
            misses.append((abs(truth.perimeter / skull.perimeter - 1), spread))
    return misses
