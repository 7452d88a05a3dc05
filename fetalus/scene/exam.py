"""An exam: its dates and the accepted measurements of each fetus, in a table node that both modules share."""

import itertools
import statistics
import uuid
from dataclasses import dataclass
from datetime import date

from fetalus import NOTICE
from fetalus.crl.biometry import why_no_date
from fetalus.crl.criteria import CRITERIA_VERSION
from fetalus.growth.dating import Dating, Pregnancy, date_pregnancy
from fetalus.measuring.records import pregnancy_from, pregnancy_record
from fetalus.reports import wording
from fetalus.result import Result
from fetalus.scene import nodes
from fetalus.scene.nodes import Node, Scene

_COLUMNS = (
    "Fetus",
    "Measure",
    "Size (mm)",
    "Age",
    "Due date",
    "Centile",
    "Scan date",
    "LMP",
    "Established due date",
    "Image",
    "Remarks",
)


@dataclass(frozen=True)
class Accepted:
    fetus: str
    key: str  # of the image: accepting it again replaces this row
    result: Result
    file_date: str | None
    criteria_version: int = 1  # scenes that do not say have the first

    def holds(self, now: Result) -> bool:
        """Whether this is still what the image gives. Verdicts that only a later release changed do not count."""
        then = self.result
        is_judged_alike = then.criteria == now.criteria or (
            self.criteria_version != CRITERIA_VERSION and _overrides(then) == _overrides(now)
        )
        return (then.size_mm, then.plane) == (now.size_mm, now.plane) and is_judged_alike

    @property
    def is_datable(self) -> bool:
        return self.result.plane == "standard" or (
            self.result.criteria is not None and not why_no_date(self.result.criteria, self.result.crl_mm)
        )


def _overrides(result: Result) -> dict[str, bool]:
    return {name: verdict.passed for name, verdict in (result.criteria or {}).items() if verdict.overridden}


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    dating: Dating
    key: str | None  # None for a mean


class Exam:
    def __init__(self, table: Node) -> None:
        self.table = table

    @classmethod
    def current(cls, scene: Scene) -> "Exam":
        tables = [
            table for table in nodes.with_role(scene, "vtkMRMLTableNode", "exam") if nodes.read_state(table, "current")
        ]
        return cls(tables[-1]) if tables else cls.start(scene)

    @classmethod
    def start(cls, scene: Scene) -> "Exam":
        """Earlier tables stay in the scene. Only the choice of charts is carried over."""
        earlier = nodes.with_role(scene, "vtkMRMLTableNode", "exam")
        charts = cls(earlier[-1]).pregnancy if earlier else Pregnancy()
        exam = cls(nodes.add_node(scene, "vtkMRMLTableNode", "exam", f"Exam {len(earlier) + 1}"))
        exam.table.SetUseColumnTitleAsColumnHeader(True)
        exam.table.SetLocked(True)
        nodes.write_state(exam.table, "identity", uuid.uuid4().hex)
        exam.pregnancy = Pregnancy(chart=charts.chart, growth_chart=charts.growth_chart)
        return exam._made_current()

    @classmethod
    def for_study(cls, scene: Scene, study_uid: str | None) -> "Exam":
        """The current exam, unless the image is from another DICOM study."""
        exam = cls.current(scene)
        own_uid = nodes.read_state(exam.table, "study")
        if study_uid in (None, own_uid):
            return exam
        if own_uid or nodes.read_state(exam.table, "used"):
            earlier = [
                t
                for t in nodes.with_role(scene, "vtkMRMLTableNode", "exam")
                if nodes.read_state(t, "study") == study_uid
            ]
            exam = cls(earlier[-1])._made_current() if earlier else cls.start(scene)
        nodes.write_state(exam.table, "study", study_uid)
        return exam

    def mark_used(self, study_uid: str | None) -> None:
        """Dates that were applied to an image are that patient's, and must not pass to the next study."""
        nodes.write_state(self.table, "used", True)
        if study_uid and not nodes.read_state(self.table, "study"):
            nodes.write_state(self.table, "study", study_uid)

    @property
    def identity(self) -> str:
        return str(nodes.read_state(self.table, "identity"))

    @property
    def pregnancy(self) -> Pregnancy:
        return pregnancy_from(nodes.read_state(self.table, "pregnancy"))

    @pregnancy.setter
    def pregnancy(self, pregnancy: Pregnancy) -> None:
        nodes.write_state(self.table, "pregnancy", pregnancy_record(pregnancy))
        self._fill_table()

    @property
    def accepted(self) -> list[Accepted]:
        return [
            Accepted(**{**item, "result": Result.from_record(item["result"])})
            for item in nodes.read_state(self.table, "accepted") or []
        ]

    def accept(self, item: Accepted) -> None:
        self._store([*(other for other in self.accepted if other.key != item.key), item])

    def remove(self, keys: set[str | None]) -> None:
        self._store([item for item in self.accepted if item.key not in keys])

    def rows(self) -> list[Row]:
        rows = []
        ordered = sorted(self.accepted, key=lambda item: (item.fetus, item.result.task, item.file_date or ""))
        for _, grouped in itertools.groupby(ordered, lambda item: (item.fetus, item.result.task, item.file_date)):
            repeats = list(grouped)
            rows += [self._row([item]) for item in repeats]
            # A poor view must not pull the mean that dates the pregnancy.
            if len(averaged := [item for item in repeats if item.is_datable]) > 1:
                rows.append(self._row(averaged))
        return rows

    def as_text(self) -> str:
        pregnancy, lines = self.pregnancy, []
        lines += [f"Last menstrual period: {pregnancy.lmp}"] if pregnancy.lmp else []
        for row in self.rows():
            fetus, measure, size_mm, *_, remarks = row.cells
            details = [f"{label}: {text}" for label, text in wording.dating_rows(row.dating)]
            lines.append("; ".join(filter(None, [f"Fetus {fetus}, {measure}: {size_mm} mm", *details, remarks])))
        return "\n".join([*lines, NOTICE])

    def _row(self, items: list[Accepted]) -> Row:
        first, pregnancy = items[0], self.pregnancy
        result, is_mean = first.result, len(items) > 1
        intervals = [item.result.hc_interval_mm or item.result.crl_interval_mm or (0, 0) for item in items]
        size_mm = statistics.fmean(item.result.size_mm or 0 for item in items)
        # The errors of repeats are not independent, so the mean's interval is no narrower.
        error_mm = statistics.fmean((high - low) / 2 for low, high in intervals)
        pregnancy = pregnancy.scanned_on(date.fromisoformat(first.file_date) if first.file_date else None)
        dating = (
            date_pregnancy(result.task, size_mm, pregnancy, error_mm)
            if first.is_datable
            else Dating(reason=result.reason)
        )
        review = "" if is_mean else wording.review_text(result) + "."
        cells = (
            *(first.fetus, result.task.upper() + (f", mean of {len(items)}" if is_mean else ""), f"{size_mm:.1f}"),
            *(wording.age_text(dating), dating.due_date, dating.centile_text, pregnancy.scan_date, pregnancy.lmp),
            *(
                pregnancy.established_due_date,
                None if is_mean else result.file,
                f"{review} {dating.reason or ''}".strip(),
            ),
        )
        return Row(tuple(str(cell or "") for cell in cells), dating, None if is_mean else first.key)

    def _store(self, items: list[Accepted]) -> None:
        nodes.write_state(self.table, "accepted", [{**vars(item), "result": item.result.to_record()} for item in items])
        self._fill_table()

    def _fill_table(self) -> None:
        rows, batch = self.rows(), self.table.StartModify()
        self.table.RemoveAllColumns()
        columns = [self.table.AddColumn() for _ in _COLUMNS]
        for index, (column, title) in enumerate(zip(columns, _COLUMNS, strict=True)):
            column.SetName(title)
            for row in rows:
                column.InsertNextValue(row.cells[index])
        self.table.SetDescription(NOTICE)
        self.table.GetTable().Modified()
        self.table.EndModify(batch)

    def _made_current(self) -> "Exam":
        for table in nodes.with_role(self.table.GetScene(), "vtkMRMLTableNode", "exam"):
            nodes.write_state(table, "current", table is self.table)
        return self
