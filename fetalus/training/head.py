"""Trains the head network, and calibrates its thresholds and interval on held-out patients."""

import base64
import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from fetalus.arrays import Network
from fetalus.datasets.folds import split_cases
from fetalus.datasets.head import HeadCase
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.head.detect import first_sighting, look_closely
from fetalus.head.neural import load_head_model
from fetalus.head.rim import BAND_SIZE, refined
from fetalus.head.views import VIEW_SIZE
from fetalus.images.files import read_gray
from fetalus.images.views import Pyramid
from fetalus.result import Tolerance
from fetalus.training.calibration import ENOUGH_CASES, fit_tolerance
from fetalus.training.head_network import HeadNetwork, head_loss
from fetalus.training.head_samples import HeadSamples
from fetalus.training.loop import fit, predict
from fetalus.training.onnx_files import as_onnx, export_network, load_weights
from fetalus.training.plan import Plan, require_other_views
from fetalus.training.rim import RimNetwork, draw_band, rim_loss

log = logging.getLogger(__name__)
_PROPOSE_AT = (0.06, 0.25, 0.55)  # shares of the run
_MOST_SIMULATED = 400
_MOST_RIM_STEPS = 3000
# Between the least sure head and the surest other view among the held-out patients, and likewise for the plane.
_THRESHOLDS = {"head_logit": 1.5, "nonstandard_logit": 1.0}


def train_head(cases: list[HeadCase], plan: Plan) -> list[HeadCase]:
    """Write the model, and return the cases that were held out."""
    has_other_views = any(case.view == "other" for case in cases)
    require_other_views(has_other_views, plan)
    training, validation = split_cases(cases, plan.fold, plan.folds)
    torch.manual_seed(0)
    network, rim = HeadNetwork(), RimNetwork()
    card: dict[str, Any] = dict(_THRESHOLDS)
    if plan.start:
        card = load_head_model(plan.start).card
        load_weights(network, plan.start.read_bytes())
        load_weights(rim, base64.b64decode(card["parts"]["rim"]))
    else:
        network.encoder.load_imagenet()
    # With nothing to refuse among the images, the parts that judge the view would forget how.
    frozen = () if has_other_views else (network.encoder, network.classifier)
    schedule = plan.schedule
    samples = HeadSamples(training, min(_MOST_SIMULATED, schedule.steps))
    trained = fit(network, samples.draw, head_loss, schedule, plan.checkpoint, _Review(samples, validation), frozen)
    log.info("Training the rim network")
    schedule = replace(schedule, steps=min(schedule.steps, _MOST_RIM_STEPS), learning_rate=2 * schedule.learning_rate)
    trained_rim = fit(rim, partial(draw_band, samples), rim_loss, schedule, plan.out.with_suffix(".rim-checkpoint"))
    tolerance = _tolerance(partial(predict, trained), partial(predict, trained_rim), validation)
    card = card | {
        "task": "hc",
        "tolerance": vars(tolerance) if tolerance else card.get("tolerance") or load_head_model().card["tolerance"],
        "parts": {"rim": base64.b64encode(as_onnx(trained_rim, BAND_SIZE).SerializeToString()).decode()},
    }
    export_network(trained, VIEW_SIZE, card, plan.out, any_size=True)
    return validation


class _Review:
    """Self-training: now and then the network outlines the images that have no outline."""

    def __init__(self, samples: HeadSamples, validation: list[HeadCase]) -> None:
        self._samples, self._rounds = samples, 0
        self._outlined = [(Pyramid(read_gray(case.path)), case.ellipse_px) for case in validation if case.ellipse_px]

    def __call__(self, network: nn.Module, progress: float) -> None:
        run = partial(predict, network)
        if (rounds := sum(progress >= share for share in _PROPOSE_AT)) > self._rounds:
            self._rounds, self._samples.has_proposals = rounds, True
            for picture in self._samples.pictures:
                if picture.truth is None:
                    picture.proposal = _proposal(run, picture.pyramid) or picture.proposal
        seen_and_true = [(first_sighting(run, pyramid), truth) for pyramid, truth in self._outlined]
        if errors := [abs(seen.ellipse_px.perimeter / truth.perimeter - 1) for seen, truth in seen_and_true if seen]:
            log.info(
                "Validation: %d of %d found, mean error %.2f%%", len(errors), len(seen_and_true), 100 * np.mean(errors)
            )


def _proposal(network: Network, pyramid: Pyramid) -> Ellipse | None:
    """A close look outlines what is most like a head, even where a wide one has learned to find nothing."""
    width, height = pyramid.size
    seen = first_sighting(network, pyramid) or look_closely(
        network, pyramid, Ellipse(width / 2, height / 2, height / 2.8, height / 3.2, 0)
    )
    return seen.ellipse_px if seen else None


def _tolerance(network: Network, rim: Network, validation: list[HeadCase]) -> Tolerance | None:
    sizes_mm = []
    for case in validation:
        if case.ellipse_px and case.pixel_size_mm:
            pyramid, to_mm = Pyramid(read_gray(case.path)), affine.scaling(*case.pixel_size_mm)
            if seen := first_sighting(network, pyramid):
                both = refined(rim, pyramid, seen.ellipse_px), case.ellipse_px
                sizes_mm.append([ellipse.transformed(to_mm).perimeter for ellipse in both])
    if len(sizes_mm) < ENOUGH_CASES:
        log.warning("Fewer than %d held-out heads have a pixel size, so the interval stays as it was.", ENOUGH_CASES)
        return None
    return fit_tolerance(*np.transpose(sizes_mm))
