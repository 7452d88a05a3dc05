"""The dates of a visit and the accepted measurements of each fetus, in a table node that both modules share."""

import itertools
import math
import uuid
from dataclasses import dataclass, replace
from datetime import date

from fetalus import NOTICE, __version__
from fetalus.exams.exam import Exam
from fetalus.exams.means import usable_repeats
from fetalus.growth.dating import Dating, Pregnancy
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
    file_lmp: str | None = None
    release: str = "0.1.0"  # that measured it; the first did not say

    def holds(self, now: Result) -> bool:
        """Whether this is still what the image gives. Wording and a later release's verdicts do not count."""
        then, counts_all = self.result, self.release == __version__
        is_as_large = math.isclose(then.size_mm or 0, now.size_mm or 0, rel_tol=1e-9)
        return is_as_large and then.plane == now.plane and _verdicts(then, counts_all) == _verdicts(now, counts_all)


def _verdicts(result: Result, counts_all: bool) -> dict[str, tuple[bool, bool]]:
    criteria = (result.criteria or {}).items()
    return {name: (one.passed, one.overridden) for name, one in criteria if counts_all or one.overridden}


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    dating: Dating
    key: str | None  # None for a mean


class ExamTable:
    def __init__(self, table: Node) -> None:
        self.table = table

    @classmethod
    def current(cls, scene: Scene) -> "ExamTable":
        tables = [
            table for table in nodes.with_role(scene, "vtkMRMLTableNode", "exam") if nodes.read_state(table, "current")
        ]
        return cls(tables[-1]) if tables else cls.start(scene)

    @classmethod
    def start(cls, scene: Scene) -> "ExamTable":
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
    def for_study(cls, scene: Scene, study_uid: str | None) -> "ExamTable":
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

    def exams(self) -> list[tuple[Exam, list[Accepted]]]:
        """One for each fetus and day, with its rows."""
        exams = []
        ordered = sorted(self.accepted, key=lambda item: (item.fetus, item.file_date or "", item.result.task))
        for (fetus, day), grouped in itertools.groupby(ordered, lambda item: (item.fetus, item.file_date)):
            items = list(grouped)
            lmps = {date.fromisoformat(item.file_lmp) for item in items if item.file_lmp}
            lmp = lmps.pop() if len(lmps) == 1 else None
            pregnancy = self.pregnancy.scanned_on(date.fromisoformat(day) if day else None, lmp=lmp)
            exams.append((Exam(tuple(item.result for item in items), pregnancy, fetus=fetus), items))
        return exams

    def rows(self) -> list[Row]:
        rows = []
        for exam, items in self.exams():
            for measurement, grouped in itertools.groupby(items, lambda item: item.result.measurement):
                assert measurement is not None
                rows += [_row(replace(exam, images=(item.result,)), item) for item in grouped]
                if len(repeats := usable_repeats(measurement, exam.images)) > 1:
                    rows.append(_row(replace(exam, images=tuple(repeats))))
        return rows

    def as_text(self) -> str:
        pregnancy, lines = self.pregnancy, []
        lines += [f"Last menstrual period: {pregnancy.lmp}"] if pregnancy.lmp else []
        for row in self.rows():
            fetus, measure, size_mm, *_, remarks = row.cells
            details = [f"{label}: {text}" for label, text in wording.dating_rows(row.dating)]
            lines.append(
                "; ".join(
                    filter(
                        None, [f"Fetus {fetus}, {measure}: {f'{size_mm} mm' if size_mm else 'none'}", *details, remarks]
                    )
                )
            )
        return "\n".join([*lines, NOTICE])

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

    def _made_current(self) -> "ExamTable":
        for table in nodes.with_role(self.table.GetScene(), "vtkMRMLTableNode", "exam"):
            nodes.write_state(table, "current", table is self.table)
        return self


def _row(exam: Exam, item: Accepted | None = None) -> Row:
    """Of one image, or without `item`, of the mean of several."""
    first, pregnancy = exam.images[0], exam.pregnancy
    assert first.measurement is not None
    main, mean = first.measurement.main, exam.means.get(first.measurement.main.key)
    size_mm, dating = first.size_mm if item else mean and mean.value, exam.dating if mean else Dating()
    remarks = [f"{wording.review_text(first)}."] if item else []
    remarks += exam.notes if mean else exam.disagreements or filter(None, [first.reason])
    cells = (
        *(
            exam.fetus,
            main.title if item else f"{main.title}, mean of {len(exam.images)}",
            size_mm and f"{size_mm:.1f}",
        ),
        *(wording.age_text(dating), dating.due_date, dating.centile_text, pregnancy.scan_date, pregnancy.lmp),
        *(pregnancy.established_due_date, item and first.file, " ".join(remarks)),
    )
    return Row(tuple(str(cell or "") for cell in cells), dating, item.key if item else None)
