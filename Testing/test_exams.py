from dataclasses import replace
from datetime import date

import pytest
from makers import dicom, fetus, head, save

import fetalus
from fetalus import Exam, Input, InputError, Result
from fetalus.exams.grouping import Scanned, group_into_histories
from fetalus.exams.history import History, histories_of
from fetalus.growth.dating import Pregnancy
from fetalus.images.exam_tags import ExamTags


def hc(size_mm, usable=True):
    quantities = {"hc_mm": size_mm, "bpd_mm": 0.28 * size_mm, "ofd_mm": 0.35 * size_mm, "cephalic_index": 80}
    interval_mm = (0.975 * size_mm, 1.025 * size_mm)
    return Result(task="hc", status="measured", quantities=quantities, interval_mm=interval_mm, usable=usable)


def crl(size_mm):
    interval_mm = (0.94 * size_mm, 1.06 * size_mm)
    return Result(task="crl", status="measured", quantities={"crl_mm": size_mm}, interval_mm=interval_mm, usable=True)


def exam(day, *images, fetus=None, **known):
    return Exam(images, Pregnancy(scan_date=day, **known), fetus=fetus)


def test_the_mean_is_of_the_usable_images_and_keeps_its_datings_notes():
    one = exam("2026-03-01", hc(170), hc(176), hc(150, usable=False), lmp="2025-10-12")
    assert (one.hc_mm, one.crl_mm, one.means["hc_mm"].spread) == (173, None, 6)
    assert one.centiles["hc"].percent == pytest.approx(53, abs=2) and "ACOG" in one.notes[0]


def test_repeats_that_cannot_be_one_fetus_give_no_mean_and_no_date():
    one = exam("2026-03-01", hc(183), hc(286))
    assert (one.hc_mm, one.ga_days, one.due_date) == (None, None, None) and "cannot be one fetus" in one.notes[0]


def test_a_pregnancy_is_dated_once_by_its_earliest_crl_and_later_scans_get_centiles():
    first = exam("2026-03-01", crl(60))
    later = [exam("2026-07-25", hc(265)), exam("2026-03-08", crl(80)), exam("2026-04-23", hc(172.5))]
    history = History.of([*later, first])
    assert {one.due_date for one in history.exams} == {first.due_date} == {"2026-09-10"}
    assert history.dated_by == "the CRL of 2026-03-01" and history.exams[0].centiles == {}
    assert history.exams[2].ga_days == 140 and history.exams[2].centiles["hc"].percent == pytest.approx(50, abs=1)
    assert history.exams[3].centiles["hc"].percent < 3


def test_an_established_date_beats_a_crl_and_twins_share_the_larger_ones():
    known = exam("2026-04-23", hc(172.5), established_due_date="2026-09-01")
    assert {one.due_date for one in History.of([exam("2026-03-01", crl(60)), known]).exams} == {"2026-09-01"}
    twins = History.of([exam("2026-03-01", crl(52), fetus="A"), exam("2026-03-01", crl(60), fetus="B")])
    assert {one.due_date for one in twins.exams} == {"2026-09-10"} and twins.dated_by.endswith("fetus B")


def test_a_small_late_head_leaves_the_date_of_the_lmp():
    (one,) = History.of([exam("2026-08-01", hc(270), lmp="2025-11-29")]).exams
    assert one.due_date == "2026-09-05" and one.centiles["hc"].percent < 1


def test_the_next_pregnancy_is_dated_anew_and_a_doubtful_day_stands_alone():
    doubtful = replace(one := exam("2025-04-01", hc(120)), pregnancy=replace(one.pregnancy, date_doubt="Altered."))
    histories = list(histories_of([exam("2025-03-01", crl(60)), exam("2026-03-01", crl(60)), doubtful]))
    assert [history.due_date for history in histories] == [date(2025, 9, 10), date(2026, 9, 10), None]


def sizes_by_patient(*scans):
    exams = [one for history in group_into_histories(scans) for one in history.exams]
    return [(one.patient, [image.size_mm for image in one.images]) for one in exams]


def test_a_plain_folder_is_one_exam_only_if_it_can_be_one_fetus():
    def in_folders(*results):
        return sizes_by_patient(*(Scanned(result, Pregnancy(), folder=folder) for result, folder in results))

    assert in_folders((hc(170), "a"), (hc(174), "a"), (hc(172), "b")) == [
        ("Patient 1", [170, 174]),
        ("Patient 2", [172]),
    ]
    assert len(in_folders((hc(183), "a"), (hc(286), "a"))) == len(in_folders((crl(50), "a"), (hc(250), "a"))) == 2


@pytest.mark.parametrize(
    ("first", "second", "patients"),
    [
        (("id", "", "ann", "1990"), ("id", "", "ann", ""), 1),
        (("id", "", "ann", ""), ("id", "", "bea", ""), 2),
        (("id", "here", "", ""), ("id", "there", "", ""), 2),
        (("", "", "ann", "1990"), ("", "", "ann", "1990"), 1),
        (("", "", "ann", ""), ("", "", "ann", ""), 2),
        (None, None, 2),
    ],
)
def test_two_studies_are_one_patients_only_if_the_tags_say_so(first, second, patients):
    day = Pregnancy(scan_date="2026-03-01")
    scans = (Scanned(hc(170), day, ExamTags(key, study), folder="a") for key, study in ((first, "1"), (second, "2")))
    assert len(sizes_by_patient(*scans)) == patients


def test_an_unsorted_folder_of_two_patients(tmp_path):
    scans = [
        ("ann", "20260301", fetus()),
        ("bea", "20260423", head(5, 240)),
        ("ann", "20260423", head(4)),
        ("ann", "20260423", head(3)),
    ]
    for number, (name, day, phantom) in enumerate(scans):
        tags = {"PatientID": name, "PatientName": name, "StudyDate": day}
        save(tmp_path / f"{number}.dcm", dicom(phantom.pixels, phantom.pixel_size_mm, **tags))
    save(tmp_path / "broken.png", b"no picture")
    early, later, other, unread = fetalus.measure_exams(tmp_path)
    assert [one.patient for one in (early, later, other)] == ["Patient 1", "Patient 1", "Patient 2"]
    assert (early.crl_mm, later.hc_mm, other.hc_mm) == pytest.approx((62, 175, 240), rel=0.03) and len(
        later.images
    ) == 2
    assert early.due_date == later.due_date != other.due_date and later.centiles and not other.centiles
    assert unread.images[0].status == "error" and later.images[0]._repr_png_().startswith(b"\x89PNG")
    assert "ann" not in str(early.to_row().values())
    with pytest.raises(InputError, match="one patient"):
        fetalus.measure_exams(tmp_path, lmp="2025-12-01")


def test_twins_are_kept_apart_when_the_user_says_so():
    inputs = [
        Input.of(phantom.pixels, pixel_size_mm=phantom.pixel_size_mm, patient="17", fetus=name, scan_date="2026-03-01")
        for phantom, name in ((head(4), "A"), (head(5, 165), "B"))
    ]
    first, second = fetalus.measure_exams(inputs)
    assert (first.hc_mm, second.hc_mm) == pytest.approx((175, 165), rel=0.01)
    assert (first.patient, second.fetus, first.due_date) == ("17", "B", second.due_date)
