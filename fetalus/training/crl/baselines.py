"""Trains the CRL paper's baselines: DenseNet-121 and ResNet-34, straight from the image to the seven verdicts."""

import re
from collections.abc import Iterable

import numpy as np
import torch
from monai.networks import nets
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.evaluation.baselines import BASELINE_CROP_SIZE, BASELINE_TASK, baseline_crop
from fetalus.evaluation.crl import Labelled
from fetalus.measurements.crl.criteria import CRITERION_NAMES
from fetalus.phantoms.scanner import Rng
from fetalus.training.augment import vary_look
from fetalus.training.blocks import load_matching, standardized
from fetalus.training.loop import fit
from fetalus.training.onnx_files import export_network
from fetalus.training.plan import Plan

_MIRRORED_ORDER = [0, 1, 2, 3, 5, 4, 6]  # mirroring swaps the two calipers


class Baseline(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        if name == "densenet121":
            self.net: nn.Module = nets.DenseNet121(spatial_dims=2, in_channels=1, out_channels=len(CRITERION_NAMES))
        else:
            self.net = nets.resnet34(
                spatial_dims=2,
                n_input_channels=1,
                num_classes=len(CRITERION_NAMES),
                conv1_t_stride=2,
                bias_downsample=False,
            )

    def load_imagenet(self) -> None:
        if isinstance(self.net, nets.DenseNet121):
            load_matching(
                self.net, "timm/densenet121.ra_in1k", lambda name: re.sub(r"\.layers\.", ".", name), new="class_layers."
            )
        else:
            load_matching(self.net, "timm/resnet34.a1_in1k", new="fc.")

    def forward(self, gray: Tensor) -> tuple[Tensor]:
        return (self.net(standardized(gray)),)


def train_baseline(name: str, cases: Iterable[Labelled], plan: Plan) -> None:
    judged = [
        (baseline_crop(image.pixels), case.verdicts)
        for case, image, _ in cases
        if case.verdicts and set(case.verdicts) == set(CRITERION_NAMES)
    ]
    if not judged:
        raise InputError("No case has all seven verdicts. They go into NAME.case.json (docs/training.md).")
    verdicts = np.array([[truth[criterion] for criterion in CRITERION_NAMES] for _, truth in judged])
    pass_rates = verdicts.mean(axis=0).clip(0.02, 0.98)

    def draw(rng: Rng) -> dict[str, Array]:
        index = rng.integers(len(judged))
        crop, truth = judged[index][0], verdicts[index]
        if rng.random() < 0.5:
            crop, truth = np.ascontiguousarray(crop[:, ::-1]), truth[_MIRRORED_ORDER]
        return {
            "image": vary_look(crop, rng)[None],
            "verdicts": truth,
            "weights": 0.5 / np.where(truth, pass_rates, 1 - pass_rates),
        }

    def loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
        return cross_entropy(outputs[0], batch["verdicts"], batch["weights"])

    torch.manual_seed(0)
    network = Baseline(name)
    network.load_imagenet()
    trained = fit(network, draw, loss, plan.schedule, plan.checkpoint)
    export_network(trained, BASELINE_CROP_SIZE, {"task": BASELINE_TASK, "architecture": name}, plan.out)
