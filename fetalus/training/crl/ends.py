"""Trains what judges an outlined fetus: the network for its ends, and the weights for its posture."""

import math

import numpy as np
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus.arrays import Network, Record
from fetalus.datasets.crl import CrlCase
from fetalus.images.files import read_image
from fetalus.measurements.crl.ends import END_CROP_SIZE, ENDS_TASK
from fetalus.measurements.crl.neural import crl_model_path, load_crl_model, outline_fetus
from fetalus.measurements.crl.outline import outline_of
from fetalus.measurements.crl.posture import PostureWeights, neck_of
from fetalus.measurements.shapes import MaskKind
from fetalus.training.blocks import Classifier, MobileEncoder
from fetalus.training.crl.end_samples import EndSamples
from fetalus.training.crl.networks import CrlNetwork
from fetalus.training.onnx_files import load_weights
from fetalus.training.plan import Plan
from fetalus.training.recipe import Lessons, Recipe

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


class EndsRecipe(Recipe[CrlCase]):
    """Its encoder starts as `plan.start`'s, a TransUNet."""

    crop_size = END_CROP_SIZE

    def start(self, plan: Plan) -> tuple[nn.Module, Record]:
        outliner = CrlNetwork("transunet")
        load_weights(outliner, (plan.start or crl_model_path()).read_bytes())
        return EndNetwork(outliner.encoder), {"task": ENDS_TASK, **_THRESHOLDS}

    def lessons(self, training: list[CrlCase], validation: list[CrlCase], plan: Plan) -> Lessons:
        samples = EndSamples(training, load_crl_model(threads=1).run, min(_MOST_GENERATED, plan.schedule.steps))
        return Lessons(samples.draw, end_loss)

    def calibrate(
        self, network: Network, card: Record, training: list[CrlCase], validation: list[CrlCase], plan: Plan
    ) -> Record:
        return card | {"posture": fit_posture(training)}


def fit_posture(cases: list[CrlCase]) -> PostureWeights:
    """Logistic regression on the shipped network's outlines. An image counts once for each of its labellings."""
    features, postures = [], list[str]()
    for case in (case for case in cases if case.postures):
        labels = outline_fetus(load_crl_model(), read_image(case.path)).shapes.get(MaskKind.key)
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
