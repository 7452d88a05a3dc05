import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import numpy as np
import pydicom
import pytest
from makers import dicom, fetus, head, region, save

from fetalus import NOTICE
from fetalus.growth.dating import Pregnancy
from fetalus.measuring import Job, measure_file
from fetalus.reports.case_files import Extras, case_files
from fetalus.reports.overlay import overlay_picture
from fetalus.reports.page import Case, Report

KNOWN = {"hc": Pregnancy(lmp=date(2025, 10, 12)), "crl": Pregnancy(lmp=date(2025, 12, 3), chart="hadlock")}


def reported(tmp_path, task, frames=1, **tags):
    phantom = head(4) if task == "hc" else fetus()
    pixels = np.stack([0 * phantom.pixels] * (frames - 1) + [phantom.pixels]).squeeze()
    source = dicom(pixels, phantom.pixel_size_mm, **tags)
    path = save(tmp_path / "in.dcm", source)
    result, files = case_files(
        measure_file(path, Job(task, pregnancy=KNOWN[task])), path, Extras(structured_report=True)
    )
    return source, result, {ending: save(tmp_path / f"out{ending}", data) for ending, data in files.items()}


def items(dataset):
    for item in dataset.get("ContentSequence", []):
        yield item
        yield from items(item)


def named(dataset, code):
    return [item for item in items(dataset) if item.ConceptNameCodeSequence[0].CodeValue == code]


@pytest.mark.parametrize(
    ("task", "section", "code", "scheme"),
    [("hc", "125002", "11984-2", "99FETALUS"), ("crl", "125009", "11957-8", "LN")],
)
def test_the_structured_report(tmp_path, task, section, code, scheme):
    source, result, files = reported(tmp_path, task, 2, SpecificCharacterSet="ISO_IR 100", PatientName="Müller^Zoë")
    report = pydicom.dcmread(files[f".{task}.sr.dcm"])
    assert (report.VerificationFlag, report.ContentTemplateSequence[0].TemplateIdentifier) == ("UNVERIFIED", "5000")
    assert (report.StudyInstanceUID, report.PatientName) == (source.StudyInstanceUID, "Müller^Zoë")
    (size,), (age,) = named(named(report, section)[0], code), named(report, "18185-9")
    assert [item.MeasuredValueSequence[0].NumericValue for item in (size, age)] == pytest.approx(
        [result.size_mm, result.ga_days], abs=0.01
    )
    assert named(age, "121420")[0].ConceptCodeSequence[0].CodingSchemeDesignator == scheme
    image = size.ContentSequence[0].ContentSequence[0].ReferencedSOPSequence[0]
    assert (image.ReferencedSOPInstanceUID, image.ReferencedFrameNumber) == (source.SOPInstanceUID, 2)
    assert NOTICE in [item.get("TextValue") for item in items(report)]


@pytest.mark.skipif(
    not (shutil.which("dsrdump") and shutil.which("dciodvfy")), reason="needs Debian's dcmtk and dicom3tools"
)
@pytest.mark.parametrize("task", ["hc", "crl"])
def test_independent_tools_accept_the_structured_report(tmp_path, task):
    path = reported(tmp_path, task)[2][f".{task}.sr.dcm"]
    for tool in ("dsrdump", "dciodvfy"):
        checked = subprocess.run([tool, path], capture_output=True, text=True)
        assert checked.returncode == 0 and not re.search(r"^(E:|Error)", checked.stderr, re.MULTILINE), checked.stderr


def test_a_source_without_identifiers_gets_a_note_in_place_of_a_report(tmp_path):
    _, result, files = reported(tmp_path, "hc", SeriesInstanceUID="")
    assert result.hc_mm and ".hc.sr.dcm" not in files and "SeriesInstanceUID" in result.notes[-1]


def test_pictures_leave_out_the_screen_around_the_region(tmp_path):
    screen = np.pad(head(4).pixels // 2, 80, constant_values=255)
    measured = measure_file(
        save(tmp_path / "a.dcm", dicom(screen, regions=[region((80, 80, 879, 619), 0.15)])), Job("hc")
    )
    picture = overlay_picture(measured)
    assert picture.shape[1] == 800 and not (picture[:540] == 255).all(axis=2).any()


def test_the_page_of_one_case_holds_everything(tmp_path):
    _, result, files = reported(tmp_path, "crl")
    page = Report([Case(result, files[".crl.png"])]).html().decode()
    for expected in (
        f"CRL {result.crl_mm:.1f} mm",
        "data:image/jpeg",
        "Growth chart",
        "Left caliper",
        "not reviewed",
        NOTICE,
    ):
        assert expected in page
    assert "http" not in page.replace("http-equiv", "")


def test_the_page_of_ten_thousand_cases_stays_small_and_puts_the_worst_first(tmp_path):
    _, result, files = reported(tmp_path, "crl")
    cases = (
        Case(replace(result, file=f"case-{n}", quality=0.1 if n == 7777 else 0.9), files[".crl.png"])
        for n in range(10_000)
    )
    page = Report(cases).html().decode()
    assert len(page) < 6e6 and re.search(r"case-\d+", page)[0] == "case-7777" and "100% (10000 of 10000)" in page


@pytest.mark.parametrize(("chart", "title"), [("who", "WHO"), ("hadlock", "Hadlock"), ("intergrowth", "INTERGROWTH")])
def test_the_chosen_growth_chart_is_plotted_without_a_known_age(tmp_path, chart, title):
    path = save(tmp_path / "a.dcm", dicom(head(4).pixels, head(4).pixel_size_mm))
    result = measure_file(path, Job("hc", pregnancy=Pregnancy(growth_chart=chart))).result
    assert f"HC on the {title}" in Report([Case(result, None)]).html().decode() and result.centile is None
