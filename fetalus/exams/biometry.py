"""One fetus's sizes on one day, and all that follows from them: weight, age and centiles."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from fetalus.arrays import Record
from fetalus.growth.charts import CHART_TITLES, OutsideChart
from fetalus.growth.dating import Dating, Pregnancy, date_pregnancy, known_dating, with_centile
from fetalus.growth.size import Centile
from fetalus.measurements import all_measurements
from fetalus.measurements.combined.head_and_femur import dating_references
from fetalus.measurements.combined.proportions import doubts
from fetalus.measurements.combined.weight import DERIVED
from fetalus.measurements.parts import Derived, Quantity, Size, Sizes


class DatedBy(NamedTuple):
    rank: int
    sizes: tuple[Size, ...]
    dating: Dating

    @property
    def title(self) -> str:
        return " and ".join(size.quantity.title for size in self.sizes)


@dataclass(frozen=True)
class Biometry:
    measured: Sizes
    pregnancy: Pregnancy
    is_on_own_age: bool = False  # whether the centiles are read at the age by size, whatever the LMP says

    @cached_property
    def doubts(self) -> dict[str, str]:
        return doubts(self.measured)

    @cached_property
    def _set_aside(self) -> set[str]:
        """A size that is questioned counts only once a person has confirmed it."""
        return {key for key in self.doubts if not self.measured[key].is_confirmed}

    @cached_property
    def sizes(self) -> Sizes:
        """The measured and the derived ones."""
        values = {key: size.value for key, size in self.measured.items() if key not in self._set_aside}
        derived = ((q, q.of(values)) for q in DERIVED if set(q.needs) <= set(values))
        return {**self.measured, **{q.key: Size(q, value, q.error_share * value) for q, value in derived}}

    @cached_property
    def datings(self) -> list[DatedBy]:
        """By each size that may date a pregnancy. Those that give an age come first, by rank."""
        trusted, ranked = {key: size for key, size in self.measured.items() if key not in self.doubts}, []
        for size in trusted.values():
            references, others = dating_references(size, trusted)
            if references and references.dating_rank is not None:
                dating = date_pregnancy(references, size.value, self.pregnancy, size.error)
                ranked.append(DatedBy(references.dating_rank, (size, *(trusted[key] for key in others)), dating))
        return sorted(ranked, key=lambda one: (one.dating.ga_days is None, one.rank))

    @cached_property
    def dating(self) -> Dating:
        """By the measurement that dates best."""
        return self.datings[0].dating if self.datings else known_dating(self.pregnancy)

    @property
    def why_ages_clash(self) -> str | None:
        ages = {one.title: interval for one in self.datings if (interval := one.dating.ga_interval_days)}
        lows, highs = zip(*ages.values(), (0, float("inf")), strict=True)
        if max(lows) <= min(highs):
            return None
        return (
            f"The {' and the '.join(ages)} give ages that do not overlap. Check each image's scale, patient and fetus."
        )

    @property
    def ga_days(self) -> float | None:
        """By the established due date if there is one, and otherwise by size."""
        return self.dating.known_age_days if self.pregnancy.is_established else self.dating.ga_days

    @property
    def centile_age_days(self) -> float | None:
        return self.dating.ga_days if self.uses_own_age else self.dating.known_age_days

    @property
    def uses_own_age(self) -> bool:
        """Without a known age, or where the ultrasound has replaced that of the LMP."""
        dating = self.dating
        is_redated = abs(dating.lmp_difference_days or 0) > (dating.acog_limit_days or 0) and dating.due_date
        is_unknown = dating.known_age_days is None or self.is_on_own_age or is_redated
        return bool(dating.ga_days and is_unknown and not self.pregnancy.is_established)

    @cached_property
    def charted(self) -> Sizes:
        """Those that the growth chart has, each by the formula that the chart was made with."""
        chart, charted = self.pregnancy.growth_chart, {}
        for key, size in self.sizes.items():
            if key in self._set_aside or not (size.quantity.references and chart in size.quantity.references.curves):
                continue
            formula = size.quantity.for_chart.get(chart) if isinstance(size.quantity, Derived) else None
            with suppress(KeyError, OutsideChart):
                value = formula.of({key: self._as_charted(key) for key in formula.needs}) if formula else size.value
                charted[key] = replace(size, value=value)
        return charted

    def _as_charted(self, key: str) -> float:
        size = self.measured[key]
        references = size.quantity.references
        return references.as_charted(size.value, self.pregnancy.growth_chart) if references else size.value

    @cached_property
    def _ranked(self) -> dict[str, Dating]:
        """A size that gave the age cannot be ranked at that age, nor can another from the same image."""
        dated = {size.quantity.key for size in self.datings[0].sizes} if self.uses_own_age else set()
        circular = {q.key for m in all_measurements() if m.main.key in dated for q in m.quantities}
        at_age, chart = Dating(known_age_days=self.centile_age_days), self.pregnancy.growth_chart
        return {
            size.quantity.name: with_centile(at_age, size.quantity.references, size.value, chart)
            for key, size in self.charted.items()
            if size.quantity.references and key not in circular
        }

    @cached_property
    def centiles(self) -> dict[str, Centile]:
        """By the quantity's name."""
        ranked = self._ranked.items()
        return {name: Centile(one.z_score, one.centile, one.centile_text) for name, one in ranked if one.centile_text}

    @property
    def notes(self) -> tuple[str, ...]:
        # Why a size gives no age matters little once the pregnancy is dated.
        is_dated = self.pregnancy.is_established and self.dating.known_age_days
        notes = [None if is_dated else self.dating.reason, *self.dating.notes]
        for key, doubt in self.doubts.items():
            notes += [f"{doubt} It gives no date{', centile or weight' * (key in self._set_aside)}."]
        if self.centile_age_days:
            notes += [note for dating in self._ranked.values() for note in dating.notes]
            notes += map(self._note_on_calipers, (size for key, size in self.charted.items() if key in self.measured))
            notes += map(self._note_on_formula, (q for q in DERIVED if q.key in self.sizes))
        return tuple(dict.fromkeys(filter(None, notes)))

    def _note_on_calipers(self, size: Size) -> str | None:
        note_on = size.quantity.references and size.quantity.references.note_on
        with suppress(OutsideChart):
            if note_on and self._as_charted(size.quantity.key) != size.value:
                return note_on(size.value)
        return None

    def _note_on_formula(self, quantity: Derived) -> str | None:
        chart = self.pregnancy.growth_chart
        if not (formula := quantity.for_chart.get(chart)):
            return None
        size = self.charted.get(quantity.key)
        outcome = f"gives {quantity.text(size.value)}" if size else "lacks a size here"
        return f"{CHART_TITLES[chart]}'s chart ranks the {quantity.title} by {formula.remark} formula, which {outcome}."

    def to_record(self) -> Record:
        """Every quantity and centile, with None for those that it lacks."""
        quantities, sizes = all_quantities(), self.sizes
        centiles = {q.name: self.centiles.get(q.name) for q in quantities if q.references and q.references.curves}
        return {
            **{q.key: sizes[q.key].value if q.key in sizes else None for q in quantities},
            **{q.interval_key: sizes[q.key].interval if q.key in sizes else None for q in quantities_with_intervals()},
            "centile_age_days": self.centile_age_days if self.centiles else None,
            "centiles": {name: centile and centile.percent for name, centile in centiles.items()},
            "centile_texts": {name: centile and centile.text for name, centile in centiles.items()},
        }


def all_quantities() -> list[Quantity]:
    return [*(quantity for measurement in all_measurements() for quantity in measurement.quantities), *DERIVED]


def quantities_with_intervals() -> list[Quantity]:
    return [*(measurement.main for measurement in all_measurements()), *(q for q in DERIVED if q.error_share)]
