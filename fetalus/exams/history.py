"""The exams of one pregnancy, which is dated once."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from fetalus.exams.exam import Exam
from fetalus.growth.charts import TERM_DAYS

_LATEST_BIRTH = timedelta(weeks=5)  # after the due date
# No error of dating and no slow growth makes a fetus look this much younger. It is the next child.
_NEXT_PREGNANCY = timedelta(weeks=20)


@dataclass(frozen=True)
class History:
    """`exams` are in the order of their days. All that have a day share `due_date`."""

    exams: tuple[Exam, ...]
    due_date: date | None
    dated_by: str | None  # in words

    @classmethod
    def of(cls, exams: Iterable[Exam]) -> "History":
        """From the exams of one pregnancy, each as it stands alone. An established due date is never replaced."""
        ordered = sorted(exams, key=lambda exam: (_day(exam) or date.max, exam.fetus or ""))
        due_date, dated_by, dating_exam = _dating(ordered)
        if due_date is None:
            return cls(tuple(ordered), None, None)
        remark = f"The due date is that of {dated_by}."
        is_own = (exam is dating_exam or _established(exam) == due_date or not _day(exam) for exam in ordered)
        dated = (exam if own else exam.due_on(due_date, remark) for exam, own in zip(ordered, is_own, strict=True))
        return cls(tuple(dated), due_date, dated_by)


def histories_of(exams: Iterable[Exam]) -> Iterator[History]:
    """One patient's exams, parted into her pregnancies. An exam without a trusted day stands alone."""
    exams, current = list(exams), list[Exam]()
    dated = sorted((exam for exam in exams if _day(exam)), key=lambda exam: _day(exam) or date.max)
    for day, of_one_day in itertools.groupby(dated, _day):
        visit = list(of_one_day)
        if current and day and _is_next_pregnancy(current, visit, day):
            yield History.of(current)
            current = []
        current += visit
    if current:
        yield History.of(current)
    yield from (History.of([exam]) for exam in exams if not _day(exam))


def _is_next_pregnancy(earlier: list[Exam], visit: list[Exam], day: date) -> bool:
    due_date, own_due_date = _dating(earlier)[0], _dating(visit)[0]
    if due_date is None:
        return day - (_day(earlier[0]) or day) > timedelta(TERM_DAYS)
    return day > due_date + _LATEST_BIRTH or bool(own_due_date and own_due_date - due_date > _NEXT_PREGNANCY)


def _dating(exams: list[Exam]) -> tuple[date | None, str | None, Exam | None]:
    """The due date, where it is from, and the exam that measured it."""
    for exam in exams:
        if due_date := _established(exam):
            return due_date, "the established dates", None
    # The earliest of the best rank, and of twins the larger, since the smaller may be lagging.
    measured = [exam for exam in exams if exam.dating.ga_days and _day(exam)]
    first = min(measured, key=lambda e: (e.datings[0][0], _day(e), -(e.dating.ga_days or 0)), default=None)
    # It has no due date where a small fetus must not move that of the LMP.
    if first and first.dating.due_date:
        source = f"the {first.datings[0][1].quantity.title} of {_day(first)}"
        source += f", fetus {first.fetus}" if first.fetus else ""
        return date.fromisoformat(first.dating.due_date), source, first
    for exam in exams:
        if exam.dating.lmp_due_date:
            return date.fromisoformat(exam.dating.lmp_due_date), "the last menstrual period", None
    return None, None, None


def _day(exam: Exam) -> date | None:
    return exam.pregnancy.trusted_scan_date


def _established(exam: Exam) -> date | None:
    known, day = exam.pregnancy, _day(exam)
    if known.known_age_days is not None and day:
        return day + timedelta(TERM_DAYS - round(known.known_age_days))
    return known.established_due_date
