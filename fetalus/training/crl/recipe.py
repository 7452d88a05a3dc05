"""Trains a CRL network."""

import math
from functools import partial

import numpy as np
import torch
from monai.metrics import compute_dice
from torch import nn

from fetalus import InputError
from fetalus.arrays import Gray, Network, Record
from fetalus.datasets.crl import CrlCase
from fetalus.images.crops import Pyramid
from fetalus.images.files import read_gray
from fetalus.images.masks import read_structures
from fetalus.measurements.crl.crops import CROP_SIZE
from fetalus.measurements.crl.detect import find_fetus
from fetalus.measurements.crl.interval import USUAL
from fetalus.measurements.crl.neural import load_crl_model
from fetalus.measurements.crl.structures import STRUCTURES
from fetalus.measurements.parts import Tolerance
from fetalus.training.calibration import ENOUGH_CASES, conformal_bound
from fetalus.training.crl.networks import CrlNetwork, crl_loss
from fetalus.training.crl.samples import CrlSamples
from fetalus.training.onnx_files import load_weights
from fetalus.training.plan import Plan
from fetalus.training.recipe import Lessons, Recipe, judging_parts

# As lenient as the held-out head-and-chest views allow, since a real rump looks less sure than a generated one.
_LANDMARK_LOGITS = {"unet": -3.0, "transunet": -5.0}


class CrlRecipe(Recipe[CrlCase]):
    """A TransUNet may start from a UNet."""

    crop_size = CROP_SIZE

    def __init__(self, architecture: str, preset: str = "compact") -> None:
        self._architecture, self._preset = architecture, preset

    def start(self, plan: Plan) -> tuple[nn.Module, Record]:
        architecture, preset = self._architecture, self._preset
        network, card = CrlNetwork(architecture, preset), {"fetus_logit": 0.0, "architecture": architecture}
        if plan.start:
            card = load_crl_model(plan.start).card
            if card["preset"] != preset or (card["architecture"], architecture) == ("transunet", "unet"):
                raise InputError(f"{plan.start} is a {card['preset']} {card['architecture']}. Use --start imagenet.")
            load_weights(
                network, plan.start.read_bytes(), None if card["architecture"] == architecture else "transformer."
            )
        else:
            network.encoder.load_imagenet()
        card = card | {"task": "crl", "architecture": architecture, "preset": preset}
        return network, card | {"landmark_logits": [_LANDMARK_LOGITS[architecture]] * 2}

    def frozen(self, network: nn.Module, cases: list[CrlCase], plan: Plan) -> tuple[nn.Module, ...]:
        assert isinstance(network, CrlNetwork)
        parts = (network.encoder, network.transformer, network.classifier)
        return judging_parts(parts, any(case.extent == "other" for case in cases), plan)

    def lessons(self, training: list[CrlCase], validation: list[CrlCase], plan: Plan) -> Lessons:
        samples, pyramids = CrlSamples(training), [(Pyramid(read_gray(c.path)), c.mask) for c in validation if c.mask]
        masked = [(pyramid, read_structures(mask, pyramid.size, STRUCTURES)) for pyramid, mask in pyramids]
        label_at = (0.0, 0.5) if plan.start else (0.25, 0.6)
        return Lessons(samples.draw, crl_loss, samples.self_label, label_at, partial(_dice_text, masked))

    def calibrate(
        self, network: Network, card: Record, training: list[CrlCase], validation: list[CrlCase], plan: Plan
    ) -> Record:
        return card | {"tolerance": vars(_tolerance(network, validation))}


def _dice_text(masked: list[tuple[Pyramid, Gray]], network: Network) -> str | None:
    scores = []
    for pyramid, truth in masked:
        if seen := find_fetus(network, pyramid):
            found, true = (
                torch.from_numpy(np.stack([structure.within(labels) for structure in STRUCTURES]))[None]
                for labels in (seen.labels(pyramid.size), truth)
            )
            scores.append(compute_dice(found, true))  # NaN for a structure that the true mask lacks
    if not scores:
        return None
    means = zip(STRUCTURES, torch.cat(scores).nanmean(0).tolist(), strict=True)
    return f"Dice on {len(scores)} images: " + ", ".join(f"{structure.name} {dice:.3f}" for structure, dice in means)


def _tolerance(network: Network, validation: list[CrlCase]) -> Tolerance:
    errors = [
        abs(math.dist(*case.ends_px) / seen.length_px - 1)
        for case in validation
        if case.ends_px and (seen := find_fetus(network, Pyramid(read_gray(case.path))))
    ]
    return Tolerance(0.0, conformal_bound(np.array(errors))) if len(errors) >= ENOUGH_CASES else USUAL
