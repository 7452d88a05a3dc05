"""The rim network, its samples and its loss. It is too small to learn a sonographer's slips by heart."""

import numpy as np
import torch
from monai.networks.blocks import Convolution
from torch import Tensor, nn

from fetalus.arrays import Array
from fetalus.geometry import affine
from fetalus.measurements.ellipses.crops import CLOSE_CROP_TO_CIRCLE, CROP_SIZE
from fetalus.measurements.head.rim import BAND_RADII, RAY_ANGLES, true_radii, unrolled
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment
from fetalus.training.blocks import Float32Conv, standardized
from fetalus.training.ellipses.pictures import Picture
from fetalus.training.ellipses.samples import draw_measurement, spoiled

_WIDTH = 32
_SIMULATED_SHARE = 0.08
_SPOILED_SHARE = 0.2
_GUESS_SPREADS = (0.02, 0.035)  # of a clear head, and of a spoiled one
_OFFSET_STEP = 0.02  # of the radius
_USUAL_SPREAD = 0.01
# An ellipse near the circle has only these harmonics, so this keeps the part of an error that a fit would keep.
_HARMONICS = np.column_stack([wave(order * RAY_ANGLES) for order in (0, 1, 2) for wave in (np.cos, np.sin)])
_KEEP_ELLIPTIC = torch.tensor(_HARMONICS @ np.linalg.pinv(_HARMONICS), dtype=torch.float32)


class RingConv(nn.Module):
    """The band's two ends meet, so it is padded with itself."""

    def __init__(
        self, inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int] = (1, 1), reach: int = 1
    ) -> None:
        super().__init__()
        self.reach, padding = reach, ((kernel[0] - stride[0]) // 2, 0)
        self.block = Convolution(
            2,
            inputs,
            outputs,
            stride,
            kernel,
            act="relu",
            norm="batch",
            dilation=(1, reach),
            bias=False,
            padding=padding,
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.block(torch.cat([x[..., -self.reach :], x, x[..., : self.reach]], -1))


class RimNetwork(nn.Module):
    """A band to the skull's radius on each ray, and the spread of their mean's error.

    Outside training it averages the band with its mirror image.
    """

    radii: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(RingConv(1, 16, (5, 4), (1, 2)), RingConv(16, _WIDTH, (4, 4), (2, 2)))
        self.direction = nn.Parameter(torch.zeros(1, _WIDTH, 1, len(RAY_ANGLES)))
        self.blocks = nn.ModuleList(RingConv(_WIDTH, _WIDTH, (3, 3), reach=reach) for reach in (1, 2, 4, 8))
        self.overall = nn.Sequential(nn.Flatten(), nn.Linear(_WIDTH * len(BAND_RADII) // 2, _WIDTH), nn.ReLU())
        self.to_edge = Float32Conv(_WIDTH, 2, 1)
        self.to_spread = nn.Sequential(nn.Linear(_WIDTH + 1, 16), nn.ReLU(), nn.Linear(16, 1))
        self.register_buffer(
            "radii", torch.tensor(BAND_RADII.reshape(-1, 2).mean(1, keepdims=True), dtype=torch.float32)
        )

    def forward(self, band: Tensor) -> tuple[Tensor, Tensor]:
        if self.training:
            return self._one_way(band)
        radii, spread = self._one_way(torch.cat([band, band.flip(3)]))
        return (radii[:1] + radii[1:].flip(1)) / 2, spread.mean(0, keepdim=True)

    def _one_way(self, band: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(standardized(band))
        x = x + self.direction.to(x.dtype)
        for index, block in enumerate(self.blocks):
            x = x + block(x)
            if index == 1:
                x = x + self.overall(x.mean(3))[..., None, None]
        logits, offsets = self.to_edge(x).unbind(1)
        chances = logits.softmax(1)
        blur = (1 - (chances * chances).sum(1)).mean(1, keepdim=True).detach()
        log_spread = self.to_spread(torch.cat([x.mean((2, 3)), blur], 1)).float()
        return (chances * (self.radii + _OFFSET_STEP * offsets)).sum(1), _USUAL_SPREAD * log_spread.exp()


def rim_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    errors, spread = outputs[0] - batch["radii"], outputs[1][:, 0] / _USUAL_SPREAD
    of_size = errors.mean(1).abs()
    of_shape = 0.3 * errors.abs().mean() + (errors @ _KEEP_ELLIPTIC.to(errors.device)).abs().mean()
    laplace = of_size.detach() / (spread * _USUAL_SPREAD) + spread.log()
    return 30 * (of_shape + of_size.mean()) + 0.15 * laplace.mean()


def draw_band(real: list[Picture], simulated: list[Picture], rng: Rng) -> dict[str, Array]:
    group = simulated if simulated and rng.random() < _SIMULATED_SHARE else real
    picture, is_spoiled = group[rng.integers(len(group))], rng.random() < _SPOILED_SHARE
    assert picture.truth is not None
    flips = affine.scaling(rng.choice([-1, 1]), -1 if rng.random() < 0.15 else 1)
    turn = affine.rotation(rng.normal(0, 6) if rng.random() < 0.93 else rng.uniform(-90, 90))
    spread = _GUESS_SPREADS[is_spoiled]
    circle_to_image = picture.truth.matrix @ augment.small_warp(spread, spread, rng) @ turn @ flips
    crop_to_image = circle_to_image @ CLOSE_CROP_TO_CIRCLE
    crop, outline = (
        picture.pyramid.crop(crop_to_image, CROP_SIZE),
        picture.truth.transformed(np.linalg.inv(crop_to_image)),
    )
    crop = augment.vary_look(spoiled(crop, outline, rng)[0] if is_spoiled else crop, rng)
    if rng.random() < 0.1:
        draw_measurement(crop, outline, rng)
    return {"image": unrolled(crop)[None], "radii": true_radii(picture.truth, circle_to_image)}
