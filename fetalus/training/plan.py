"""What a training run is asked to do."""

from dataclasses import dataclass
from pathlib import Path

from fetalus import InputError
from fetalus.datasets.folds import AnyImageCase, split_cases
from fetalus.training.loop import Schedule
from fetalus.training.seen_images import SeenImages


@dataclass(frozen=True)
class Plan:
    out: Path
    schedule: Schedule
    start: Path | None  # a model to go on from; None starts from the ImageNet encoder
    fold: int = 0
    folds: int = 5
    is_final: bool = False  # cross-validate what can be, and then fit it on every case
    is_transfer: bool = False  # `start` learned another measurement

    def __post_init__(self) -> None:
        if self.out.exists():
            raise InputError(f"{self.out} exists already. Choose another --out.")
        if self.folds < 2 or not 0 <= self.fold < self.folds:
            raise InputError("There must be at least two folds, and --fold counts them from 0.")
        self.out.parent.mkdir(parents=True, exist_ok=True)

    def split(self, cases: list[AnyImageCase]) -> tuple[list[AnyImageCase], list[AnyImageCase]]:
        """Training and validation cases. The fold's patients whom the starting model saw are trained on."""
        training, in_fold = split_cases(cases, self.fold, self.folds)
        if self.is_transfer:  # it saw no label of this one
            return training, in_fold
        validation = SeenImages.of(self.start).unseen(in_fold)
        return training + [case for case in in_fold if case not in validation], validation

    @property
    def checkpoint(self) -> Path:
        return self.out.with_suffix(".checkpoint")
