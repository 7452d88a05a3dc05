import csv
from datetime import date, timedelta
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import ROOT

from fetalus import InputError
from fetalus.exams.biometry import Biometry, all_quantities
from fetalus.growth.charts import Z_95, OutsideChart, weeks_and_days
from fetalus.growth.dates import parse_age_days, parse_date
from fetalus.growth.dating import Pregnancy, acog_limit_days, date_pregnancy
from fetalus.measurements.combined.weight import EFW
from fetalus.measurements.parts import Size

with (ROOT / "Testing/published-values.csv").open() as file:
    PUBLISHED = list(csv.DictReader(file))
SCAN = date(2026, 3, 1)
REFERENCES = {q.name: q.references for q in all_quantities() if q.references}
AGE_EQUATIONS = {(chart, name): one for name, own in REFERENCES.items() for chart, one in own.age_equations.items()}
SIZE_CURVES = {(chart, name): one for name, own in REFERENCES.items() for chart, one in own.curves.items()}


def combined_value(chart, wanted, inputs):
    mm = {f"{name.lower()}_mm": float(size) for name, size in (one.split("=") for one in inputs.split(";"))}
    if wanted == "EFW":
        return (EFW.for_chart[chart] if "bpd_mm" in mm else EFW).of(mm)
    sizes = {q.key: Size(q, mm[q.key]) for q in all_quantities() if q.key in mm}
    return Biometry(sizes, Pregnancy(chart=chart)).ga_days


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: f"{row['reference']} {row['quantity']} {row['input']}")
def test_published_value(row):
    chart, words = row["reference"].split("-")[0].lower(), row["quantity"].split()
    if "=" in row["input"]:
        assert combined_value(chart, words[0], row["input"]) == pytest.approx(
            float(row["expected"]), abs=float(row["tolerance"])
        )
        return
    value, level = float(row["input"]), words[-1] if words[-1][0] in "Pz" else "P50"
    quantile = float(level[1:]) / 100 if level[0] == "P" else NormalDist().cdf(float(level[1:]))
    if words[0] == "GA":
        equation, z = AGE_EQUATIONS[chart, words[2].lower()], NormalDist().inv_cdf(quantile)
        days = equation.days(value)
        high = equation.limits(value, days)[1]
        days = days * (high / days) ** (z / Z_95) if chart == "verburg" else days + (high - days) * z / Z_95
        found = days / 7 if row["unit"] == "weeks" else days
    else:
        found = SIZE_CURVES[chart, words[0].lower()].size(value * (7 if row["input unit"] == "weeks" else 1), quantile)
    assert found == pytest.approx(float(row["expected"]), abs=float(row["tolerance"]))


@given(st.sampled_from(sorted(AGE_EQUATIONS)), st.floats(0, 0.99))
def test_age_grows_with_size_and_lies_in_its_interval(key, share):
    low, high = AGE_EQUATIONS[key].range_mm
    size_mm = low + share * (high - low)
    age, larger = (AGE_EQUATIONS[key].age(size_mm + step, 0) for step in (0, 0.1))
    unsure = AGE_EQUATIONS[key].age(size_mm, error_mm=5)
    assert (
        unsure.interval_days[0]
        < age.interval_days[0]
        < age.days
        < larger.days
        < age.interval_days[1]
        < unsure.interval_days[1]
    )


@given(st.sampled_from(sorted(SIZE_CURVES)), st.floats(0, 1), st.floats(0.03, 0.97))
def test_a_centile_inverts_its_curve(key, share, quantile):
    curve = SIZE_CURVES[key]
    days = curve.range_days[0] + share * (curve.range_days[1] - curve.range_days[0])
    assert curve.centile(days, curve.size(days, quantile)).percent == pytest.approx(100 * quantile)


@pytest.mark.parametrize(
    ("measure", "size_mm", "chart", "advice"),
    [
        ("hc", 97.9, "intergrowth", "date by CRL"),
        ("hc", 300.1, "intergrowth", "Hadlock"),
        ("hc", 67, "hadlock", "date by CRL"),
        ("hc", 200, "robinson", "no dating equation"),
        ("crl", 84.1, "intergrowth", "date by HC"),
        ("crl", 84.1, "hadlock", "date by HC"),
        ("crl", 14, "intergrowth", "Robinson"),
        ("crl", 71, "verburg", "5 to 70"),
    ],
)
def test_nothing_is_read_outside_a_chart(measure, size_mm, chart, advice):
    dating = date_pregnancy(REFERENCES[measure], size_mm, Pregnancy(chart=chart, is_chart_chosen=True, scan_date=SCAN))
    assert (dating.ga_days, dating.due_date, dating.chart) == (None, None, None) and advice in dating.reason


def test_an_embryo_under_the_default_chart_is_dated_by_a_chart_that_covers_it(records):
    dating = date_pregnancy(REFERENCES["crl"], 10, Pregnancy(scan_date=SCAN))
    assert (dating.chart, round(dating.ga_days)) == ("robinson", 49) and "Robinson's" in dating.notes[0]
    assert date_pregnancy(REFERENCES["crl"], 4, Pregnancy()).ga_days is None
    assert records("age", "--crl", 10)[0]["status"] == "refused"


def test_the_interval_widens_to_three_weeks():
    widths = [(age := REFERENCES["hc"].age(mm, "intergrowth")).interval_days[1] - age.days for mm in (98, 270, 300)]
    assert widths == pytest.approx([7, 21, 21], abs=0.1)


def test_who_gives_no_number_beyond_its_curves():
    assert vars(REFERENCES["hc"].centile(150, 140, "who")) == {"z_score": None, "percent": None, "text": "<2.5"}
    with pytest.raises(OutsideChart):
        REFERENCES["hc"].centile(90, 97, "who")


def test_there_is_no_due_date_without_a_scan_date_and_no_centile_without_another_age():
    dating = date_pregnancy(REFERENCES["hc"], 175, Pregnancy())
    assert dating.ga_days and dating.due_date is None and dating.centile is None


def test_due_date_and_the_comparison_with_the_lmp():
    dating = date_pregnancy(REFERENCES["crl"], 60, Pregnancy(scan_date=SCAN, lmp=date(2025, 12, 14)))
    assert (round(dating.ga_days), dating.due_date) == (87, "2026-09-10")
    assert (dating.lmp_age_days, dating.lmp_difference_days, dating.acog_limit_days) == (77, 10, 7)
    assert dating.lmp_due_date == "2026-09-20" and dating.centile > 99 and "favors the ultrasound" in dating.notes[0]


@pytest.mark.parametrize("known", [{"established_due_date": date(2026, 7, 19)}, {"known_age_days": 140}])
def test_an_established_date_is_never_replaced(known):
    dating = date_pregnancy(REFERENCES["hc"], 172.5, Pregnancy(scan_date=SCAN, lmp=date(2025, 9, 1), **known))
    assert dating.due_date is None and dating.lmp_difference_days is None
    assert dating.known_age_days == 140 and dating.centile == pytest.approx(50, abs=1)


def test_an_lmp_after_the_scan_is_not_used():
    dating = date_pregnancy(REFERENCES["hc"], 175, Pregnancy(scan_date=SCAN, lmp=date(2026, 10, 1)))
    assert dating.lmp_age_days is None and dating.centile is None and "impossible" in dating.notes[0]


def test_acog_limits_change_on_the_published_days():
    assert [acog_limit_days(days) for days in (62, 63, 111, 112, 153, 154, 195, 196)] == [5, 7, 7, 10, 10, 14, 14, 21]


def test_hadlock_gets_the_bpd_from_outer_to_inner(records):
    (converted,), (direct,) = records("age", "--bpd", 50), records("age", "--bpd", 48.167307, "--outer-inner")
    assert converted["chart"] == "hadlock" and "estimated" in converted["notes"][0]
    assert converted["ga_days"] == pytest.approx(direct["ga_days"]) == pytest.approx(143.97, abs=0.01)
    assert records("age", "--bpd", 50, "--chart", "intergrowth")[0]["status"] == "refused"


def test_days_are_rounded_before_weeks():
    assert weeks_and_days(139.6) == "20w0d"


@pytest.mark.parametrize(
    "text", ["2026-03-25", "20260325", "25/03/2026", "3/25/2026", "25.3.2026", "25 Mar 2026", "March 25, 2026"]
)
def test_clear_dates(text):
    assert parse_date(text) == date(2026, 3, 25)


@pytest.mark.parametrize(
    ("text", "cause"), [("01/02/2026", "ambiguous"), ("25/03/26", "not a date"), ("2026-02-30", "not a date")]
)
def test_unclear_dates(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_date(text)


def test_ages():
    assert [parse_age_days(text) for text in ("20w3d", "20+3", "20W 3D", "143d", "20w")] == [143, 143, 143, 143, 140]
    for text in ("20.3", "20", "20w7d"):
        with pytest.raises(InputError):
            parse_age_days(text)


@pytest.mark.parametrize("day", [date.today() + timedelta(2), date(9999, 12, 31)])
@pytest.mark.parametrize("known", [{}, {"lmp": date.today() - timedelta(140)}, {"established_due_date": date.today()}])
def test_nothing_is_counted_from_a_scan_date_in_the_future(day, known):
    dating = date_pregnancy(REFERENCES["hc"], 175, Pregnancy(scan_date=day, **known))
    assert dating.ga_days and dating.scan_date == str(day) and "future" in dating.reason
    assert (dating.due_date, dating.lmp_age_days, dating.centile) == (None, None, None)


def test_a_scan_of_today_is_dated():
    assert date_pregnancy(REFERENCES["hc"], 175, Pregnancy(scan_date=date.today())).due_date


@pytest.mark.parametrize(("weeks", "hc_mm", "chart"), [(35, 286, "intergrowth"), (22, 160, "hadlock")])
def test_from_22_weeks_a_small_fetus_does_not_move_the_date(weeks, hc_mm, chart):
    lmp = SCAN - timedelta(weeks=weeks)
    dating = date_pregnancy(REFERENCES["hc"], hc_mm, Pregnancy(scan_date=SCAN, lmp=lmp, chart=chart))
    assert dating.lmp_difference_days < -dating.acog_limit_days and dating.z_score < -2.5
    assert dating.due_date is None and dating.lmp_due_date == str(lmp + timedelta(280))
    assert "favors" not in str(dating) and "growth" in dating.notes[0]


@pytest.mark.parametrize(("measure", "size_mm", "days"), [("hc", 160, 153), ("hc", 250, 160), ("crl", 60, 160)])
def test_an_early_or_a_large_fetus_may_still_move_it(measure, size_mm, days):
    dating = date_pregnancy(REFERENCES[measure], size_mm, Pregnancy(scan_date=SCAN, lmp=SCAN - timedelta(days)))
    assert dating.due_date and "favors the ultrasound" in dating.notes[0]


@pytest.mark.parametrize("chart", ["intergrowth", "hadlock", "who"])
@pytest.mark.parametrize(
    ("hc_mm", "days", "is_absurd"),
    [(290, 112, True), (110, 210, True), (175, 56, True), (175, 140, False), (286, 245, False), (100, 96, False)],
)
def test_an_absurd_size_says_to_check_the_dates_and_the_scale(chart, hc_mm, days, is_absurd):
    dating = date_pregnancy(REFERENCES["hc"], hc_mm, Pregnancy(known_age_days=days, growth_chart=chart))
    assert any("Check the dates and the scale" in note for note in dating.notes) == is_absurd
