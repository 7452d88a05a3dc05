"""Trains a CRL network."""

import logging
import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from fetalus import InputError
from fetalus.arrays import Network
from fetalus.crl.detect import find_fetus
from fetalus.crl.interval import USUAL
from fetalus.crl.neural import load_crl_model
from fetalus.crl.views import VIEW_SIZE
from fetalus.datasets.crl import CrlCase
from fetalus.geometry.overlap import overlap_scores
from fetalus.images.files import read_gray
from fetalus.images.masks import read_structures
from fetalus.images.views import Pyramid
from fetalus.result import Tolerance
from fetalus.structures import STRUCTURES, structure_mask
from fetalus.training.calibration import ENOUGH_CASES, conformal_bound
from fetalus.training.crl_networks import CrlNetwork, crl_loss
from fetalus.training.crl_samples import CrlSamples
from fetalus.training.loop import fit, predict
from fetalus.training.onnx_files import export_network, load_weights
from fetalus.training.plan import Plan, require_other_views

log = logging.getLogger(__name__)
# As lenient as the held-out head-and-chest views allow, since a real rump looks less sure than a generated one.
_LANDMARK_LOGITS = {"unet": -3.0, "transunet": -5.0}


def train_crl(cases: list[CrlCase], plan: Plan, architecture: str, preset: str = "compact") -> list[CrlCase]:
    """Write the model, and return the cases that were held out. A TransUNet may start from a UNet."""
    has_other_views = any(case.extent == "other" for case in cases)
    require_other_views(has_other_views, plan)
    training, validation = plan.split(cases)
    torch.manual_seed(0)
    network = CrlNetwork(architecture, preset)
    card: dict[str, Any] = {"fetus_logit": 0.0}
    if plan.start:
        card = load_crl_model(plan.start).card
        if card["preset"] != preset or (card["architecture"], architecture) == ("transunet", "unet"):
            raise InputError(f"{plan.start} is a {card['preset']} {card['architecture']}. Use --start imagenet.")
        load_weights(
            network, plan.start.read_bytes(), new_part="transformer." if card["architecture"] != architecture else None
        )
    else:
        network.encoder.load_imagenet()
    # With nothing to refuse among the images, the parts that judge the view would forget how.
    frozen = () if has_other_views else (network.encoder, network.transformer, network.classifier)
    samples = CrlSamples(training)
    review = _Review(samples, validation, (0.0, 0.5) if plan.start else (0.25, 0.6))
    trained = fit(network, samples.draw, crl_loss, plan.schedule, plan.checkpoint, review, frozen)
    tolerance = _tolerance(partial(predict, trained), validation)
    card = card | {"task": "crl", "architecture": architecture, "preset": preset, "tolerance": vars(tolerance)}
    card["landmark_logits"] = [_LANDMARK_LOGITS[architecture]] * 2
    export_network(trained, VIEW_SIZE, card, plan.out)
    return validation


class _Review:
    """Self-training: at the given shares of the run, the network outlines the images that have no mask."""

    def __init__(self, samples: CrlSamples, validation: list[CrlCase], label_at: tuple[float, ...]) -> None:
        self._samples, self._label_at, self._rounds = samples, label_at, 0
        pyramids = [(Pyramid(read_gray(case.path)), case.mask) for case in validation if case.mask]
        self._masked = [(pyramid, read_structures(mask, pyramid.size)) for pyramid, mask in pyramids]

    def __call__(self, network: nn.Module, progress: float) -> None:
        run = partial(predict, network)
        if (rounds := sum(progress >= share for share in self._label_at)) > self._rounds:
            self._rounds = rounds
            self._samples.self_label(run)
        pairs = [
            (seen.labels(pyramid.size), truth) for pyramid, truth in self._masked if (seen := find_fetus(run, pyramid))
        ]
        for label, name in STRUCTURES.items():
            masks = [(structure_mask(found, label), structure_mask(truth, label)) for found, truth in pairs]
            if dice := [overlap_scores(found, truth)["dice"] for found, truth in masks if truth.any()]:
                log.info("Validation: Dice of the %s %.3f on %d images", name, np.mean(dice), len(dice))


def _tolerance(network: Network, validation: list[CrlCase]) -> Tolerance:
    errors = [
        abs(math.dist(*case.ends_px) / seen.length_px - 1)
        for case in validation
        if case.ends_px and (seen := find_fetus(network, Pyramid(read_gray(case.path))))
    ]
    return Tolerance(0.0, conformal_bound(np.array(errors))) if len(errors) >= ENOUGH_CASES else USUAL
