"""One fetus on one day."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from fetalus import NOTICE
from fetalus.arrays import Record
from fetalus.exams.biometry import Biometry, quantities_with_intervals
from fetalus.exams.means import means_of, note_on_spread, usable_repeats, why_not_one_fetus
from fetalus.growth.dating import Dating, Pregnancy
from fetalus.growth.size import Centile
from fetalus.measurements import all_measurements
from fetalus.measurements.combined.weight import EFW
from fetalus.measurements.parts import Sizes
from fetalus.result import Result

EXAM_FORMAT = 1


@dataclass(frozen=True)
class Exam:
    """The images of one fetus on one day, their means, and what those say about the pregnancy.

    Every key of `to_record` is an attribute, such as `hc_mm` or `due_date`. Sizes are in millimeters, weights in
    grams, ages in days, and dates are YYYY-MM-DD.
    """

    images: tuple[Result, ...]
    pregnancy: Pregnancy = field(default_factory=Pregnancy)  # with this scan's date
    patient: str | None = None
    fetus: str | None = None
    remarks: tuple[str, ...] = ()  # from whoever put it together
    # The rest is its history's to set.
    dated_by: str | None = None  # in words
    is_on_own_age: bool = False
    growth_remarks: tuple[str, ...] = ()
    weight_discordance_percent: float | None = None

    @cached_property
    def means(self) -> Sizes:
        """Of the usable images, by the quantity's key."""
        groups = (means_of(m, usable_repeats(m, self.images)) for m in all_measurements())
        return {mean.quantity.key: mean for group in groups for mean in group}

    @property
    def used_images(self) -> list[Result]:
        """Those behind the means."""
        averaged = (m for m in all_measurements() if m.main.key in self.means)
        return [image for measurement in averaged for image in usable_repeats(measurement, self.images)]

    @cached_property
    def biometry(self) -> Biometry:
        return Biometry(self.means, self.pregnancy, self.is_on_own_age)

    @property
    def dating(self) -> Dating:
        return self.biometry.dating

    @property
    def ga_days(self) -> float | None:
        """By the established due date if there is one, and otherwise by this exam's own measurements."""
        return self.biometry.ga_days

    @property
    def due_date(self) -> str | None:
        return self.dating.established_due_date or self.dating.due_date

    @property
    def centiles(self) -> dict[str, Centile]:
        """By the quantity's name, where the chart has it. The sizes that gave the age have none."""
        return self.biometry.centiles

    @property
    def disagreements(self) -> list[str]:
        """Why the images cannot be one fetus on one day."""
        reasons = [why_not_one_fetus(m, usable_repeats(m, self.images)) for m in all_measurements()]
        return [reason for reason in (*reasons, self.biometry.why_ages_clash) if reason]

    @property
    def missing(self) -> str | None:
        """What a growth scan lacks for its weight."""
        needed = [m for m in all_measurements() if m.main.key in EFW.needs]
        lacking = [m.main.title for m in needed if m.main.key not in self.means]
        is_growth_scan = any(image.measurement in needed for image in self.images)
        return f"Missing for the weight: {', '.join(lacking)}." if lacking and is_growth_scan else None

    @property
    def notes(self) -> tuple[str, ...]:
        spreads = (note_on_spread(m, self.means.get(m.main.key)) for m in all_measurements())
        return (*self.growth_remarks, *self.remarks, *self.disagreements, *filter(None, spreads), *self.biometry.notes)

    def due_on(self, due_date: date) -> "Exam":
        """Dated from elsewhere, so that it gets centiles and no date of its own."""
        pregnancy = replace(self.pregnancy, established_due_date=due_date, known_age_days=None)
        return replace(self, pregnancy=pregnancy)

    def to_record(self) -> Record:
        """The JSON object of the exam, with those of its images."""
        return {**self._summary, "images": [image.to_record() for image in self.images]}

    def to_row(self) -> Record:
        """Flat, with the columns of `exams.csv`: `pandas.DataFrame(exam.to_row() for exam in exams)`."""
        row: Record = {}
        intervals = {quantity.interval_key: quantity for quantity in quantities_with_intervals()}
        for key, value in self._summary.items():
            if quantity := intervals.get(key):
                names = (f"{quantity.name}_{end}_{quantity.unit}" for end in ("low", "high"))
                row |= dict(zip(names, value or (None, None), strict=True))
            elif key == "centiles":
                texts = self._summary["centile_texts"]
                row |= {f"{name}_centile": texts[name] if one is None else one for name, one in value.items()}
            elif ending := {"counts": "count", "spreads_mm": "spread_mm"}.get(key):
                row |= {f"{name}_{ending}": one for name, one in value.items()}
            elif key != "centile_texts":
                row[key] = " ".join(value) if key == "notes" else value
        return row

    @cached_property
    def _summary(self) -> Record:
        means = {m.main.name: self.means.get(m.main.key) for m in all_measurements()}
        return {
            "patient": self.patient,
            "fetus": self.fetus,
            "scan_date": self.dating.scan_date,
            "ga_days": self.ga_days,
            "due_date": self.due_date,
            "dated_by": self.dated_by,
            **self.biometry.to_record(),
            "weight_discordance_percent": self.weight_discordance_percent,
            "counts": {name: mean.count if mean else 0 for name, mean in means.items()},
            "spreads_mm": {name: mean and mean.spread for name, mean in means.items()},
            "chart": None if self.pregnancy.is_established else self.dating.chart,
            "growth_chart": self.pregnancy.growth_chart,
            "notes": (*self.notes, *filter(None, [self.missing])),
            "format": EXAM_FORMAT,
            "notice": NOTICE,
        }

    if not TYPE_CHECKING:  # so that the engine's own slips are still caught

        def __getattr__(self, key):
            if not key.startswith("_") and not hasattr(type(self), key) and key in self._summary:
                return self._summary[key]
            raise AttributeError(f"An exam has no {key!r}.")
