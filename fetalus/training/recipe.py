"""The one way in which every network is trained: split, start, fit while it labels, calibrate, write."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic

import torch
from torch import nn

from fetalus import InputError
from fetalus.arrays import Array, Network, Record
from fetalus.datasets.folds import AnyImageCase
from fetalus.phantoms.scanner import Rng
from fetalus.training.blocks import MobileEncoder
from fetalus.training.loop import Loss, fit, predict
from fetalus.training.onnx_files import export_network
from fetalus.training.plan import Plan
from fetalus.training.seen_images import record_seen_images

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lessons:
    """What a network learns from."""

    draw: Callable[[Rng], dict[str, Array]]
    loss: Loss
    # Self-training: at these shares of the run, the network labels the images that have no label.
    label: Callable[[Network], None] = lambda _: None
    label_at: tuple[float, ...] = ()
    score: Callable[[Network], str | None] = lambda _: None  # on the held-out cases, for the log


class Recipe(ABC, Generic[AnyImageCase]):
    """What differs from one network to the next. Each serves one run."""

    crop_size: tuple[int, int]
    takes_any_size = False

    @abstractmethod
    def start(self, plan: Plan) -> tuple[nn.Module, Record]:
        """The network with its starting weights, and its card."""

    @abstractmethod
    def lessons(self, training: list[AnyImageCase], validation: list[AnyImageCase], plan: Plan) -> Lessons: ...

    def split(self, cases: list[AnyImageCase], plan: Plan) -> tuple[list[AnyImageCase], list[AnyImageCase]]:
        return plan.split(cases)

    def frozen(self, network: nn.Module, cases: list[AnyImageCase], plan: Plan) -> tuple[nn.Module, ...]:
        return ()

    def calibrate(
        self, network: Network, card: Record, training: list[AnyImageCase], validation: list[AnyImageCase], plan: Plan
    ) -> Record:
        """The card of the trained network."""
        return card

    def also_learns_from(self, validation: list[AnyImageCase], plan: Plan) -> list[AnyImageCase]:
        """Those held-out cases that a final fit has used."""
        return []


def train(recipe: Recipe[AnyImageCase], cases: list[AnyImageCase], plan: Plan) -> list[AnyImageCase]:
    """Write the model, and return the cases that it has not learned from."""
    training, validation = recipe.split(cases, plan)
    torch.manual_seed(0)
    network, card = recipe.start(plan)
    frozen = recipe.frozen(network, cases, plan)
    lessons = recipe.lessons(training, validation, plan)
    trained = fit(network, lessons.draw, lessons.loss, plan.schedule, plan.checkpoint, _Review(lessons), frozen)
    card = recipe.calibrate(partial(predict, trained), card, training, validation, plan)
    export_network(trained, recipe.crop_size, card, plan.out, recipe.takes_any_size)
    learned = {case.path for case in (*training, *recipe.also_learns_from(validation, plan))}
    record_seen_images(plan.out, learned, plan.start)
    return [case for case in validation if case.path not in learned]


def judging_parts(parts: tuple[nn.Module, ...], has_other_views: bool, plan: Plan) -> tuple[nn.Module, ...]:
    """Those to freeze: with nothing to refuse among the images, the parts that judge the view would forget how."""
    if not has_other_views and (plan.start is None or plan.is_transfer):
        raise InputError(
            "A model trained from scratch on these images alone would measure any view. "
            "Start from the shipped model, or add the public data folder with another --data."
        )
    return () if has_other_views else parts


def first_layers(encoder: MobileEncoder, plan: Plan) -> tuple[nn.Module, ...]:
    """Those of a model that has seen ultrasound have little left to learn, and take a quarter of the time."""
    return (encoder.stem, encoder.blocks[0]) if plan.start else ()


class _Review:
    def __init__(self, lessons: Lessons) -> None:
        self._lessons, self._rounds = lessons, 0

    def __call__(self, network: nn.Module, progress: float) -> None:
        run = partial(predict, network)
        if (rounds := sum(progress >= share for share in self._lessons.label_at)) > self._rounds:
            self._rounds = rounds
            self._lessons.label(run)
        if score := self._lessons.score(run):
            log.info("Validation: %s", score)
