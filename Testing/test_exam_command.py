import csv
import json
import re
import shutil
import subprocess
import zipfile

import pydicom
import pytest
from makers import dicom, femur, fetus, head, save, trunk
from test_reports import items, named

import fetalus

ANN, BEA = ({"PatientID": f"ID-{name}", "PatientName": f"{name}^Secret"} for name in ("Ann", "Bea"))


def growth_scan(hc_mm, ac_mm, fl_mm):
    """The phantoms' pixels serve for any size."""
    pairs = ((head(4), hc_mm / 175), (trunk(2), ac_mm / 150), (trunk(3), ac_mm / 150), (femur(2), fl_mm / 33))
    return [(phantom.pixels, phantom.pixel_size_mm * zoom) for phantom, zoom in pairs]


@pytest.fixture
def clinic(tmp_path):
    visits = [
        (ANN, "20260716", growth_scan(294, 245, 59)),
        (BEA, "20260423", [*growth_scan(220, 195, 43), (trunk(5, level="heart").pixels, 0.2)]),
        (ANN, "20260301", [(fetus().pixels, fetus().pixel_size_mm)]),
        (ANN, "20260423", growth_scan(178, 156, 33)),
    ]
    for number, (patient, day, scans) in enumerate(visits):
        for index, scan in enumerate(scans):
            tags = {**patient, "StudyDate": day, "StudyInstanceUID": f"1.2.3.{number}"}
            save(tmp_path / f"in/IM{index}{number}", dicom(*scan, **tags))
    return tmp_path / "in"


def test_an_unsorted_folder_gives_one_report_for_each_pregnancy(clinic, tmp_path, records):
    out = tmp_path / "out"
    dating, middle, late, other = exams = records("exam", clinic, "--out", out)
    assert [exam["patient"] for exam in exams] == ["Patient 1"] * 3 + ["Patient 2"]
    assert dating["due_date"] == middle["due_date"] == late["due_date"] != other["due_date"]
    assert [late[f"{name}_mm"] for name in ("hc", "ac", "fl")] == pytest.approx([294, 245, 59], rel=0.02)
    assert [image["view"] for image in other["images"]] == ["head", "abdomen", "abdomen", "femur", "other"]
    assert not any(image["due_date"] for exam in exams for image in exam["images"])
    assert any("AC has fallen" in note for note in late["notes"]) and late["centiles"]["efw"] < 10
    assert sorted(path.name for path in out.glob("*.html")) == ["pregnancy-1.html", "pregnancy-2.html", "report.html"]
    page = (out / "pregnancy-1.html").read_text()
    assert re.findall(r"<h1>Patient 1, (.*)</h1>", page) == ["2026-07-16", "2026-04-23", "2026-03-01"]
    assert f"{late['efw_g']:.0f} g" in page and f"{other['efw_g']:.0f} g" not in page and page.count("<img") == 9
    assert re.findall(r'href="(.*?)"', (out / "report.html").read_text()) == ["pregnancy-1.html", "pregnancy-2.html"]
    with (out / "exams.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["scan_date"] for row in rows] == [exam["scan_date"] for exam in exams]
    assert float(rows[2]["efw_low_g"]) == pytest.approx(late["efw_interval_g"][0])
    assert not any(re.search(b"Secret|ID-Ann", path.read_bytes()) for path in out.iterdir())


def test_python_gives_the_same_exams(clinic, records):
    from_python = [json.loads(json.dumps(exam.to_record())) for exam in fetalus.measure_exams(clinic)]
    for ours, printed in zip(from_python, records("exam", clinic), strict=True):
        assert ours["centiles"] == pytest.approx(printed["centiles"], abs=0.01) and ours["notes"] == printed["notes"]


def test_a_second_run_with_fewer_patients_leaves_no_report_under_the_wrong_number(clinic, tmp_path, cli):
    out = tmp_path / "out"
    cli("exam", clinic, "--out", out, "--sr")
    status, text, _ = cli("exam", *clinic.glob("IM?1"), "--out", out)
    assert status == 0 and "EFW" in text and [path.name for path in out.glob("pregnancy-*")] == ["pregnancy-1.html"]
    assert len([*out.glob("earlier/*/pregnancy-*")]) == 6


def test_a_file_that_is_nobodys_is_named_and_makes_no_exam(clinic, tmp_path, cli):
    save(clinic / "broken.png", b"no picture")
    status, out, err = cli("exam", clinic, "--json", "--out", tmp_path / "out")
    assert (status, len(out.splitlines())) == (1, 4) and "broken.png" in err
    assert "broken.png" in (tmp_path / "out/report.html").read_text()


@pytest.fixture
def twins(tmp_path):
    lines = ["Filename;Patient;FETUS;Due Date"]
    for name, sizes in (("A", (250, 232, 50)), ("B", (240, 205, 48))):
        for index, scan in enumerate(growth_scan(*sizes)):
            save(tmp_path / f"in/{name}{index}.dcm", dicom(*scan, **ANN, StudyDate="20260611", StudyInstanceUID="1.2"))
            lines.append(f"{name}{index}.dcm;=<b>17;{name.lower() if index else name};2026-09-10")
    return tmp_path / "in", save(tmp_path / "table.csv", "\n".join(lines).encode())


def test_a_table_keeps_twins_apart(twins, tmp_path, records):
    first, second = records("exam", twins[0], "--table", twins[1], "--out", tmp_path / "out")
    assert [(one["patient"], one["fetus"], one["ga_days"]) for one in (first, second)] == [
        ("=<b>17", "A", 189),
        ("=<b>17", "B", 189),
    ]
    assert first["weight_discordance_percent"] == pytest.approx(100 * (1 - second["efw_g"] / first["efw_g"]))
    assert "<b>17" not in (tmp_path / "out/pregnancy-1.html").read_text()
    assert "'=<b>17" in (tmp_path / "out/exams.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("filename,lmp\nA0.dcm,01/02/2026", "ambiguous"),
        ("filename,fetus\nA0.dcm,A\na0.DCM,B", "two different"),
        ("file,fetus\nA0.dcm,A", "header"),
    ],
)
def test_a_bad_table_is_refused(twins, cli, text, cause):
    status, out, err = cli("exam", twins[0], "--table", save(twins[1], text.encode()))
    assert (status, out) == (2, "") and cause in err


def test_a_table_serves_the_other_commands_too(twins, records):
    assert records("ac", twins[0] / "A1.dcm", "--table", twins[1])[0]["known_age_days"] == 189


def test_the_structured_report_of_an_exam(twins, tmp_path, records):
    with zipfile.ZipFile(archive := tmp_path / "study.zip", "w") as zipped:
        for path in twins[0].iterdir():
            zipped.write(path, path.name)
    exams = records("exam", archive, "--table", twins[1], "--out", tmp_path / "out", "--sr")
    for exam, path in zip(exams, sorted((tmp_path / "out").glob("*.dcm")), strict=True):
        report = pydicom.dcmread(path)
        assert (report.PatientID, report.ContentTemplateSequence[0].TemplateIdentifier) == ("ID-Ann", "5000")
        wanted = (("125008", "11727-5", "efw_g"), ("125002", "11979-2", "ac_mm"), ("125003", "11963-6", "fl_mm"))
        for section, code, key in (*wanted, ("125001", "11947-9", "hc_ac_ratio")):
            (container,) = named(report, section)
            assert named(container, code)[0].MeasuredValueSequence[0].NumericValue == pytest.approx(exam[key], abs=0.01)
            assert named(container, "121030")[0].TextValue == exam["fetus"]
        assert len(named(report, "11979-2")) == 3 and sum(item.ValueType == "SCOORD" for item in items(report)) == 6
        if shutil.which("dciodvfy") and shutil.which("dsrdump"):
            for checker in ("dciodvfy", "dsrdump"):
                checked = subprocess.run([checker, path], capture_output=True, text=True)
                assert not checked.returncode and not re.search("^(Error|E:)", checked.stderr, re.MULTILINE), (
                    checked.stderr
                )
