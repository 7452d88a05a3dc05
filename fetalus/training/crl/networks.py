"""UNet and TransUNet for the four structures, and their loss."""

import torch
from monai.losses import MaskedDiceLoss
from monai.networks.blocks import TransformerBlock
from monai.networks.nets import ResNetFeatures
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fetalus.measurements.crl.crops import CROP_SIZE, LABEL_STRIDE
from fetalus.measurements.crl.structures import STRUCTURES
from fetalus.training.blocks import Classifier, Float32Conv, MobileEncoder, Upsampler, load_matching, standardized

_LABELS = 1 + len(STRUCTURES)
_DICE = MaskedDiceLoss(include_background=False, batch=True, smooth_nr=1, smooth_dr=1)


class ResNet50Encoder(nn.Module):
    """The paper's encoder: ResNet-50 down to stride 16."""

    channels = (256, 512, 1024)

    def __init__(self) -> None:
        super().__init__()
        self.resnet = ResNetFeatures("resnet50", pretrained=False, spatial_dims=2, in_channels=1)
        del self.resnet.layer4

    def forward(self, gray: Tensor) -> list[Tensor]:
        net = self.resnet
        features = [net.maxpool(net.act(net.bn1(net.conv1(standardized(gray)))))]
        for stage in (net.layer1, net.layer2, net.layer3):
            features.append(stage(features[-1]))
        return features[1:]

    def load_imagenet(self) -> None:
        # MONAI gives the shortcuts a bias that the published network lacks.
        load_matching(self.resnet, "timm/resnet50.a1_in1k", new="downsample.0.bias")


class Transformer(nn.Module):
    """Self-attention over the cells of a feature map. It starts as the identity, so a trained UNet can gain one."""

    def __init__(self, channels: int, cells: int, width: int, layers: int) -> None:
        super().__init__()
        self.embed, self.restore = nn.Linear(channels, width), nn.Linear(width, channels)
        self.position = nn.Parameter(0.2 * torch.randn(1, cells, width))
        blocks = (TransformerBlock(width, 4 * width, max(4, width // 64), qkv_bias=True) for _ in range(layers))
        self.layers = nn.Sequential(*blocks, nn.LayerNorm(width))
        for parameter in self.restore.parameters():
            nn.init.zeros_(parameter)
        for block in list(self.layers)[:-1]:
            # MONAI builds cross-attention even where it is switched off.
            del block.cross_attn, block.norm_cross_attn

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.embed(features.flatten(2).transpose(1, 2)) + self.position
        change: Tensor = self.restore(self.layers(tokens))
        return features + change.transpose(1, 2).reshape(features.shape)


class CrlNetwork(nn.Module):
    """A crop to logits of the labels, of the crown and rump landmarks, and of "a first-trimester fetus in profile"."""

    def __init__(self, architecture: str, preset: str = "compact") -> None:
        super().__init__()
        is_compact = preset == "compact"
        self.encoder = MobileEncoder() if is_compact else ResNet50Encoder()
        channels = self.encoder.channels
        cells = CROP_SIZE[0] * CROP_SIZE[1] // 4 ** (len(channels) + 1)
        width, layers = (128, 3) if is_compact else (768, 12)
        self.transformer = (
            Transformer(channels[-1], cells, width, layers) if architecture == "transunet" else nn.Identity()
        )
        widths = (32, 64, 96) if is_compact else (128, 256)
        self.upsampler = Upsampler(channels, widths)
        self.to_labels = nn.Sequential(Float32Conv(widths[0], 4 * _LABELS, 3, padding=1), nn.PixelShuffle(2))
        self.to_landmarks = Float32Conv(widths[0], 2, 1)
        self.classifier = Classifier(channels[-1], 1)

    def forward(self, gray: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        *skips, deepest = self.encoder(gray)
        deepest = self.transformer(deepest)
        fine = self.upsampler([*skips, deepest])
        return 2 * self.to_labels(fine), 2 * self.to_landmarks(fine) - 6, self.classifier(deepest)


def crl_loss(outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> Tensor:
    logits, landmarks, verdict = outputs
    # Shares of each label in each cell. Pixels of unknown label belong to none.
    target = avg_pool2d(
        (batch["labels"] == torch.arange(_LABELS, device=logits.device)[:, None, None]).float(), LABEL_STRIDE
    )
    known = target.sum(1, keepdim=True)
    of_cells = nn.functional.cross_entropy(logits.contiguous(), target, reduction="none")
    pixelwise = (of_cells * known[:, 0] * batch["label_weight"][:, None, None]).mean()
    dice = _DICE(logits.softmax(1), target, known)
    heat = cross_entropy(landmarks, batch["landmarks"], batch["landmark_weights"][..., None, None], reduction="none")
    is_fetus = cross_entropy(verdict, 0.01 + 0.98 * batch["verdicts"])
    return 3 * pixelwise + dice + 15 * heat.mean() + 0.15 * is_fetus
