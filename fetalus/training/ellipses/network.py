"""The network for an ellipse, and its loss."""

import torch
from monai.losses import DiceLoss
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus.measurements.ellipses.crops import Layout
from fetalus.training.blocks import Classifier, Float32Conv, MobileEncoder, Upsampler

_DICE = DiceLoss(sigmoid=True, squared_pred=True, reduction="none", smooth_nr=1, smooth_dr=1)


class Checklist(nn.Module):
    """Maps of what is hidden and of the landmarks, and logits of the signs of a plane."""

    def __init__(self, channels: tuple[int, ...], layout: Layout) -> None:
        super().__init__()
        self.upsampler = Upsampler(channels[1:], (32, 48))
        self.to_maps = Float32Conv(32, len(layout.maps), 1)
        self.classifier = Classifier(channels[-1], len(layout.signs))

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        return 2 * self.to_maps(self.upsampler(features[1:])) - 4, self.classifier(features[-1])


class EllipseNetwork(nn.Module):
    """A crop to a map of the ellipse, two logits (its view, nonstandard plane), and the checklist's outputs."""

    def __init__(self, layout: Layout | None) -> None:
        super().__init__()
        self.encoder = MobileEncoder()
        self.upsampler = Upsampler(self.encoder.channels, (32, 48, 64))
        self.to_map = Float32Conv(32, 1, 1)
        self.classifier = Classifier(self.encoder.channels[-1], 2)
        self.checklist = Checklist(self.encoder.channels, layout) if layout else None

    def forward(self, gray: Tensor) -> tuple[Tensor, ...]:
        features = self.encoder(gray)
        checklist = self.checklist(features) if self.checklist else ()
        # The logits are distances to the outline, so they span a wide range.
        return 4 * self.to_map(self.upsampler(features)), self.classifier(features[-1]), *checklist

    def judges(self) -> tuple[nn.Module, ...]:
        return self.encoder, self.classifier, *filter(None, [self.checklist])


def ellipse_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    logits, verdicts, *checklist = outputs
    target = batch["map"]
    outline = 10 * cross_entropy(logits, target, reduction="none").mean((1, 2, 3)) + _DICE(logits, target).flatten()
    area_ratio = (torch.sigmoid(logits).sum((1, 2, 3)) + 1) / (target.sum((1, 2, 3)) + 1)
    geometry = batch["map_weight"] * outline + 3 * batch["area_weight"] * area_ratio.log().abs()
    view = cross_entropy(verdicts, 0.01 + 0.98 * batch["verdicts"], batch["verdict_weights"], reduction="none").sum(1)
    loss: Tensor = (geometry + 0.25 * view).mean()
    return loss + _checklist_loss(checklist[0], checklist[1], batch) if checklist else loss


def _checklist_loss(maps: Tensor, signs: Tensor, batch: dict[str, Tensor]) -> Tensor:
    # Where only a landmark's presence is labelled, the map's highest point answers for it.
    peaks = cross_entropy(maps.amax((2, 3)), batch["peaks"], batch["peak_weights"], reduction="none").sum(1)
    drawn = cross_entropy(maps, batch["maps"], batch["maps_weights"], reduction="none").mean((2, 3)).sum(1)
    named = cross_entropy(signs, 0.03 + 0.94 * batch["signs"], batch["sign_weights"], reduction="none").sum(1)
    return (drawn + 0.12 * named + 0.04 * peaks).mean()
