"""The report of a pregnancy, with a printable page for each exam, and the index of such reports."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fetalus.exams.exam import Exam
from fetalus.exams.history import History
from fetalus.growth.charts import weeks_and_days
from fetalus.measurements import all_measurements
from fetalus.measurements.combined.weight import DERIVED
from fetalus.reports import exam_wording
from fetalus.reports.html import data_address, rendered
from fetalus.reports.study import Study
from fetalus.result import Result

_PERCENTS = (3, 10, 50, 90, 97)
_MOST_PICTURES = 10  # these are what fits on the page
_MOST_LEFT_OUT = 5
_MOST_CHARTS = 4


def pregnancy_html(history: History, pictures: Mapping[str, Path]) -> bytes:
    """The latest exam comes first. `pictures` are by each image's `file`."""
    exams = sorted(history.exams, key=lambda exam: exam.dating.scan_date or "", reverse=True)
    pages = [
        {
            "exam": exam,
            "charts": _charts(exam, history),
            "pictures": [(image, data_address(pictures.get(image.file or ""), False)) for image in _pictured(exam)],
        }
        for exam in exams
    ]
    return rendered("pregnancy.html", words=exam_wording, pages=pages, most_left_out=_MOST_LEFT_OUT)


def index_html(histories: Mapping[str, History], unread: Sequence[Result], study: Study) -> bytes:
    """`histories` are by the name of their report."""
    return rendered("pregnancies.html", histories=histories, unread=unread, study=study, weeks_and_days=weeks_and_days)


def _pictured(exam: Exam) -> list[Result]:
    """View by view. If not all fit, every view has its best."""
    views = [list(own) for _, own in itertools.groupby(exam.used_images, lambda image: image.task)]
    ranked = (sorted(own, key=lambda image: -(image.quality or 0)) for own in views)
    kept = [id(image) for turn in itertools.zip_longest(*ranked) for image in turn if image][:_MOST_PICTURES]
    return [image for image in exam.used_images if id(image) in kept]


def _charts(exam: Exam, history: History) -> list[dict[str, Any]]:
    """Those that cover this exam's age, with every visit of its fetus."""
    charts, visits = [], [other for other in history.exams if other.fetus == exam.fetus]
    for quantity in (*(measurement.main for measurement in all_measurements()), *DERIVED):
        curves = quantity.references and quantity.references.curves.get(exam.pregnancy.growth_chart)
        if not (curves and curves.range_days[0] <= (exam.biometry.centile_age_days or 0) <= curves.range_days[1]):
            continue
        weeks, lines = curves.lines(_PERCENTS)
        points = [
            (days / 7, size.value, visit is exam)
            for visit in visits
            if (size := visit.biometry.charted.get(quantity.key))
            and (days := visit.biometry.centile_age_days)
            and weeks[0] <= days / 7 <= weeks[-1]
        ]
        if points:
            charts.append(
                {"title": quantity.title, "unit": quantity.unit, "weeks": weeks, "lines": lines, "points": points}
            )
    return charts[:_MOST_CHARTS]
