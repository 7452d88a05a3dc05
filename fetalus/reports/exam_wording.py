"""An exam in words, for the terminal, the report and the SR."""

from pathlib import PurePath
from typing import NamedTuple

from fetalus.exams.biometry import Biometry
from fetalus.exams.exam import Exam
from fetalus.growth.charts import CHART_TITLES, weeks_and_days
from fetalus.growth.size import Centile
from fetalus.measurements.parts import Derived
from fetalus.reports import wording
from fetalus.result import OTHER_VIEW, Result

_MOST_NAMES = 6


class SizeRow(NamedTuple):
    title: str
    value: str
    interval: str
    source: str  # the repeats and their spread, or the formula
    centile: Centile | None

    def line(self) -> str:
        details = [self.interval, self.source, f"centile {self.centile.text}" if self.centile else None]
        return f"{self.title:24}{self.value:10}{'; '.join(filter(None, details))}".rstrip()


def title(exam: Exam) -> str:
    fetus = exam.fetus and f"fetus {exam.fetus}"
    return ", ".join(filter(None, [exam.patient, fetus, exam.dating.scan_date or "no scan date"]))


def date_rows(exam: Exam) -> list[tuple[str, str]]:
    dating, dated_by = exam.dating, exam.biometry.datings
    by_size = dated_by and (age := wording.age_text(dating)) and f"{age}, by {dated_by[0].title}"
    rows = {
        "Age": exam.ga_days and weeks_and_days(exam.ga_days),
        "Due date": exam.due_date and f"{exam.due_date}, by {exam.dated_by or 'this exam'}",
        "Age by size": by_size,
        "Last menstrual period": dating.lmp_due_date and f"{dating.lmp}, which gives {dating.lmp_due_date}",
    }
    return [(label, text) for label, text in rows.items() if isinstance(text, str) and text]


def size_rows(biometry: Biometry) -> list[SizeRow]:
    rows = []
    for size in biometry.sizes.values():
        quantity, interval = size.quantity, size.interval
        images = f"mean of {size.count}, within {quantity.text(size.spread)}" if size.count > 1 else ""
        is_derived = isinstance(quantity, Derived)
        rows.append(
            SizeRow(
                quantity.title + (f" ({quantity.remark})" if quantity.remark and not is_derived else ""),
                quantity.text(size.value),
                f"{quantity.text(interval[0]).split()[0]} to {quantity.text(interval[1])}" if interval else "",
                quantity.remark if is_derived else images,
                biometry.centiles.get(quantity.name),
            )
        )
    return rows


def centile_basis(biometry: Biometry) -> str | None:
    if not (biometry.centiles and (days := biometry.centile_age_days)):
        return None
    basis = f"Centiles by {CHART_TITLES[biometry.pregnancy.growth_chart]} at {weeks_and_days(days)}"
    if biometry.uses_own_age:
        return f"{basis}. The sizes that gave this age have none."
    return f"{basis}." if biometry.pregnancy.is_established else f"{basis}, the age by LMP."


def review_text(exam: Exam) -> str:
    is_reviewed = exam.used_images and all(image.reviewed for image in exam.used_images)
    return "Reviewed." if is_reviewed else "Automatic, not reviewed."


def remarks(exam: Exam) -> list[str]:
    cautions = dict.fromkeys(map(wording.caution, exam.used_images))
    return [remark for remark in (*exam.notes, exam.missing, *cautions) if remark]


def short_name(image: Result) -> str:
    return PurePath(image.file or "").name


def left_out(exam: Exam) -> list[str]:
    """Each image that gave nothing to the means, and why."""
    used = exam.used_images
    unused = [image for image in exam.images if not any(image is other for other in used)]
    lines = [
        f"{short_name(image)}: {wording.headline(image) + '.' if image.size_mm else ''} {image.reason or ''}".strip()
        for image in unused
        if image.view != OTHER_VIEW
    ]
    if others := [short_name(image) for image in unused if image.view == OTHER_VIEW]:
        more = f" and {len(others) - _MOST_NAMES} more" if len(others) > _MOST_NAMES else ""
        lines.append(f"Other views: {', '.join(others[:_MOST_NAMES])}{more}.")
    return [" ".join(line.split()) for line in lines]


def shortcomings(image: Result) -> str:
    return " ".join(filter(None, [wording.failures_text(image), *image.notes]))
