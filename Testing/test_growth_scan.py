"""Sizes to weights, centiles and remarks, without images."""

from dataclasses import replace
from datetime import date, timedelta

import pytest
from test_exams import crl, exam, hc

from fetalus import Result
from fetalus.exams.grouping import Scanned, group_into_histories
from fetalus.exams.history import History, histories_of
from fetalus.growth.charts import ordinal
from fetalus.growth.dating import Pregnancy
from fetalus.images.exam_tags import ExamTags
from fetalus.measurements import measurement_of

DUE = date(2026, 9, 10)


def sized(task, size_mm):
    interval_mm = (0.95 * size_mm, 1.05 * size_mm)
    return Result(
        task=task, status="measured", quantities={f"{task}_mm": size_mm}, interval_mm=interval_mm, usable=True
    )


def visit(weeks, head=0.5, abdomen=0.5, femur=0.5, **known):
    """With each size on that quantile of INTERGROWTH-21st."""
    mm = {
        task: measurement_of(task).main.references.curves["intergrowth"].size(7 * weeks, quantile)
        for task, quantile in (("hc", head), ("ac", abdomen), ("fl", femur))
    }
    return exam(DUE - timedelta(weeks=40 - weeks), hc(mm["hc"]), sized("ac", mm["ac"]), sized("fl", mm["fl"]), **known)


DATING = exam("2026-03-01", crl(60))


def test_the_weight_is_hadlocks_from_the_means():
    one = exam("2026-06-01", hc(285.7), sized("ac", 285), sized("ac", 294.2), sized("fl", 61))
    hadlock_g = 10 ** (1.326 + 0.0107 * 28.57 + 0.0438 * 28.96 + 0.158 * 6.1 - 0.00326 * 28.96 * 6.1)
    assert (one.efw_g, *one.efw_interval_g) == pytest.approx((hadlock_g, 0.85 * hadlock_g, 1.15 * hadlock_g))
    assert (one.hc_ac_ratio, one.fl_ac_ratio, one.spreads_mm["ac"]) == pytest.approx((285.7 / 289.6, 61 / 289.6, 9.2))
    assert one.to_row()["ac_count"] == 2 and one.dating.chart == "intergrowth"


def test_a_lacking_or_poor_size_gives_no_weight_and_is_named():
    one = exam("2026-06-01", hc(250), replace(sized("ac", 230), usable=False))
    assert one.efw_g is None and one.missing == "Missing for the weight: AC, FL." and DATING.missing is None
    unlike = exam("2026-06-01", hc(250), sized("ac", 200), sized("ac", 245), sized("fl", 50))
    assert (unlike.ac_mm, unlike.efw_g) == (None, None) and "cannot be one fetus" in unlike.notes[0]


@pytest.mark.parametrize("chart", ["intergrowth", "hadlock", "who"])
def test_a_median_fetus_is_ordinary_on_every_chart(chart):
    one = visit(28, established_due_date=DUE, growth_chart=chart)
    assert all(10 < one.to_record()["centiles"][name] < 90 for name in ("hc", "ac", "fl", "efw"))
    assert ("BPD-HC-AC-FL" in " ".join(one.notes)) == (chart == "hadlock")
    assert ("WHO's FL curves are not checked" in " ".join(one.notes)) == (chart == "who")


def test_the_head_dates_with_its_femur_and_then_neither_gets_a_centile():
    first, second = History.of([visit(20), visit(30)]).exams
    assert first.dated_by == "the HC and FL of 2026-04-23" and abs(first.ga_days - 140) < 3
    assert set(first.centiles) == {"ac", "efw"} and {"hc", "bpd", "ac", "fl", "efw"} <= set(second.centiles)
    assert first.due_date == second.due_date and not second.growth_remarks


def test_a_first_scan_near_term_is_dated_too():
    assert visit(37).dating.chart == "hadlock" and abs(visit(37).ga_days - 259) < 14


def test_an_lmp_gives_the_centiles_unless_the_ultrasound_replaces_it():
    kept, replaced = (visit(20, lmp=DUE - timedelta(280 + days)) for days in (0, 13))
    assert kept.centiles["hc"].percent == pytest.approx(50) and "hc" not in replaced.centiles
    assert not History.of([replaced]).exams[0].growth_remarks


def test_a_wrong_lmp_does_not_make_a_fall_between_visits():
    lmp = DUE - timedelta(280 - 9)
    assert not any(one.growth_remarks for one in History.of([visit(20, lmp=lmp), visit(30, lmp=lmp)]).exams)


@pytest.mark.parametrize("femur_mm", [22, 45])
def test_a_femur_that_does_not_suit_the_head_gives_no_date_and_no_weight(femur_mm):
    images = (hc(175), sized("ac", 150), sized("fl", femur_mm))
    one = exam("2026-04-23", *images)
    assert (one.fl_mm, one.efw_g, one.ga_days) == (femur_mm, None, exam("2026-04-23", hc(175)).ga_days)
    assert "Check that the bone is the femur" in one.notes[-1] and "fl" not in one.centiles
    assert exam("2026-04-23", *(replace(image, reviewed=True) for image in images)).efw_g


def test_an_abdomen_twice_too_large_for_the_head_gives_no_weight_but_a_restricted_one_does():
    assert exam("2026-04-23", hc(175), sized("ac", 300), sized("fl", 33)).efw_g is None
    assert visit(30, abdomen=1e-5).efw_g


@pytest.mark.parametrize("weeks", [15, 20, 28, 38])
def test_a_small_femur_beside_a_median_head_is_not_questioned(weeks):
    assert visit(weeks, femur=0.01).efw_g and visit(weeks, head=0.9, femur=0.1).efw_g


@pytest.mark.parametrize(
    ("sizes", "remark"),
    [
        ({"abdomen": 0.07}, "The AC is under the 10th centile."),
        ({"abdomen": 0.01}, "The AC is under the 3rd centile."),
        ({"abdomen": 0.95}, "The AC is over the 90th centile."),
        ({"abdomen": 0.02, "femur": 0.02}, "The EFW is under the 3rd centile."),
        ({"abdomen": 0.22}, "The AC has fallen from the 81st centile on 2026-04-23 to the 22nd."),
        ({"head": 0.02}, "The HC has fallen from the 66th centile on 2026-04-23 to the 2nd."),
    ],
)
def test_remarks_on_growth(sizes, remark):
    *earlier, last = History.of([DATING, visit(20, 0.66, 0.81), visit(26, 0.5, 0.55), visit(32, **sizes)]).exams
    assert remark in last.notes and not any(one.growth_remarks for one in earlier)


def test_beyond_whos_curves_there_is_still_a_remark():
    (one,) = History.of([visit(30, abdomen=0.001, established_due_date=DUE, growth_chart="who")]).exams
    assert "The AC is under the 3rd centile." in one.notes and one.to_row()["ac_centile"] == "<2.5"


def test_twins_get_their_discordance_and_only_their_own_falls():
    first, second = (visit(24, abdomen=q, fetus=name) for name, q in (("A", 0.85), ("B", 0.2)))
    later = visit(30, abdomen=0.2, fetus="B")
    _, a, b, alone = History.of([DATING, first, second, later]).exams
    assert a.weight_discordance_percent == b.weight_discordance_percent == pytest.approx(100 * (1 - b.efw_g / a.efw_g))
    assert a.due_date == b.due_date and alone.weight_discordance_percent is None and not alone.growth_remarks


def test_the_age_command_takes_several_sizes(records, cli):
    (record,) = records("age", "--hc", 250, "--fl", 55)
    assert record["ga_days"] == pytest.approx(200.5, abs=0.05) and record["efw_g"] is None
    sizes = ("--bpd", 76.6, "--outer-inner", "--hc", 285.7, "--ac", 289.6, "--fl", 65)
    (record,) = records("age", *sizes, "--known-age", "32w", "--growth-chart", "hadlock")
    assert record["efw_g"] == pytest.approx(2058.2, abs=0.1) and "gives 2042 g" in " ".join(record["notes"])
    assert records("age", "--fl", 65)[0]["ga_days"] == pytest.approx(235, abs=0.5)
    assert "do not overlap" in cli("age", "--crl", 60, "--hc", 250)[1]
    assert (
        cli("age", "--hc", 250, "--bpd", 7)[0]
        == cli("age")[0]
        == cli("age", "--hc", 28.5, "--ac", 29, "--fl", 6.5)[0]
        == 2
    )


def test_ordinals():
    assert [ordinal(n) for n in (1, 2, 3, 11, 12, 13, 21, 90)] == [
        "1st",
        "2nd",
        "3rd",
        "11th",
        "12th",
        "13th",
        "21st",
        "90th",
    ]


LMP = DUE - timedelta(280)


@pytest.mark.parametrize("first_has_lmp", [True, False])
def test_a_follow_up_does_not_hide_a_small_late_first_scan(first_has_lmp):
    first = visit(32, 0.05, 0.02, 0.05, lmp=LMP if first_has_lmp else None)
    history = History.of([first, visit(35, 0.05, 0.02, 0.05, lmp=LMP)])
    assert history.due_date == DUE and all("The AC is under the 3rd centile." in one.notes for one in history.exams)
    assert [one.ga_days for one in history.exams] == [224, 245]


def test_a_fetus_far_behind_its_lmp_keeps_the_note():
    (one,) = History.of([visit(24, lmp=LMP - timedelta(28))]).exams
    assert one.dated_by == "the last menstrual period" and any("days behind the LMP" in note for note in one.notes)


@pytest.mark.parametrize(
    ("earlier", "later", "count"),
    [
        (exam("2025-10-25", crl(20)), DATING, 2),
        (exam("2025-10-25", crl(20)), visit(20), 2),
        (exam("2025-12-01", crl(20)), visit(20, established_due_date=DUE), 2),
        (exam("2025-10-25", sized("ac", 300)), visit(20), 2),
        (exam("2026-01-25", crl(13)), exam("2026-08-15", hc(255)), 1),  # nine weeks behind
        (exam("2026-01-25", crl(13)), exam("2026-02-08", crl(14)), 1),
    ],
)
def test_a_pregnancy_after_a_loss_is_another_and_a_lagging_one_is_not(earlier, later, count):
    assert len(list(histories_of([earlier, later]))) == count


def test_an_established_due_date_is_never_replaced_by_another():
    exams = History.of([visit(20, established_due_date=DUE), visit(30, established_due_date="2026-09-24")]).exams
    assert [one.due_date for one in exams] == ["2026-09-10", "2026-09-24"]
    assert all("different established due dates" in " ".join(one.notes) for one in exams)


def grouped(*scans):
    made = (Scanned(image, Pregnancy(scan_date=day), ExamTags(tags), patient) for image, day, tags, patient in scans)
    return [history.exams for history in group_into_histories(made)]


def test_a_name_for_some_files_holds_for_the_patient_and_doubts_on_who_she_is_are_said():
    ann, ann_m, bea = ("1", "", "ann", ""), ("1", "", "ann m", ""), ("2", "", "bea", "")
    ((dating, later),) = grouped((crl(60), "2026-03-01", ann, None), (hc(175), "2026-04-23", ann, "17"))
    assert (dating.patient, later.due_date) == ("17", "2026-09-10")
    ((mixed,),) = grouped((hc(175), "2026-04-23", ann, "17"), (hc(176), "2026-04-23", bea, "17"))
    assert "tags name different ones" in mixed.notes[0]
    apart = grouped((crl(60), "2026-03-01", ann, None), (hc(175), "2026-04-23", ann_m, None))
    assert len(apart) == 2 and all("reported apart" in exams[0].notes[0] for exams in apart)


def test_repeats_that_may_be_twins_get_a_note():
    assert "differ by 12%" in exam("2026-07-16", sized("ac", 272), sized("ac", 242)).notes[0]
