"""One fetus on one day."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from fetalus import NOTICE
from fetalus.arrays import Record
from fetalus.exams.means import Mean, means_of, usable_repeats, why_not_one_fetus
from fetalus.growth.charts import OutsideChart
from fetalus.growth.dating import Dating, Pregnancy, date_pregnancy, known_dating
from fetalus.growth.size import Centile
from fetalus.measurements import all_measurements
from fetalus.result import Result

EXAM_FORMAT = 1


@dataclass(frozen=True)
class Exam:
    """The images of one fetus on one day, their means, and what those say about the pregnancy.

    Every key of `to_record` is an attribute, such as `hc_mm` or `due_date`. Sizes are in millimeters, ages in days,
    and dates are YYYY-MM-DD.
    """

    images: tuple[Result, ...]
    pregnancy: Pregnancy = field(default_factory=Pregnancy)  # with this scan's date
    patient: str | None = None
    fetus: str | None = None
    remarks: tuple[str, ...] = ()  # from whoever put it together

    @cached_property
    def means(self) -> dict[str, Mean]:
        """Of the usable images, by the quantity's key."""
        groups = (means_of(m, usable_repeats(m, self.images)) for m in all_measurements())
        return {mean.quantity.key: mean for group in groups for mean in group}

    def dating_by(self, mean: Mean) -> Dating:
        assert mean.quantity.references is not None
        return date_pregnancy(mean.quantity.references, mean.value, self.pregnancy, mean.error_mm)

    @cached_property
    def datings(self) -> list[tuple[int, Mean, Dating]]:
        """By each mean that may date a pregnancy, with its rank. Those that give an age come first, by rank."""
        ranked = [
            (references.dating_rank, mean, self.dating_by(mean))
            for mean in self.means.values()
            if (references := mean.quantity.references) and references.dating_rank is not None
        ]
        return sorted(ranked, key=lambda one: (one[2].ga_days is None, one[0]))

    @cached_property
    def dating(self) -> Dating:
        """By the measurement that dates best."""
        return self.datings[0][2] if self.datings else known_dating(self.pregnancy)

    @property
    def ga_days(self) -> float | None:
        """By the established due date if there is one, and otherwise by this exam's own measurements."""
        return self.dating.known_age_days if self.pregnancy.is_established else self.dating.ga_days

    @property
    def due_date(self) -> str | None:
        return self.dating.established_due_date or self.dating.due_date

    @cached_property
    def centiles(self) -> dict[str, Centile]:
        """At an age that is known from elsewhere, by the quantity's name, where the chart has it."""
        centiles = {}
        for mean in self.means.values() if self.dating.known_age_days else ():
            if (references := mean.quantity.references) and (days := self.dating.known_age_days):
                with suppress(OutsideChart):
                    centiles[mean.quantity.name] = references.centile(mean.value, days, self.pregnancy.growth_chart)
        return centiles

    @property
    def disagreements(self) -> list[str]:
        """Why the images cannot be one fetus on one day."""
        reasons = [why_not_one_fetus(m, usable_repeats(m, self.images)) for m in all_measurements()]
        ages = [(mean.quantity.title, dating.ga_interval_days) for _, mean, dating in self.datings if dating.ga_days]
        lows, highs = zip(*(interval for _, interval in ages if interval), (0, float("inf")), strict=True)
        if max(lows) > min(highs):
            titles = " and the ".join(title for title, _ in ages)
            reasons.append(f"The {titles} give ages that do not overlap. Check each image's scale, patient and fetus.")
        return [reason for reason in reasons if reason]

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.remarks, *self.disagreements, *filter(None, [self.dating.reason]), *self.dating.notes)

    def due_on(self, due_date: date, remark: str) -> "Exam":
        """Dated from elsewhere, so that it gets centiles and no date of its own."""
        pregnancy = replace(self.pregnancy, established_due_date=due_date, known_age_days=None)
        return replace(self, pregnancy=pregnancy, remarks=(*self.remarks, remark))

    def to_record(self) -> Record:
        """The JSON object of the exam, with those of its images."""
        return {
            **self.to_row(),
            "centiles": {name: self._percent(name) for name in _charted_names()},
            "notes": self.notes,
            "images": [image.to_record() for image in self.images],
        }

    def to_row(self) -> Record:
        """Flat: `pandas.DataFrame(exam.to_row() for exam in exams)`."""
        quantities = (quantity for measurement in all_measurements() for quantity in measurement.quantities)
        return {
            "patient": self.patient,
            "fetus": self.fetus,
            "scan_date": self.dating.scan_date,
            **{q.key: self.means[q.key].value if q.key in self.means else None for q in quantities},
            "ga_days": self.ga_days,
            "due_date": self.due_date,
            **{f"{name}_centile": self._percent(name) for name in _charted_names()},
            "notes": " ".join(self.notes),
            "format": EXAM_FORMAT,
            "notice": NOTICE,
        }

    def _percent(self, name: str) -> float | None:
        return self.centiles[name].percent if name in self.centiles else None

    if not TYPE_CHECKING:  # so that the engine's own slips are still caught

        def __getattr__(self, key):
            if not key.startswith("_") and not hasattr(type(self), key) and key in (row := self.to_row()):
                return row[key]
            raise AttributeError(f"An exam has no {key!r}.")


def _charted_names() -> list[str]:
    return [q.name for m in all_measurements() for q in m.quantities if q.references and q.references.curves]
