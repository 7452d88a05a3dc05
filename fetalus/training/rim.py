"""The rim network, its samples and its loss. It is too small to learn a sonographer's slips by heart."""

import numpy as np
import torch
from monai.networks.blocks import Convolution
from torch import Tensor, nn

from fetalus.arrays import Array
from fetalus.geometry import affine
from fetalus.head.rim import BAND_RADII, RAY_ANGLES, true_radii, unrolled
from fetalus.head.views import CLOSE_VIEW_TO_CIRCLE, VIEW_SIZE
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment
from fetalus.training.blocks import Float32Conv, standardized
from fetalus.training.head_samples import HeadSamples, draw_measurement

_WIDTH = 32
_SIMULATED_SHARE = 0.08
_GUESS_SPREAD = 0.02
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
    """A band to the skull's radius on each ray. Outside training it averages the band with its mirror image."""

    radii: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(RingConv(1, 16, (5, 4), (1, 2)), RingConv(16, _WIDTH, (4, 4), (2, 2)))
        self.direction = nn.Parameter(torch.zeros(1, _WIDTH, 1, len(RAY_ANGLES)))
        self.blocks = nn.ModuleList(RingConv(_WIDTH, _WIDTH, (3, 3), reach=reach) for reach in (1, 2, 4, 8))
        self.overall = nn.Sequential(nn.Flatten(), nn.Linear(_WIDTH * len(BAND_RADII) // 2, _WIDTH), nn.ReLU())
        self.to_edge = Float32Conv(_WIDTH, 2, 1)
        self.register_buffer(
            "radii", torch.tensor(BAND_RADII.reshape(-1, 2).mean(1, keepdims=True), dtype=torch.float32)
        )

    def forward(self, band: Tensor) -> tuple[Tensor]:
        if self.training:
            return (self._radii(band),)
        both = self._radii(torch.cat([band, band.flip(3)]))
        return ((both[:1] + both[1:].flip(1)) / 2,)

    def _radii(self, band: Tensor) -> Tensor:
        x = self.stem(standardized(band))
        x = x + self.direction.to(x.dtype)
        for index, block in enumerate(self.blocks):
            x = x + block(x)
            if index == 1:
                x = x + self.overall(x.mean(3))[..., None, None]
        logits, offsets = self.to_edge(x).unbind(1)
        return (logits.softmax(1) * (self.radii + 0.02 * offsets)).sum(1)


def rim_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    errors = outputs[0] - batch["radii"]
    return 30 * (
        0.3 * errors.abs().mean()
        + (errors @ _KEEP_ELLIPTIC.to(errors.device)).abs().mean()
        + errors.mean(1).abs().mean()
    )


def draw_band(samples: HeadSamples, rng: Rng) -> dict[str, Array]:
    simulated = (
        [picture for picture in samples.groups["simulated"] if picture.truth] if rng.random() < _SIMULATED_SHARE else []
    )
    group = simulated or samples.groups["outlined"]
    picture = group[rng.integers(len(group))]
    assert picture.truth is not None
    flips = affine.scaling(rng.choice([-1, 1]), -1 if rng.random() < 0.15 else 1)
    turn = affine.rotation(rng.normal(0, 6) if rng.random() < 0.93 else rng.uniform(-90, 90))
    circle_to_image = picture.truth.matrix @ augment.small_warp(_GUESS_SPREAD, _GUESS_SPREAD, rng) @ turn @ flips
    view_to_image = circle_to_image @ CLOSE_VIEW_TO_CIRCLE
    view = augment.vary_look(picture.pyramid.view(view_to_image, VIEW_SIZE), rng)
    if rng.random() < 0.1:
        draw_measurement(view, picture.truth.transformed(np.linalg.inv(view_to_image)), rng)
    return {"image": unrolled(view)[None], "radii": true_radii(picture.truth, circle_to_image)}
