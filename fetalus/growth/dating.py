"""What a measurement says about a pregnancy, given what is already known of it."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, timezone
from typing import ClassVar

from fetalus import InputError
from fetalus.growth.charts import CHART_TITLES, DATING_CHARTS, GROWTH_CHARTS, TERM_DAYS, Z_95, OutsideChart
from fetalus.growth.dates import as_age_days, as_date
from fetalus.growth.references import References

# ACOG Committee Opinion 700: below this age by LMP in days, redate at a difference of more than so many days.
_ACOG_LIMITS_DAYS = ((63, 5), (112, 7), (154, 10), (196, 14))
_POSSIBLE_AGE_DAYS = (21, 315)
SMALL_MAY_BE_GROWTH_FROM_DAYS = 154
_PLAUSIBLE_SD = 5
_EARLIEST_TIME_ZONE = timezone(timedelta(hours=14))
LMP_FROM_USER, LMP_FROM_FILE = "user", "DICOM LastMenstrualDate"


@dataclass(frozen=True, kw_only=True)
class Pregnancy:
    """What the user knows, and which charts to use. Today's date is never assumed.

    Dates may be text, such as "2026-01-12", and so may the age, such as "20w3d". Raises InputError for one that is
    none or is ambiguous, and for an unknown chart.
    """

    DATES: ClassVar = ("scan_date", "lmp", "established_due_date")

    scan_date: date | None = None
    lmp: date | None = None
    established_due_date: date | None = None
    known_age_days: float | None = None
    chart: str = "intergrowth"
    growth_chart: str = "intergrowth"
    is_chart_chosen: bool = False  # then it is kept to even where it gives no age
    lmp_source: str = LMP_FROM_USER
    date_doubt: str | None = None  # why the scan's date cannot be trusted, as a sentence
    dates_each_image: bool = True  # False for the images of an exam, which is dated as a whole

    def __post_init__(self) -> None:
        vars(self).update({name: as_date(getattr(self, name)) for name in self.DATES})
        vars(self).update(known_age_days=as_age_days(self.known_age_days))
        if self.chart not in DATING_CHARTS or self.growth_chart not in GROWTH_CHARTS:
            raise InputError(f"The dating charts are {DATING_CHARTS}, and the growth charts {GROWTH_CHARTS}.")
        if self.established_due_date and self.known_age_days is not None:
            raise InputError("Give an established due date or a known age, not both.")

    @property
    def is_established(self) -> bool:
        return self.established_due_date is not None or self.known_age_days is not None

    @property
    def trusted_scan_date(self) -> date | None:
        return None if _date_doubt(self) else self.scan_date

    def with_dates_of(self, own: "Pregnancy") -> "Pregnancy":
        """One input's own dates beat those that are given for many. The charts stay."""
        known = own if own.is_established else self
        established = {"established_due_date": known.established_due_date, "known_age_days": known.known_age_days}
        return replace(self, scan_date=own.scan_date or self.scan_date, lmp=own.lmp or self.lmp, **established)  # type: ignore[arg-type]

    def scanned_on(self, day: date | None, doubt: str | None = None, lmp: date | None = None) -> "Pregnancy":
        """Take a file's dates where the user gave none. `doubt` says why they cannot be trusted."""
        known = replace(self, scan_date=day, date_doubt=doubt) if day and not self.scan_date else self
        return replace(known, lmp=lmp, lmp_source=LMP_FROM_FILE) if lmp and not (self.lmp or doubt) else known


@dataclass(frozen=True, kw_only=True)
class Dating:
    """Dates are YYYY-MM-DD. `due_date` is a new one, so it is None where one is established."""

    ga_days: float | None = None
    ga_interval_days: tuple[float, float] | None = None
    chart: str | None = None
    scan_date: str | None = None
    due_date: str | None = None
    established_due_date: str | None = None
    lmp: str | None = None
    lmp_source: str | None = None
    lmp_due_date: str | None = None
    lmp_age_days: int | None = None
    lmp_difference_days: int | None = None
    acog_limit_days: int | None = None
    known_age_days: float | None = None  # the age at which the centile is read
    z_score: float | None = None
    centile: float | None = None
    centile_text: str | None = None
    growth_chart: str | None = None  # of the centile
    chosen_growth_chart: str | None = None  # to plot on, with or without a centile
    reason: str | None = None  # why there is no number or no date, and what to do
    notes: tuple[str, ...] = ()

    @property
    def scan_month(self) -> str | None:
        """YYYY-MM."""
        return self.scan_date and self.scan_date.rpartition("-")[0]


def acog_limit_days(lmp_age_days: int) -> int:
    return next((limit for below, limit in _ACOG_LIMITS_DAYS if lmp_age_days < below), 21)


def undated(pregnancy: Pregnancy) -> Dating:
    """For an image that says nothing of the age."""
    return Dating(scan_date=_iso(pregnancy.scan_date))


def known_dating(pregnancy: Pregnancy) -> Dating:
    """What the dates say without any measurement."""
    return _with_dates(Dating(), pregnancy, may_lag=False)


def date_pregnancy(references: References, size_mm: float, pregnancy: Pregnancy, error_mm: float = 0.0) -> Dating:
    """Age, due date and centile, as far as each can be given. `error_mm` is half the size's 95% interval."""
    dating = Dating(notes=(references.note_on(size_mm),) if references.note_on else ())
    is_default = pregnancy.chart == DATING_CHARTS[0] and not pregnancy.is_chart_chosen
    chart = references.chart_for(size_mm, pregnancy.chart) if is_default else pregnancy.chart
    if chart != pregnancy.chart and pregnancy.chart in references.age_equations:
        default, second = CHART_TITLES[pregnancy.chart], CHART_TITLES[chart]
        dating = _noted(dating, f"{default} does not cover this {references.title}, so the age is {second}'s.")
    try:
        age = references.age(size_mm, chart, error_mm)
        dating = replace(dating, ga_days=age.days, ga_interval_days=age.interval_days, chart=chart)
        if not references.age_equations[chart].is_table_checked:
            dating = _noted(dating, f"This {CHART_TITLES[chart]} equation is not checked against a published table.")
    except OutsideChart as error:
        dating = replace(dating, reason=str(error))
    if references.gives_due_date:
        dating = _with_dates(dating, pregnancy, references.may_lag_with_growth)
    else:
        by_size = {name: getattr(dating, name) for name in ("ga_days", "ga_interval_days", "chart")}
        dating = replace(_with_dates(replace(dating, ga_days=None), pregnancy, may_lag=False), **by_size)
        if dating.ga_days and not dating.known_age_days:
            dating = _noted(dating, f"The {references.title} alone gives no due date. Date by the CRL or the head.")
    return with_centile(dating, references, size_mm, pregnancy.growth_chart)


def with_centile(dating: Dating, references: References, size: float, chart: str) -> Dating:
    if (known_days := dating.known_age_days) is None:
        return dating
    try:
        centile = references.centile(size, known_days, chart)
    except OutsideChart as error:
        return _checked(_noted(dating, str(error)), references.title, _age_distance_sd(dating, known_days))
    if not references.curves[chart].is_table_checked:
        title = f"{CHART_TITLES[chart]}'s {references.title}"
        dating = _noted(dating, f"{title} curves are not checked against a published table.")
    dating = replace(
        dating, z_score=centile.z_score, centile=centile.percent, centile_text=centile.text, growth_chart=chart
    )
    return _checked(
        dating, references.title, references.curves[chart].distance_sd(known_days, references.as_charted(size, chart))
    )


def _with_dates(dating: Dating, pregnancy: Pregnancy, may_lag: bool) -> Dating:
    dating = replace(
        dating,
        scan_date=_iso(pregnancy.scan_date),
        established_due_date=_iso(pregnancy.established_due_date),
        lmp=_iso(pregnancy.lmp),
        lmp_source=pregnancy.lmp_source if pregnancy.lmp else None,
        chosen_growth_chart=pregnancy.growth_chart,
    )
    if doubt := _date_doubt(pregnancy):
        dating = _without_due_date(dating, f"{doubt} No due date is counted from it. Give the scan's true date.")
        return _with_known_age(dating, replace(pregnancy, scan_date=None))
    return _with_known_age(_with_lmp(_with_due_date(dating, pregnancy), pregnancy, may_lag), pregnancy)


def _date_doubt(pregnancy: Pregnancy) -> str | None:
    if pregnancy.scan_date and pregnancy.scan_date > datetime.now(_EARLIEST_TIME_ZONE).date():
        return f"The scan's date, {pregnancy.scan_date}, is in the future."
    return pregnancy.date_doubt


def _with_due_date(dating: Dating, pregnancy: Pregnancy) -> Dating:
    if pregnancy.scan_date is None:
        needs_it = pregnancy.lmp or pregnancy.established_due_date
        return _noted(dating, "Give the scan's date to compare with the known dates.") if needs_it else dating
    if dating.ga_days is None or pregnancy.is_established:
        return dating
    return replace(dating, due_date=_iso(pregnancy.scan_date + timedelta(TERM_DAYS - round(dating.ga_days))))


def _without_due_date(dating: Dating, reason: str) -> Dating:
    return replace(dating, due_date=None, reason=" ".join(filter(None, [dating.reason, reason])))


def _with_lmp(dating: Dating, pregnancy: Pregnancy, may_lag: bool) -> Dating:
    if pregnancy.lmp is None or pregnancy.scan_date is None:
        return dating
    if pregnancy.lmp_source != LMP_FROM_USER:
        dating = _noted(dating, f"The LMP, {pregnancy.lmp}, is the file's own ({pregnancy.lmp_source}).")
    age_days = (pregnancy.scan_date - pregnancy.lmp).days
    if not _POSSIBLE_AGE_DAYS[0] <= age_days <= _POSSIBLE_AGE_DAYS[1]:
        return _noted(dating, f"The last menstrual period gives an impossible age of {age_days} days. Check the dates.")
    dating = replace(dating, lmp_age_days=age_days, lmp_due_date=_iso(pregnancy.lmp + timedelta(TERM_DAYS)))
    if dating.ga_days is None or pregnancy.is_established:
        return dating
    difference, limit = round(dating.ga_days) - age_days, acog_limit_days(age_days)
    dating = replace(dating, lmp_difference_days=difference, acog_limit_days=limit)
    if difference < -limit and age_days >= SMALL_MAY_BE_GROWTH_FROM_DAYS and may_lag:
        dating = _without_due_date(
            dating, f"From 22 weeks a small fetus does not move the due date: by LMP it is {dating.lmp_due_date}."
        )
        return _noted(
            dating,
            f"The fetus is {-difference} days behind the LMP, which may be restricted growth. "
            "Compare with an earlier scan, and assess growth.",
        )
    advice = (
        "over ACOG's limit of {} days, which favors the ultrasound date."
        if abs(difference) > limit
        else ("within ACOG's limit of {} days, by which the LMP date stands.")
    )
    caveat = " From 14 weeks that limit assumes abdomen and femur were measured too." if age_days >= 98 else ""
    return _noted(dating, f"The difference is {advice.format(limit)}{caveat}")


def _with_known_age(dating: Dating, pregnancy: Pregnancy) -> Dating:
    if not pregnancy.is_established:
        return replace(dating, known_age_days=dating.lmp_age_days)
    days = pregnancy.known_age_days
    if pregnancy.established_due_date and pregnancy.scan_date:
        days = TERM_DAYS - (pregnancy.established_due_date - pregnancy.scan_date).days
    if days is not None and not _POSSIBLE_AGE_DAYS[0] <= days <= _POSSIBLE_AGE_DAYS[1]:
        return _noted(dating, f"The established dates give an impossible age of {days:g} days. Check them.")
    return replace(dating, known_age_days=days)


def _age_distance_sd(dating: Dating, known_days: float) -> float:
    """For a known age that no growth chart covers."""
    if dating.ga_days is None or dating.ga_interval_days is None:
        return 0.0
    low, high = dating.ga_interval_days
    return (dating.ga_days - known_days) / ((high - low) / (2 * Z_95))


def _checked(dating: Dating, title: str, off_by_sd: float) -> Dating:
    if abs(off_by_sd) <= _PLAUSIBLE_SD:
        return dating
    side = "large" if off_by_sd > 0 else "small"
    return _noted(
        dating, f"The {title} is over {_PLAUSIBLE_SD} SD too {side} for the age. Check the dates and the scale."
    )


def _noted(dating: Dating, note: str) -> Dating:
    return replace(dating, notes=(*dating.notes, note))


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None
