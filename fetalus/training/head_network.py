"""The head network and its loss."""

import torch
from monai.losses import DiceLoss
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus.training.blocks import Classifier, Float32Conv, MobileEncoder, Upsampler

_DICE = DiceLoss(sigmoid=True, squared_pred=True, reduction="none", smooth_nr=1, smooth_dr=1)


class HeadNetwork(nn.Module):
    """A view to a map of the head at a quarter of its size, and two logits: axial head, nonstandard plane."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = MobileEncoder()
        self.upsampler = Upsampler(self.encoder.channels, (32, 48, 64))
        self.to_map = Float32Conv(32, 1, 1)
        self.classifier = Classifier(self.encoder.channels[-1], 2)

    def forward(self, gray: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder(gray)
        # The logits are distances to the skull, so they span a wide range.
        return 4 * self.to_map(self.upsampler(features)), self.classifier(features[-1])


def head_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    logits, verdicts = outputs
    target = batch["map"]
    outline = 10 * cross_entropy(logits, target, reduction="none").mean((1, 2, 3)) + _DICE(logits, target).flatten()
    area_ratio = (torch.sigmoid(logits).sum((1, 2, 3)) + 1) / (target.sum((1, 2, 3)) + 1)
    geometry = batch["map_weight"] * outline + 3 * batch["area_weight"] * area_ratio.log().abs()
    smoothed = 0.01 + 0.98 * batch["verdicts"]
    view = cross_entropy(verdicts, smoothed, batch["verdict_weights"], reduction="none").sum(1)
    loss: Tensor = (geometry + 0.2 * view).mean()
    return loss
