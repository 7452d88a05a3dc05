"""Splits that keep each patient on one side."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Protocol, TypeVar

from fetalus import InputError

# For a measurement: its view in a plane that is good, bad or not labelled, or any other view.
View = Literal["standard", "nonstandard", "unjudged", "other"]


class Case(Protocol):
    @property
    def patient(self) -> str: ...
    @property
    def source(self) -> str: ...


class ImageCase(Case, Protocol):
    @property
    def path(self) -> Path: ...


AnyCase = TypeVar("AnyCase", bound=Case)
AnyImageCase = TypeVar("AnyImageCase", bound=ImageCase)


def split_cases(cases: list[AnyCase], fold: int, folds: int) -> tuple[list[AnyCase], list[AnyCase]]:
    """Training and validation cases, with each source's patients divided on their own."""
    held_out = {
        source: held_out_patients((case.patient for case in cases if case.source == source), fold, folds)
        for source in {case.source for case in cases}
    }
    training = [case for case in cases if case.patient not in held_out[case.source]]
    return training, [case for case in cases if case.patient in held_out[case.source]]


def held_out_patients(patients: Iterable[str], fold: int, folds: int) -> set[str]:
    """The patients of one fold, counted from 0. The order of the files does not matter."""
    shuffled = sorted(set(patients), key=lambda patient: hashlib.sha256(patient.encode()).digest())
    if len(shuffled) < folds:
        raise InputError(
            f"{folds} folds need at least {folds} patients, and the data has {len(shuffled)}. The patient is the part "
            "of a file's name before the first underscore, unless patients.csv (filename, patient) says otherwise."
        )
    return set(shuffled[fold::folds])
