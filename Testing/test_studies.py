import csv
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import abdomen, dicom, head, save

from fetalus import InputError
from fetalus.batch.table import read_table
from fetalus.reports.agreement import Agreement, icc
from fetalus.reports.pass_rates import Rate


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_bland_and_altmans_peak_flow_meters():
    wright = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
    mini = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]
    found = Agreement.of(np.column_stack([wright, mini]))
    assert (found.n, found.bias_mm, (found.upper_mm - found.lower_mm) / 3.92) == pytest.approx(
        (17, -2.1, 38.8), abs=0.05
    )


def test_shrout_and_fleisss_judges():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc(np.array(ratings)) == pytest.approx(0.29, abs=0.005) and icc(np.ones((3, 2))) is None


@given(st.integers(1, 500), st.floats(0, 1))
def test_a_rates_interval_is_scipys_wilson(count, share):
    from scipy.stats import binomtest

    passed = round(share * count)
    assert Rate("", passed, count).interval == pytest.approx(
        binomtest(passed, count).proportion_ci(method="wilson"), abs=1e-6
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ";\t")
def test_a_table_as_excel_saves_it(tmp_path, encoding, separator):
    lines = [
        "Étude 2026",
        "",
        "File name|LMP|Manual HC (mm)|Opérateur",
        "é.png|01/02/2026|175,5|Zoë",
        "b.png|13/02/2026 00:00|NA|",
    ]
    table = read_table(save(tmp_path / "t.csv", "\r\n".join(lines).replace("|", separator).encode(encoding)))
    row = table.of(tmp_path / "É.png")
    assert (row.given.dates.lmp, row.manual_mm, row.cells["Opérateur"]) == (date(2026, 2, 1), {"hc_mm": 175.5}, "Zoë")
    assert table.of(tmp_path / "b.png").manual_mm == {}


@given(st.text(st.characters(categories=["L", "N", "So"]), min_size=1, max_size=12))
def test_any_label_survives_in_utf_8(tmp_path_factory, label):
    path = save(tmp_path_factory.mktemp("t") / "t.csv", f"filename,patient\na.png,{label}\n".encode())
    assert read_table(path).of(path.with_name("a.png")).given.patient == label


def test_dates_in_both_orders_settle_nothing(tmp_path):
    with pytest.raises(InputError, match="ambiguous"):
        read_table(save(tmp_path / "t.csv", b"filename,lmp\na,01/02/2026\nb,13/02/2026\nc,02/13/2026"))


def test_what_is_no_workbook(tmp_path):
    with pytest.raises(InputError, match="as a workbook"):
        read_table(save(tmp_path / "t.xlsx", b"filename\na.png"))


def test_a_study_from_a_workbook(tmp_path, cli, caplog):
    book, sizes_mm = openpyxl.Workbook(), (150, 175, 200, 240)
    sheet = book.create_sheet("Data")
    for row in (
        ["My study"],
        ["Filename", "Pixel size (mm)", "Known age", "Scan date", "Manual HC(mm)", "Site", "status", "pateint"],
    ):
        sheet.append(row)
    for number, size_mm in enumerate(sizes_mm):
        save(tmp_path / f"in/s/{number}.png", head(4).pixels)
        pixel_mm, day = head(4).pixel_size_mm * size_mm / 175, datetime(2026, 3, 1)
        sheet.append([f"S/{number}.PNG", pixel_mm, "20+3", day, size_mm - 2 - number % 2, "ab"[number % 2], "=x", 1])
    sheet.append(["lost.png"])
    book.save(table := tmp_path / "t.xlsx")
    out = tmp_path / "out"
    assert cli("hc", tmp_path / "in", "--table", table, "--group-by", "site", "--out", out)[0] == 0
    assert "'lost.png'" in caplog.text and "Did you mean 'patient'" in caplog.text
    rows = rows_of(out / "results.csv")
    assert [row["filename"] for row in rows] == [f"S/{number}.PNG" for number in range(4)]
    assert all(row["z_score"] and row["status"] == "measured" and "table_status" in row for row in rows)
    differences = [float(row["hc_mm"]) - float(row["manual hc(mm)"]) for row in rows]
    overall, first, _ = agreements = rows_of(out / "agreement.csv")
    assert [(one["measure"], one["group"], one["n"]) for one in agreements] == [
        ("hc", "all", "4"),
        ("hc", "a", "2"),
        ("hc", "b", "2"),
    ]
    assert [float(one["bias_mm"]) for one in (overall, first)] == pytest.approx(
        [np.mean(differences), np.mean(differences[::2])], abs=1e-3
    )
    assert (out / "report.html").read_text().count("Bland-Altman") == 3


@pytest.fixture
def department(tmp_path):
    whole, size_mm = head(4).pixels, head(4).pixel_size_mm
    cut = whole * (np.arange(800) < head(4).ellipse_px.cx + 0.2 * head(4).ellipse_px.a)
    scans = [("Doe^Jo", 1, cut), ("DOE^JO", 2, whole), ("Doe^Jo", 2, abdomen(2)), ("Roe^Al", 2, whole)]
    for number, (operator, month, pixels) in enumerate(scans):
        tags = {"OperatorsName": operator, "StudyDate": f"20260{month}15", "PatientID": str(number)}
        save(tmp_path / f"in/{number}.dcm", dicom(pixels.astype(np.uint8), size_mm, **tags))
    return tmp_path / "in"


def test_an_audit_counts_a_cut_off_head_as_a_failure_and_other_views_apart(department, tmp_path, cli):
    out = tmp_path / "out"
    cli("hc", department, "--out", out)
    assert "67% (2 of 3)" in (out / "report.html").read_text() and not (out / "groups.csv").exists()
    assert not any(b"Doe Jo" in path.read_bytes() for path in out.iterdir())
    cli("hc", department, "--out", out, "--group-by", "operator")
    doe, roe = rows_of(out / "groups.csv")
    assert [doe[key] for key in ("group", "inputs", "audited", "refused", "other_views")] == [
        "Doe Jo",
        "3",
        "2",
        "1",
        "1",
    ]
    assert (doe["usable_rate"], doe["whole_skull_rate"], roe["usable_rate"]) == ("0.5", "0.5", "1.0")
    assert float(doe["usable_trend_per_month"]) == pytest.approx(1) and not roe["usable_trend_per_month"]
    cli("hc", department, "--out", out, "--group-by", "Month")
    assert [row["inputs"] for row in rows_of(out / "groups.csv")] == ["1", "3"] and len(
        rows_of(out / "results.csv")
    ) == 4
    cli("hc", department, "--out", out)
    assert not (out / "groups.csv").exists() and "Doe Jo" not in (out / "report.html").read_text()


def test_an_unknown_grouping_is_refused(department, tmp_path, cli):
    status, _, err = cli("exam", department, "--out", tmp_path / "out", "--group-by", "ward")
    assert status == 2 and "operator, machine, month" in err
