"""report.html: one case, or a folder with its worst cases first."""

import base64
import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from fetalus import NOTICE, __version__
from fetalus.growth.charts import CHART_TITLES
from fetalus.reports import wording
from fetalus.result import Result

# For the cases in which nothing was found, and for the rest: a folder full of other views must not hide poor scans.
_LISTED_CASES, _PICTURED_CASES = (300, 700), (12, 36)
_THUMBNAIL_WIDTH_PX = 640
_STATUS_ORDER = ("error", "refused", "unscaled", "measured")


@dataclass(frozen=True)
class Case:
    result: Result
    picture: Path | None


def report_html(cases: Iterable[Case]) -> bytes:
    """Reads the cases once, and holds only the worst of them."""
    tally = _Tally()
    groups: tuple[list[Case], list[Case]] = ([], [])
    for case in map(tally.count, cases):
        was_found = case.result.status in ("measured", "unscaled")
        bisect.insort(groups[was_found], case, key=lambda case: badness(case.result))
        del groups[was_found][_LISTED_CASES[was_found] :]
    worst, is_single = groups[0] + groups[1], tally.statuses.total() == 1
    with_pictures = ([case for case in group if case.picture] for group in groups)
    pictured = [case for group, count in zip(with_pictures, _PICTURED_CASES, strict=True) for case in group[:count]]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fetalus.reports"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("case.html" if is_single else "folder.html").render(
        wording=wording,
        notice=NOTICE,
        version=__version__,
        tally=tally,
        histograms={title: _histogram(values) for title, values in sorted(tally.values.items(), key=_sizes_first)},
        listed=[case.result for case in worst],
        pictured=[(case.result, _data_address(case.picture, is_single)) for case in pictured],
        growth=growth_chart(worst[0].result) if is_single else None,
    )
    return page.encode(errors="backslashreplace")


def badness(result: Result) -> tuple[int, bool, float]:
    """Sorts the worst first."""
    return _STATUS_ORDER.index(result.status), result.reviewed, result.quality or 0.0


def growth_chart(result: Result) -> dict[str, Any] | None:
    """The curves, and the fetus on them: at its known age, or else at the age that its size gives."""
    dating, quantity = result.dating, result.measurement.main if result.measurement else None
    chart = dating.growth_chart or dating.chosen_growth_chart or "intergrowth"
    days, curves = (
        dating.known_age_days or dating.ga_days,
        quantity and quantity.references and quantity.references.curves.get(chart),
    )
    if not (quantity and curves and days and result.size_mm and (dating.growth_chart or dating.ga_days)):
        return None
    weeks, lines = curves.lines()
    if not weeks[0] <= days / 7 <= weeks[-1]:
        return None
    placed_at = (
        "the known age" if dating.known_age_days else "the age from this measurement, which says nothing of growth"
    )
    title = f"{quantity.title} on the {CHART_TITLES[chart]} chart, at {placed_at}"
    return {
        "title": title,
        "quantity": quantity.title,
        "weeks": weeks,
        "lines": lines,
        "point": (days / 7, result.size_mm),
    }


class _Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.passes: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.values: defaultdict[str, list[float]] = defaultdict(list)
        self.cautions: set[str] = set()

    def count(self, case: Case) -> Case:
        result, measurement = case.result, case.result.measurement
        self.statuses[result.status] += 1
        self.counts.update(reviewed=result.reviewed, corrected=result.corrected)
        if measurement is None or result.status not in ("measured", "unscaled"):
            return case
        self.cautions.update(filter(None, [wording.caution(result)]))
        criteria = measurement.criteria if result.criteria else ()
        checks = {c.title: result.criteria[c.name].passed for c in criteria if result.criteria}
        checks |= {} if result.acceptable is None else {"Acceptable": result.acceptable}
        checks |= {} if result.plane is None else {f"Standard {measurement.view} plane": result.plane == "standard"}
        for name, passed in checks.items():
            self.passes[name] += passed
            self.counts[name] += 1
        weeks = result.dating.ga_days and result.dating.ga_days / 7
        values = {f"{measurement.main.title} (mm)": result.size_mm, "Age (weeks)": weeks, "Score": result.score}
        for title, value in values.items():
            if value is not None:
                self.values[title].append(value)
        return case


def _sizes_first(item: tuple[str, list[float]]) -> tuple[bool, str]:
    return not item[0].endswith("(mm)"), item[0]


def _histogram(values: list[float]) -> list[tuple[int, int]]:
    """(lower edge, count) in whole steps."""
    low, high = min(values), max(values)
    step = next((step for step in (1, 2, 5, 10, 20) if (high - low) / step < 14), 50)
    counts = np.bincount((np.array(values) // step - low // step).astype(int))
    return [(int(low // step + index) * step, int(count)) for index, count in enumerate(counts)]


def _data_address(path: Path | None, is_full_size: bool) -> str | None:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR) if path and path.is_file() else None
    if picture is None:
        return None
    if not is_full_size and (zoom := _THUMBNAIL_WIDTH_PX / picture.shape[1]) < 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 92 if is_full_size else 75])[1]
    return "data:image/jpeg;base64," + base64.b64encode(data.tobytes()).decode()
