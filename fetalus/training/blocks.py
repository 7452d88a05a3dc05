"""Network parts that the head and CRL models share, made of MONAI's blocks."""

import os
from collections.abc import Callable

import torch
from monai.networks.blocks import Convolution
from torch import Tensor, nn

from fetalus import InputError

PRETRAINED_ENCODER = "timm/mobilenetv4_conv_small.e2400_r224_in1k"

# MobileNetV4-Conv-Small (Qin et al. 2024): first and middle depthwise kernel (0: none), stride, expansion, channels.
_STAGE_16 = [(5, 5, 2, 3, 96), *[(0, 3, 1, 2, 96)] * 4, (3, 0, 1, 4, 96)]
_STAGE_32 = [(3, 3, 2, 6, 128), (5, 5, 1, 4, 128), (0, 5, 1, 4, 128), (0, 5, 1, 3, 128), *[(0, 3, 1, 4, 128)] * 2]


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu: bool = True) -> nn.Module:
    act = ("relu", {"inplace": True}) if relu else None
    block = Convolution(2, inputs, outputs, stride, kernel, act=act, norm="batch", groups=groups, bias=False)
    if groups > 1:
        block.conv = Float32Conv(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return block


class Float32Conv(nn.Conv2d):
    """Stays out of bfloat16, in which depthwise convolutions train slowly and sub-pixel outputs are too coarse."""

    def forward(self, input: Tensor) -> Tensor:
        if input.dtype == torch.float32:
            return super().forward(input)
        with torch.autocast(input.device.type, enabled=False):
            output = super().forward(input.float())
        return output.to(input.dtype) if self.groups > 1 else output


def standardized(gray: Tensor) -> Tensor:
    """Gray levels to zero mean and unit spread. The floor keeps a blank image from turning into noise."""
    centered = gray - gray.mean((2, 3), keepdim=True)
    return centered * (1 / ((centered * centered).mean((2, 3), keepdim=True) + 16).sqrt())


class InvertedBottleneck(nn.Module):
    def __init__(self, inputs: int, first: int, middle: int, stride: int, expansion: int, outputs: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.dw_start = conv(inputs, inputs, first, groups=inputs, relu=False) if first else nn.Identity()
        self.pw_exp = conv(inputs, wide)
        self.dw_mid = conv(wide, wide, middle, stride, groups=wide) if middle else nn.Identity()
        self.pw_proj = conv(wide, outputs, relu=False)
        self.is_residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.is_residual else y


class MobileEncoder(nn.Module):
    """Features at strides 4, 8, 16 and 32 of a gray image."""

    channels = (32, 64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 32, 3, 2)
        self.blocks = nn.ModuleList(
            [nn.Sequential(conv(32, 32, 3, 2), conv(32, 32)), nn.Sequential(conv(32, 96, 3, 2), conv(96, 64))]
        )
        for inputs, stage in ((64, _STAGE_16), (96, _STAGE_32)):
            widths = [inputs] + [spec[-1] for spec in stage]
            self.blocks.append(nn.Sequential(*(InvertedBottleneck(w, *s) for w, s in zip(widths, stage, strict=False))))

    def forward(self, gray: Tensor) -> list[Tensor]:
        features = [self.stem(standardized(gray))]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        return features[1:]

    def load_imagenet(self) -> None:
        def published(name: str) -> str:
            norm = "bn1" if name.startswith(("blocks.0", "blocks.1")) else "bn"
            return name.replace("stem.conv", "conv_stem").replace("stem.adn.N", "bn1").replace("adn.N", norm)

        load_matching(self, PRETRAINED_ENCODER, published)


def load_matching(
    network: nn.Module, repository: str, published: Callable[[str], str] = str, new: str | None = None
) -> None:
    """ImageNet weights from Hugging Face, with color summed to gray. Names that hold `new` keep their own."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        weights = load_file(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        raise InputError(f"The ImageNet weights {repository} could not be downloaded from huggingface.co.") from error
    own = network.state_dict()
    for name in [name for name in own if not (new and new in name)]:
        stored = weights[published(name)]
        own[name] = stored if stored.shape == own[name].shape else stored.sum(1, keepdim=True)
    network.load_state_dict(own)


class Upsampler(nn.Module):
    """Doubles the deepest features step by step, adding the encoder's own at each size."""

    def __init__(self, channels: tuple[int, ...], widths: tuple[int, ...]) -> None:
        super().__init__()
        deeper = [*widths[1:], channels[-1]]
        self.narrow = nn.ModuleList(conv(d, w, relu=False) for d, w in zip(deeper, widths, strict=True))
        self.skip = nn.ModuleList(conv(c, w, relu=False) for c, w in zip(channels, widths, strict=False))
        self.mix = nn.ModuleList(conv(w, w, 3) for w in widths)

    def forward(self, features: list[Tensor]) -> Tensor:
        x = features[-1]
        for level in reversed(range(len(self.mix))):
            doubled = nn.functional.interpolate(self.narrow[level](x), scale_factor=2, mode="bilinear")
            x = self.mix[level](torch.relu(doubled + self.skip[level](features[level])))
        return x


class Classifier(nn.Sequential):
    """Logits about the whole crop, from the deepest features."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(
            conv(inputs, 384), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(384, outputs)
        )
