"""The femur network and its loss."""

import torch
from monai.losses import DiceLoss
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus.measurements.femur.crops import HALF_LENGTH_PX, MAP_POINTS, MAPS, VERDICTS
from fetalus.training.blocks import Classifier, Float32Conv, MobileEncoder, Upsampler

_DICE = DiceLoss(sigmoid=True, squared_pred=True, reduction="none", smooth_nr=1, smooth_dr=1)
_POINTS = torch.tensor(MAP_POINTS.reshape(-1, 2), dtype=torch.float32)
_END_SPREAD_PX = 2.2


class FemurNetwork(nn.Module):
    """A crop to the maps and the verdicts that `crops.py` names."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = MobileEncoder()
        self.upsampler = Upsampler(self.encoder.channels, (32, 48, 64))
        self.to_maps = Float32Conv(32, len(MAPS), 1)
        self.classifier = Classifier(self.encoder.channels[-1], len(VERDICTS))

    def forward(self, gray: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder(gray)
        return 4 * self.to_maps(self.upsampler(features)) - 4, self.classifier(features[-1])

    def judges(self) -> tuple[nn.Module, ...]:
        return self.encoder, self.classifier


def femur_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    maps, verdicts = outputs
    shaft, ends, hidden = maps[:, :1], maps[:, 1:3].flatten(2), maps[:, 3]
    outline = 10 * cross_entropy(shaft, batch["shaft"], reduction="none").mean((1, 2, 3))
    outline = (outline + _DICE(shaft, batch["shaft"]).flatten()) * batch["shaft_weight"]
    shade = cross_entropy(hidden, batch["hidden"], batch["hidden_weights"], reduction="none").mean((1, 2))
    view = cross_entropy(verdicts, 0.01 + 0.98 * batch["verdicts"], batch["verdict_weights"], reduction="none").sum(1)
    loss: Tensor = (outline + 2 * shade + 0.4 * view + _ends_loss(ends, batch["ends"], batch["end_weights"])).mean()
    return loss


def _ends_loss(logits: Tensor, true_px: Tensor, weights: Tensor) -> Tensor:
    """Each map is a distribution over where its end lies, and its mean is the caliper."""
    points = _POINTS.to(logits.device)
    target = (-(points - true_px[:, :, None]).square().sum(-1) / (2 * _END_SPREAD_PX**2)).softmax(-1)
    surprise = -(target * logits.log_softmax(-1)).sum(-1)
    along, across = ((logits.softmax(-1) @ points - true_px) / (2 * HALF_LENGTH_PX)).unbind(-1)
    of_length = (along[:, 1] - along[:, 0]).abs() * weights.amin(1)
    return (weights * (0.25 * surprise + 5 * along.abs() + 2 * across.abs())).sum(1) + 8 * of_length
