"""A new measurement is a folder and a line in the registry. This one is the width of a bright bar."""

import csv
import json
import math
import re
import sys
import types

import cv2
import numpy as np
import pydicom
import pytest
from makers import ROOT, dicom, save

import fetalus
from fetalus.growth.age import AgeEquation, around
from fetalus.growth.charts import DicomCode
from fetalus.growth.references import References
from fetalus.growth.size import NormalCurves
from fetalus.measurements import REGISTRY, Registered, all_measurements
from fetalus.measurements.findings import Audit, Finding
from fetalus.measurements.parts import LONG_BONES, Criterion, Evidence, Quantity, Tolerance, Verdict
from fetalus.measurements.protocol import Finder, Measurement
from fetalus.measurements.shapes import LineKind
from fetalus.scene import loading
from fetalus.scene.workspace import Workspace

BAR = cv2.rectangle(np.zeros((300, 400), np.uint8), (100, 145), (300, 155), 255, cv2.FILLED)
CHARTS = References(
    "BAR",
    {"intergrowth": AgeEquation("Nobody 2000", (10, 90), lambda mm: 3.5 * mm, lambda _, days: around(days, 7))},
    {"intergrowth": NormalCurves((98, 280), lambda weeks: 2 * weeks, lambda _: 2)},
    dating_rank=9,
)


class Bar(Measurement):
    task = view = subject = "bar"
    good_view = "a level bar"
    shape = LineKind("BAR")
    quantities = (
        Quantity("bar", "BAR", lambda e: math.dist(*e), DicomCode("1", "99TOY", "Bar"), LONG_BONES, references=CHARTS),
    )
    possible_mm, repeat_share = (5, 100), 0.05
    criteria = (Criterion("level", "Level bar", "px", "{:.0f}"),)

    def finder(self, method, model, threads):
        def find(image):
            y, x = np.nonzero(image.pixels == 255)
            ends = (x.min().item(), y.mean().item()), (x.max().item(), y.mean().item())
            return Finding(method=method, shapes={"ends_px": ends})

        return Finder("bar-1", find)

    def audit(self, image, finding, correction):
        shapes = finding.shapes | correction.shapes
        rise = abs(shapes["ends_px"][0][1] - shapes["ends_px"][1][1])
        criteria = correction.over({"level": Verdict(rise < 5, rise, "Keep the bar level.")})
        return Audit(shapes=shapes, criteria=criteria, tolerance=Tolerance(1, 0), quality=1.0)

    def evidence(self, criterion, image, finding, audit):
        return Evidence((np.array(audit.shapes["ends_px"]),), "level")


@pytest.fixture(autouse=True)
def scan(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "toy", types.SimpleNamespace(MEASUREMENT=Bar()))
    monkeypatch.setitem(REGISTRY, "bar", Registered("toy", "measure a bar"))
    return save(tmp_path / "a.dcm", dicom(BAR, 0.2))


def test_it_has_a_command_with_json_csv_picture_report_and_sr(scan, records, tmp_path):
    out = tmp_path / "out"
    (record,) = records("bar", scan, "--lmp", "2025-10-12", "--out", out, "--sr")
    assert (record["bar_mm"], record["ga_days"], record["centile"]) == pytest.approx((40, 140, 50))
    assert record["ends_px"] == [[100, 150], [300, 150]] and record["bar_interval_mm"] == pytest.approx([39, 41])
    assert record["criteria"]["level"]["passed"] and record["hc_mm"] is None
    assert json.loads(json.dumps(fetalus.Result.from_record(record).to_record())) == record
    with (out / "results.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["bar_mm"], row["level_passed"], row["second_x_px"]) == ("40.0", "True", "300")
    picture = cv2.imread(str(out / "a.bar.png"))
    assert picture[229:234, 158:163].max() > 200 and picture[225:230, 300:340].max() == 0  # a caliper's upper arm
    assert all(text in (out / "report.html").read_text() for text in ("BAR 40.0 mm", "Level bar", "Growth chart"))
    assert json.loads((out / "a.bar.mrk.json").read_text())["markups"][0]["name"] == "BAR"
    section = pydicom.dcmread(out / "a.bar.sr.dcm").ContentSequence[-1]
    number = section.ContentSequence[0].ContentSequence[0]
    assert section.ConceptNameCodeSequence[0].CodeMeaning == "Fetal Long Bones"
    assert (number.ConceptNameCodeSequence[0].CodeMeaning, number.MeasuredValueSequence[0].NumericValue) == ("Bar", 40)


def test_it_has_a_table_in_the_terminal(scan, cli, monkeypatch):
    monkeypatch.setattr("fetalus.batch.worker.python_executable", lambda: None)  # a worker would not know the toy
    _, out, _ = cli("bar", scan, save(scan.with_name("b.dcm"), dicom(BAR, 0.25)))
    assert "BAR mm" in out and re.findall(r"measured +(\S+)", out) == ["40.0", "50.0"]


def test_it_is_recognized_and_joins_an_exam(scan):
    assert fetalus.measure(scan).task == "bar"
    (exam,) = fetalus.measure_exams([scan], due_date="2026-07-19")
    assert (exam.bar_mm, exam.to_record()["centiles"]["bar"]) == pytest.approx((40, 50))


def test_it_is_drawn_dragged_and_accepted_in_a_scene(scan, scene):
    workspace = Workspace(scene, "bar")
    workspace.select(loading.add_to_scene(scene, loading.decode(scan)))
    workspace.measure()
    line = workspace.editors.shape.line
    line.node.SetNthControlPointPosition(1, *(line.points[1] + (-10, 0, 0)))
    workspace.editors.show_evidence("level")
    workspace.accept()
    assert workspace.result.corrected and workspace.editors.evidence.markups[0].node.GetDisplayVisibility()
    assert [workspace.exam.table.GetCellText(0, column) for column in (1, 2)] == ["BAR", "50.0"]


def test_nothing_else_names_a_task():
    names = {name for m in all_measurements() if m.task != "bar" for name in (m.task, *(q.name for q in m.quantities))}
    named = re.compile(rf"""["'.]({"|".join(names)})(_\w+)?\b|measurements\.(head|crl)\b|(crown|rump)_px""")
    may_name = ("measurements", "cli", "benchmark", "datasets", "phantoms", "training", "evaluation")
    found = []
    for path in (ROOT / "fetalus").rglob("*"):
        if path.suffix in (".py", ".html") and path.relative_to(ROOT / "fetalus").parts[0] not in may_name:
            code = re.sub(r'(?s)""".*?"""', "", path.read_text())  # docstrings give examples
            found += [(path.name, match[0]) for match in named.finditer(code)]
    assert found == []
