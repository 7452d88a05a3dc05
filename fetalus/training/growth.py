"""What the recipes of abdomen and femur share. Both have few labelled images, and start from the head's network."""

import logging
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from torch import nn

from fetalus.arrays import Gray, Network, Record
from fetalus.datasets.growth import GrowthCase
from fetalus.images.crops import Pyramid
from fetalus.inference import load_model
from fetalus.phantoms.head import head_phantom
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment
from fetalus.training.calibration import ENOUGH_CASES, conformal_bound
from fetalus.training.ellipses.network import EllipseNetwork
from fetalus.training.femur.network import FemurNetwork
from fetalus.training.onnx_files import load_weights
from fetalus.training.other_views import organ_or_fetus
from fetalus.training.plan import Plan
from fetalus.training.recipe import Recipe, first_layers, judging_parts

log = logging.getLogger(__name__)
AnyPicture = TypeVar("AnyPicture")
SIMULATED_SIZE = (400, 284)
_MOST_GENERATED = 300
_HOME_SITE = "Barcelona"


class GrowthRecipe(Recipe[GrowthCase]):
    task: str
    first_card: Record  # set on the held-out patients of the public data; the model card says what each costs
    own_layers: tuple[str, ...]  # those that the head's network lacks

    @abstractmethod
    def network(self) -> EllipseNetwork | FemurNetwork: ...

    @abstractmethod
    def miss(self, network: Network, pyramid: Pyramid, case: GrowthCase) -> tuple[float, float] | None:
        """The error as a share of the size, and the spread that the interval grows with. None if nothing is found."""

    @abstractmethod
    def interval(self, per_spread: float, is_model_labelled: bool) -> Record:
        """Its entries in the card."""

    def start(self, plan: Plan) -> tuple[nn.Module, Record]:
        network, card = self.network(), {"task": self.task, **self.first_card}
        if plan.start is None:
            network.encoder.load_imagenet()
        elif plan.is_transfer:
            load_weights(network, plan.start.read_bytes(), self.own_layers)
        else:
            card = load_model(plan.start, self.task).card
            load_weights(network, plan.start.read_bytes())
        return network, card

    def split(self, cases: list[GrowthCase], plan: Plan) -> tuple[list[GrowthCase], list[GrowthCase]]:
        return (cases, []) if plan.is_final else plan.split(cases)

    def frozen(self, network: nn.Module, cases: list[GrowthCase], plan: Plan) -> tuple[nn.Module, ...]:
        assert isinstance(network, EllipseNetwork | FemurNetwork)
        has_other_views = any(case.view == "other" for case in cases)
        return judging_parts(network.judges(), has_other_views, plan) or first_layers(network.encoder, plan)

    def calibrate(
        self, network: Network, card: Record, training: list[GrowthCase], validation: list[GrowthCase], plan: Plan
    ) -> Record:
        if len(misses := self._misses(validation, network)) < ENOUGH_CASES:
            log.warning("Fewer than %d cases are held out, so the interval is not calibrated anew.", ENOUGH_CASES)
            return card
        errors, spreads = np.transpose(misses)
        return card | self.interval(
            conformal_bound(errors / spreads), any(case.is_model_labelled for case in validation)
        )

    def error_text(self, validation: list[GrowthCase], network: Network) -> str | None:
        errors, labelled = (
            [error for error, _ in self._misses(validation, network)],
            sum(bool(c.shape) for c in validation),
        )
        if not errors:
            return None
        return f"{len(errors)} of {labelled} found, error: median {np.median(errors):.2%}, mean {np.mean(errors):.2%}"

    def _misses(self, cases: list[GrowthCase], network: Network) -> list[tuple[float, float]]:
        return [miss for case in cases if case.shape and (miss := self.miss(network, Pyramid(case.pixels()), case))]


def grouped(cases: list[GrowthCase], picture_of: Callable[[GrowthCase], AnyPicture]) -> dict[str, list[AnyPicture]]:
    """By the names that the shares of the draws go by."""
    groups = defaultdict(list)
    for case in cases:
        if case.shape:
            groups["labelled" if case.site in ("", _HOME_SITE) else "labelled elsewhere"].append(picture_of(case))
        elif case.view == "other":
            groups[case.note].append(picture_of(case))
    return groups


def generated_seeds(plan: Plan) -> range:
    return range(augment.TRAINING_SEEDS_FROM, augment.TRAINING_SEEDS_FROM + min(_MOST_GENERATED, plan.schedule.steps))


def generated_others(plan: Plan, rng: Rng) -> Iterator[Gray]:
    for seed in generated_seeds(plan)[::2]:
        yield organ_or_fetus(seed, rng)
        yield head_phantom(seed, 175, SIMULATED_SIZE, rng.uniform(-10, 35), 0, rng.uniform(-0.6, 0.7)).pixels
        yield augment.no_anatomy(SIMULATED_SIZE, rng)
