"""Each file gets its own patient's dates, and no other's."""

from datetime import date
from pathlib import Path

import pytest
from makers import abdomen, dicom, head, save
from pydicom import Dataset
from test_inputs import TINY, zipped

from fetalus import InputError
from fetalus.batch.run import Batch
from fetalus.growth.dating import Pregnancy
from fetalus.measuring import Job, measure_file

HEAD = head(4)
LMP = date(2025, 10, 12)
NOBODY = {"PatientID": "", "PatientName": "Anonymous"}


def scan(path, **tags):
    return save(path, dicom(HEAD.pixels, HEAD.pixel_size_mm, **tags))


def methods(*codes):
    items = [Dataset() for _ in codes]
    for item, code in zip(items, codes, strict=True):
        item.CodeValue, item.CodingSchemeDesignator = code, "DCM"
    return {"DeidentificationMethodCodeSequence": items}


@pytest.mark.parametrize("pack", [Path, zipped])
@pytest.mark.parametrize("option", [("--lmp", LMP), ("--due-date", "2026-07-19"), ("--known-age", "20w")])
def test_one_date_for_two_patients_is_refused_before_anything_is_written(tmp_path, cli, option, pack):
    save(tmp_path / "in/a.dcm", dicom(TINY))
    save(tmp_path / "in/b.dcm", dicom(TINY, PatientID="SIM-2"))
    status, out, err = cli("hc", pack(tmp_path / "in"), *option, "--out", tmp_path / "out")
    assert (status, out) == (2, "") and "different patients" in err and "SIM-" not in err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("first", "second", "is_one_patient"),
    [
        ({}, {"StudyDate": "20260401"}, True),
        ({}, {"PatientName": "SIMULATED^PATIENT^^^", "PatientBirthDate": "19950101"}, True),
        ({}, {"PatientName": ""}, True),
        ({}, {"PatientName": "Another^One"}, False),
        ({"IssuerOfPatientID": "A"}, {"IssuerOfPatientID": "B"}, False),
        ({"PatientBirthDate": "19900101"}, {"PatientBirthDate": "19950101"}, False),
        (NOBODY, NOBODY, False),
        ({**NOBODY, "StudyInstanceUID": "1.2"}, {**NOBODY, "StudyInstanceUID": "1.2"}, True),
    ],
)
def test_who_counts_as_one_patient(tmp_path, first, second, is_one_patient):
    save(tmp_path / "a.dcm", dicom(TINY, **first))
    save(tmp_path / "b.dcm", dicom(TINY, **second))
    save(tmp_path / "c.png", TINY)
    job = Job("hc", pregnancy=Pregnancy(lmp=LMP))
    if is_one_patient:
        assert len(Batch([tmp_path], job).inputs) == 3
    else:
        with pytest.raises(InputError, match="different patients"):
            Batch([tmp_path], job)


def test_one_known_age_does_not_hold_for_two_days(tmp_path):
    for day in ("20260301", "20260401"):
        save(tmp_path / f"{day}.dcm", dicom(TINY, StudyDate=day))
    with pytest.raises(InputError, match="different days"):
        Batch([tmp_path], Job("hc", pregnancy=Pregnancy(known_age_days=140)))


def test_each_file_is_compared_with_its_own_lmp_unless_the_user_gives_one(tmp_path, records, cli):
    own = scan(tmp_path / "a.dcm", LastMenstrualDate="20251012")
    scan(tmp_path / "b.dcm", PatientID="SIM-2", LastMenstrualDate="20251005")
    scan(tmp_path / "c.dcm", PatientID="SIM-3", LastMenstrualDate="19000101")
    found = [(r["lmp_age_days"], r["lmp_source"]) for r in records("hc", tmp_path)]
    assert found == [(140, "DICOM LastMenstrualDate"), (147, "DICOM LastMenstrualDate"), (None, None)]
    assert "LastMenstrualDate" in cli("hc", own)[1]
    (given,) = records("hc", own, "--lmp", "2025-10-10")
    assert (given["lmp_age_days"], given["lmp_source"]) == (142, "user") and "2025-10-12" in given["notes"][-1]


def test_the_scan_date_is_in_every_row(tmp_path, records):
    save(tmp_path / "a.dcm", dicom(abdomen(2), 0.2))
    save(tmp_path / "b.dcm", dicom(HEAD.pixels))
    save(tmp_path / "c.dcm", dicom(TINY, Rows=60_000))
    found = records("hc", tmp_path, status=1)
    assert [r["status"] for r in found] == ["refused", "unscaled", "error"]
    assert {r["scan_date"] for r in found} == {"2026-03-01"}
    assert records("hc", tmp_path / "a.dcm", "--scan-date", "2026-02-20")[0]["scan_date"] == "2026-02-20"


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"StudyDate": "99991231"}, "future"),
        ({"AcquisitionDateTime": "21000101120000"}, "future"),
        ({"LongitudinalTemporalInformationModified": "MODIFIED"}, "altered"),
        ({"LongitudinalTemporalInformationModified": "REMOVED"}, "altered"),
        ({"DeidentificationMethod": ["Basic", "Dates shifted"]}, "altered"),
        (methods("113100", "113107"), "altered"),
        (methods("113100"), "altered"),
        (methods("113100", "113106"), None),
        ({"PatientIdentityRemoved": "YES", "LongitudinalTemporalInformationModified": "UNMODIFIED"}, None),
    ],
)
def test_a_doubtful_date_costs_the_due_date_and_not_the_measurement(tmp_path, tags, cause):
    path = scan(tmp_path / "a.dcm", LastMenstrualDate="20251012", **tags)
    result = measure_file(path, Job("hc")).result
    assert result.hc_mm == pytest.approx(HEAD.hc_mm, rel=0.02) and result.ga_days and result.scan_date
    if cause:
        assert (result.due_date, result.lmp_due_date, result.centile) == (None, None, None) and cause in result.reason
    else:
        assert result.due_date and result.lmp_age_days == 140


def test_the_users_date_mends_an_altered_one_but_the_files_lmp_stays_out(tmp_path):
    path = scan(tmp_path / "a.dcm", LastMenstrualDate="20251012", LongitudinalTemporalInformationModified="MODIFIED")
    result = measure_file(path, Job("hc", pregnancy=Pregnancy(scan_date=date(2026, 2, 1)))).result
    assert result.due_date and result.lmp is None
