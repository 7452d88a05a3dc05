"""Keeps one patient's dates from another's files."""

import itertools
from collections.abc import Sequence

from fetalus import InputError
from fetalus.growth.dating import Pregnancy
from fetalus.images.exam_tags import are_different_patients
from fetalus.images.input import Input


def require_one_patient(given: Pregnancy, inputs: Sequence[Input]) -> None:
    """For an LMP, a due date or a known age that is given for all inputs. Files without tags cannot be told apart."""
    if not (given.lmp or given.is_established):
        return
    what = "LMP" if given.lmp else "due date" if given.established_due_date else "known age"
    one_of_each = {(source.exam, source.given.patient): source for source in reversed(inputs)}
    for first, second in itertools.combinations(reversed(one_of_each.values()), 2):
        files = f"{first.label} and {second.label}"
        if relation := _why_not_one_patient(first, second):
            raise InputError(f"One {what} belongs to one patient, but {files} {relation}. Measure them apart.")
        days = {first.exam.scan_date, second.exam.scan_date} - {None}
        if given.known_age_days is not None and given.scan_date is None and len(days) > 1:
            raise InputError(f"A known age holds for one day, but {files} are of different days. Give the due date.")


def _why_not_one_patient(one: Input, other: Input) -> str | None:
    if one.given.patient and other.given.patient:
        return None if one.given.patient == other.given.patient else "are of different patients"
    first, second = one.exam, other.exam
    if are_different_patients([first.patient, second.patient]):
        return "are of different patients"
    is_named = first.patient and second.patient
    if not is_named and first.study_uid and second.study_uid and first.study_uid != second.study_uid:
        return "are of different studies, and may be of different patients"
    return None
