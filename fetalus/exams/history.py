"""The exams of one pregnancy, which is dated once."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

from fetalus.exams.exam import Exam
from fetalus.exams.remarks import with_growth_remarks
from fetalus.growth.charts import TERM_DAYS
from fetalus.growth.dating import SMALL_MAY_BE_GROWTH_FROM_DAYS

_LATEST_BIRTH = timedelta(weeks=5)  # after the due date
_FROM_CONCEPTION = timedelta(weeks=38)  # to the due date
_LONGEST_LAG = timedelta(weeks=10)  # no slow growth makes a head look younger than this
_BY_LMP = "the last menstrual period"


@dataclass(frozen=True)
class History:
    """`exams` are in the order of their days. Those without an established date of their own share `due_date`."""

    exams: tuple[Exam, ...]
    due_date: date | None
    dated_by: str | None  # in words

    @classmethod
    def of(cls, exams: Iterable[Exam]) -> "History":
        """From the exams of one pregnancy, each as it stands alone. An established due date is never replaced."""
        ordered = _with_shared_lmp(sorted(exams, key=lambda exam: (_day(exam) or date.max, exam.fetus or "")))
        due = _due(ordered)

        def dated(exam: Exam) -> Exam:
            shown = replace(exam, remarks=(*exam.remarks, *_remarks(exam, ordered, due)), dated_by=due.source)
            if exam is due.exam:
                # Centiles can be compared between visits and twins only if one due date gives every age.
                return replace(shown, is_on_own_age=len(ordered) > 1)
            own_date = _established(exam) or due.day
            return shown.due_on(own_date) if own_date and _day(exam) else shown

        return cls(tuple(with_growth_remarks([dated(exam) for exam in ordered])), due.day, due.source)


class _Due(NamedTuple):
    day: date | None = None
    source: str | None = None
    exam: Exam | None = None  # that measured it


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
    """Whether the earlier one must be over, or this one was conceived after its last scan."""
    first_day, last_day = _day(earlier[0]) or day, _day(earlier[-1]) or day
    due_date, own = _due(earlier).day, _due(visit)
    if day > (due_date + _LATEST_BIRTH if due_date else first_day + timedelta(TERM_DAYS)):
        return True
    if own.day is None or own.day - _FROM_CONCEPTION <= last_day:
        return False
    return not (due_date and own.exam and _may_lag(own.exam) and own.day - due_date <= _LONGEST_LAG)


def _with_shared_lmp(exams: list[Exam]) -> list[Exam]:
    """A scanner is often told it at one visit only."""
    lmps = {exam.pregnancy.lmp: exam.pregnancy.lmp_source for exam in exams if exam.dating.lmp_due_date}
    if len(lmps) != 1:
        return exams
    lmp, source = lmps.popitem()
    return [
        e if e.pregnancy.lmp else replace(e, pregnancy=replace(e.pregnancy, lmp=lmp, lmp_source=source)) for e in exams
    ]


def _due(exams: list[Exam]) -> _Due:
    if day := next(filter(None, map(_established, exams)), None):
        return _Due(day, "the established dates")
    # The earliest of the best rank, and of twins the larger, since the smaller may be lagging.
    measured = [exam for exam in exams if exam.dating.ga_days and _day(exam)]
    first = min(measured, key=lambda e: (e.biometry.datings[0].rank, _day(e), -(e.dating.ga_days or 0)), default=None)
    if first and first.dating.due_date and not _yields_to_lmp(first):
        source = f"the {first.biometry.datings[0].title} of {_day(first)}"
        source += f", fetus {first.fetus}" if first.fetus else ""
        return _Due(date.fromisoformat(first.dating.due_date), source, first)
    by_lmp = next(filter(None, (exam.dating.lmp_due_date for exam in (*filter(None, [first]), *exams))), None)
    return _Due(date.fromisoformat(by_lmp), _BY_LMP) if by_lmp else _Due()


def _yields_to_lmp(exam: Exam) -> bool:
    """A late head moves the due date only if it is too large for the LMP. A small one would hide slow growth."""
    dating = exam.dating
    is_late = (dating.lmp_age_days or 0) >= SMALL_MAY_BE_GROWTH_FROM_DAYS and _may_lag(exam)
    return is_late and (dating.lmp_difference_days or 0) <= (dating.acog_limit_days or 0)


def _remarks(exam: Exam, exams: list[Exam], due: _Due) -> Iterator[str]:
    difference, limit = exam.dating.lmp_difference_days or 0, exam.dating.acog_limit_days or 0
    if len(established := sorted(set(filter(None, map(_established, exams))))) > 1:
        yield f"The visits have different established due dates: {', '.join(map(str, established))}. Check them."
    if exam is due.exam and 0 < abs(difference) <= limit:
        yield "The due date here is the ultrasound's. To keep that of the LMP, give it as the established due date."
    if due.source == _BY_LMP and difference < -limit:
        yield (
            f"The fetus is {-difference} days behind the LMP, which may be restricted growth or a wrong LMP. "
            "Compare with an earlier scan, and assess growth."
        )
    if not exam.fetus and any(other.fetus for other in exams):
        yield "Other images of this pregnancy name a fetus, and these do not. They may show more than one."


def _may_lag(exam: Exam) -> bool:
    references = exam.biometry.datings[0].sizes[0].quantity.references
    return bool(references and references.may_lag_with_growth)


def _day(exam: Exam) -> date | None:
    return exam.pregnancy.trusted_scan_date


def _established(exam: Exam) -> date | None:
    known, day = exam.pregnancy, _day(exam)
    if known.known_age_days is not None and day:
        return day + timedelta(TERM_DAYS - round(known.known_age_days))
    return known.established_due_date
