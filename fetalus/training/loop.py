"""The training loop: AdamW on a cosine schedule, a running average of the weights, and checkpoints."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai.optimizers import WarmupCosineSchedule
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from fetalus import InputError
from fetalus.arrays import Array
from fetalus.phantoms.scanner import Rng

log = logging.getLogger(__name__)
Loss = Callable[[tuple[Tensor, ...], dict[str, Tensor]], Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_HAS_BFLOAT16 = torch.cuda.is_bf16_supported() if DEVICE.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
_CHECKPOINT_EVERY_STEPS = 250
_LONGEST_AVERAGE_STEPS = 333


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int = 32
    learning_rate: float = 2e-3


def fit(
    network: nn.Module,
    draw: Callable[[Rng], dict[str, Array]],
    loss_of: Loss,
    schedule: Schedule,
    checkpoint: Path,
    review: Callable[[nn.Module, float], None] = lambda *_: None,
    frozen: tuple[nn.Module, ...] = (),
) -> nn.Module:
    """Train, or go on from `checkpoint`, and return the averaged network.

    `review` gets that network and the share of the steps done, at the start and at each checkpoint.
    """
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for part in frozen:
        part.eval().requires_grad_(False)
    averaged = AveragedModel(network, multi_avg_fn=_running_average, use_buffers=True).eval()
    weights = [p for p in network.parameters() if p.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in weights if p.ndim > 1]},
        {"params": [p for p in weights if p.ndim <= 1], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, schedule.learning_rate, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    rates = WarmupCosineSchedule(optimizer, min(200, schedule.steps // 10), schedule.steps)
    state: dict[str, Any] = {"network": network, "averaged": averaged, "optimizer": optimizer, "rates": rates}
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        if saved["rates"]["t_total"] != schedule.steps or saved["network"].keys() != network.state_dict().keys():
            raise InputError(f"{checkpoint} belongs to a run with other settings. Delete it, or choose another --out.")
        for name, holder in state.items():
            holder.load_state_dict(saved[name])
        log.info("Going on from step %d", rates.last_epoch)
    losses: list[float] = []
    for step in range(rates.last_epoch, schedule.steps):
        if not losses:
            review(averaged.module, step / schedule.steps)
        rng = np.random.default_rng(step)
        batch = stack([draw(rng) for _ in range(schedule.batch_size)])
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_BFLOAT16):
            outputs = network(batch["image"])
        loss = loss_of(tuple(output.float() for output in outputs), batch)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 2.0)
        optimizer.step()
        rates.step()
        averaged.update_parameters(network)
        losses.append(loss.item())
        if (step + 1) % _CHECKPOINT_EVERY_STEPS == 0:
            log.info("Step %d of %d: loss %.4f", step + 1, schedule.steps, np.mean(losses))
            losses.clear()
            partial = checkpoint.with_suffix(".partial")
            torch.save({name: holder.state_dict() for name, holder in state.items()}, partial)
            partial.replace(checkpoint)
    return averaged.module


def _running_average(averaged: Any, newest: Any, count: Tensor | int) -> None:
    """Over the last tenth of the steps so far, so that a short run soon forgets where it began."""
    get_ema_multi_avg_fn(1 - max(1 / _LONGEST_AVERAGE_STEPS, 10 / (int(count) + 10)))(averaged, newest, count)


def stack(samples: list[dict[str, Array]]) -> dict[str, Tensor]:
    return {
        key: torch.from_numpy(np.stack([s[key] for s in samples], dtype=np.float32)).to(DEVICE) for key in samples[0]
    }


def predict(network: nn.Module, crop: Array) -> list[Array]:
    """Run one crop, with the same answer as `inference.Model.run`."""
    with torch.inference_mode():
        return [output[0].cpu().numpy() for output in network(stack([{"image": crop[None]}])["image"])]
