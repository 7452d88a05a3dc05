"""Trains what judges an outlined fetus: the network for its ends, and the weights for its posture."""

import math

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus.crl.ends import END_CROP_SIZE, ENDS_TASK
from fetalus.crl.neural import crl_model_path, load_crl_model, outline_fetus
from fetalus.crl.outline import outline_of
from fetalus.crl.posture import PostureWeights, neck_of
from fetalus.datasets.crl import CrlCase
from fetalus.images.files import read_image
from fetalus.training.blocks import Classifier, MobileEncoder
from fetalus.training.crl_end_samples import EndSamples
from fetalus.training.crl_networks import CrlNetwork
from fetalus.training.loop import fit
from fetalus.training.onnx_files import export_network, load_weights
from fetalus.training.plan import Plan

_MOST_GENERATED = 1000
_THRESHOLDS = {"clear_logit": 0.0, "doubt_logit": -1.0, "hidden_logit": 1.0}
# The chance from which a posture fails. Few do, so an even chance would miss most.
_POSTURE_CHANCES = {"flexed": 0.25, "extended": 0.35}


class EndNetwork(nn.Module):
    """A crop at an end to the logits of "clear" and of "hidden"."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder, self.classifier = encoder, Classifier(MobileEncoder.channels[-1], 2)

    def forward(self, gray: Tensor) -> tuple[Tensor]:
        return (self.classifier(self.encoder(gray)[-1]),)


def train_ends(cases: list[CrlCase], plan: Plan) -> list[CrlCase]:
    """Write the model, and return the cases that were held out. Its encoder starts as `plan.start`'s, a TransUNet."""
    training, validation = plan.split(cases)
    torch.manual_seed(0)
    outliner = CrlNetwork("transunet")
    load_weights(outliner, (plan.start or crl_model_path()).read_bytes())
    samples = EndSamples(training, load_crl_model(threads=1).run, min(_MOST_GENERATED, plan.schedule.steps))
    trained = fit(EndNetwork(outliner.encoder), samples.draw, end_loss, plan.schedule, plan.checkpoint)
    card = {"task": ENDS_TASK, "posture": fit_posture(training), **_THRESHOLDS}
    export_network(trained, END_CROP_SIZE, card, plan.out)
    return validation


def fit_posture(cases: list[CrlCase]) -> PostureWeights:
    """Logistic regression on the shipped network's outlines. An image counts once for each of its labellings."""
    features, postures = [], list[str]()
    for case in (case for case in cases if case.postures):
        labels = outline_fetus(read_image(case.path), load_crl_model()).labels
        if labels is not None and (outline := outline_of(labels)) and (neck := neck_of(outline, outline.ends)):
            features += [neck.features] * len(case.postures)
            postures += case.postures.values()
    weights = {}
    for name, chance in _POSTURE_CHANCES.items():
        fitted = LogisticRegression(C=1e4, fit_intercept=False).fit(features, np.array(postures) == name)
        weights[name] = (fitted.coef_[0] - (0, 0, math.log(chance / (1 - chance)))).tolist()
    return weights


def end_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    return cross_entropy(outputs[0], 0.02 + 0.96 * batch["verdicts"], batch["weights"])
