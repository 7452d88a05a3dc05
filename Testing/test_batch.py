import csv
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from makers import ROOT, abdomen, dicom, head, save

from fetalus import NOTICE, InputError
from fetalus.batch import pool, review
from fetalus.batch.fingerprints import fingerprint, of_file
from fetalus.batch.request import do
from fetalus.batch.run import Batch, Options
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.volume import Cut
from fetalus.measuring import Correction, Job, Scales, measure_file
from fetalus.reports.case_files import Extras

HEAD = head(4)
SIZE_MM = (HEAD.pixel_size_mm,) * 2


class Counting(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(2)
        self.names = []

    def submit(self, function, work):
        self.names.append(work.path.name)
        return super().submit(function, work)


def run(folder, out, job=None, **options):
    """The names of the files that had to be measured."""
    with Counting() as executor:
        list(Batch([folder], job or Job("hc"), Options(**{"out": out, "pixel_size_mm": SIZE_MM, **options}), executor))
    return executor.names


def rows(out):
    with (out / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".jsonl"}


@pytest.fixture
def scans(tmp_path):
    save(tmp_path / "in/a/scan.png", HEAD.pixels)
    save(tmp_path / "in/b/Scan.dcm", dicom(head(5, 240).pixels, head(5, 240).pixel_size_mm))
    save(tmp_path / "in/belly.png", abdomen(2))
    save(tmp_path / "in/broken.png", b"broken")
    return tmp_path / "in"


def test_a_mixed_folder_gets_one_row_an_input(scans, records):
    out = scans / "out"
    for _ in range(2):  # the second time, the output lies among the inputs
        printed = records("hc", scans, "--pixel-size", SIZE_MM[0], "--out", out, "--hc18-submission", "--sr", status=1)
        assert (
            [r["status"] for r in rows(out)]
            == [r["status"] for r in printed]
            == ["measured", "measured", "refused", "error"]
        )
    assert (
        float(rows(out)[1]["hc_mm"]) == pytest.approx(printed[1]["hc_mm"], abs=1e-3)
        and rows(out)[0]["notice"] == NOTICE
    )
    assert sorted(path.name for path in out.glob("*.png")) == ["Scan-2.hc.png", "belly.hc.png", "scan.hc.png"]
    assert not (out / "earlier").exists() and (out / "results.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    _, first, _ = csv.reader((out / "submission.csv").read_text().splitlines())
    assert [float(value) for value in first[1:5]] == pytest.approx(
        np.array(list(vars(HEAD.ellipse_px).values())[:4]) * SIZE_MM[0], abs=0.4
    )
    assert [
        path.name for path in out.iterdir() if b"SIM-4711" in path.read_bytes() or b"Simulated^" in path.read_bytes()
    ] == ["Scan-2.hc.sr.dcm"]


def test_the_output_folder_may_be_the_input_folder(scans):
    run(scans, scans)
    assert run(scans, scans) == ["broken.png"] and len(rows(scans)) == 4


def test_only_what_changed_is_measured_again_and_nothing_is_overwritten(scans, tmp_path):
    out = tmp_path / "out"
    assert len(run(scans, out)) == 4 and run(scans, out) == ["broken.png"]
    with (out / "results.csv").open("a") as file:
        file.write("a note of mine\n")
    before = contents(out)
    save(scans / "belly.png", HEAD.pixels)
    assert run(scans, out) == ["belly.png", "broken.png"]
    assert len(run(scans, out, pixel_size_mm=(0.2, 0.2))) == 4
    model = save(tmp_path / "mine.onnx", (ROOT / "fetalus/models/head.onnx").read_bytes())
    assert len(run(scans, out, Job("hc", model=model), pixel_size_mm=(0.2, 0.2))) == 4
    assert before <= contents(out) and [row["status"] for row in rows(out)] == ["measured"] * 3 + ["error"]


def test_a_correction_outlives_a_change_of_options_but_not_of_the_image(scans, tmp_path):
    out, path = tmp_path / "out", scans / "a/scan.png"
    run(scans, out)
    automatic_mm, correction = rows(out)[0]["hc_mm"], Correction(ellipse_px=Ellipse(400, 270, 150, 150, 0))
    assert [Path(p).name for p in review.cases_to_review(out, "hc")][0] == "belly.png"
    measured = measure_file(path, Job("hc"), Scales(None, SIZE_MM), correction)
    review.save_review(out, str(path), measured, Job("hc"), correction, None)
    assert (rows(out)[0]["corrected"], rows(out)[0]["automatic_hc_mm"], len(rows(out))) == ("True", automatic_mm, 4)
    run(scans, out, pixel_size_mm=(0.2, 0.2))
    assert float(rows(out)[0]["hc_mm"]) == pytest.approx(60 * np.pi, abs=1e-3) and rows(out)[0]["corrected"] == "True"
    save(path, head(3).pixels)
    run(scans, out)
    assert rows(out)[0]["corrected"] == "False" and "changed since it was reviewed" in rows(out)[0]["notes"]
    save(path, HEAD.pixels)
    run(scans, out)
    assert rows(out)[0]["corrected"] == "True"


def test_names_stay_text(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1.png", "<img src=x onerror=alert(1)>.png", "007", "two\nlines\x1b[2J.png"]
    for name in names:
        Path(name).write_bytes(save(tmp_path / "x/a.png", HEAD.pixels).read_bytes())
    _, printed, _ = cli("hc", *names, "--out", "out")
    assert [row["file"] for row in rows(tmp_path / "out")] == ["'=1+1.png", names[1], "'007", names[3]]
    assert "<img src=x" not in (tmp_path / "out/report.html").read_text() and "\x1b" not in printed


def crash_on_belly(work):
    return os.abort() if work.path.name == "belly.png" else do(work)


def test_a_crash_costs_one_row(scans, monkeypatch):
    monkeypatch.setattr(pool, "do", crash_on_belly)
    results = list(Batch([scans], Job("hc"), Options(pixel_size_mm=SIZE_MM)))
    assert [r.status for r in results] == ["measured", "measured", "error", "error"] and "crashed" in results[2].reason


def command(tmp_path):
    for number in range(40):
        save(tmp_path / f"in/{number:02}.png", HEAD.pixels[::4, ::4])
    return [sys.executable, "-m", "fetalus", "hc", tmp_path / "in", "--out", tmp_path / "out", "--json"]


def assert_goes_on(tmp_path):
    finished = rows(tmp_path / "out")
    assert 0 < len(finished) < 40 and all(row["notice"] == NOTICE for row in finished)
    assert len(run(tmp_path / "in", tmp_path / "out", pixel_size_mm=None)) in (40 - len(finished), 39 - len(finished))
    assert rows(tmp_path / "out")[: len(finished)] == finished and len(rows(tmp_path / "out")) == 40


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_goes_on(tmp_path, name):
    def interruptible():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command(tmp_path), stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=interruptible
    ) as process:
        for _ in range(5):
            json.loads(process.stdout.readline())
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    with (tmp_path / "out/results.jsonl").open("ab") as journal:
        journal.write(b'{"format": 1, "pa')
    assert_goes_on(tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_full_disk_leaves_whole_rows(tmp_path):
    import resource

    arguments = command(tmp_path)
    for path in (tmp_path / "in").iterdir():
        save(path, np.zeros((8, 8), np.uint8))
    stopped = subprocess.run(
        arguments,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2),
    )
    assert stopped.returncode == 1 and "Finished rows are kept" in stopped.stderr and "Traceback" not in stopped.stderr
    assert_goes_on(tmp_path)


def test_an_exported_case_is_not_replaced_by_a_later_batch(scans, tmp_path):
    out, path = tmp_path / "out", scans / "a/scan.png"
    automatic = measure_file(path, Job("hc"), Scales(SIZE_MM))
    corrected = measure_file(path, Job("hc"), Scales(SIZE_MM), Correction(ellipse_px=Ellipse(400, 270, 150, 150, 0)))
    review.export_case(out, corrected, automatic, path, Extras(), Cut(automatic.image, np.eye(4)))
    run(scans, out)
    assert [(row["corrected"], row["output_name"]) for row in rows(out)[:2]] == [("True", "scan"), ("False", "scan-2")]


def test_a_second_writer_is_turned_away_until_the_first_ends(scans, tmp_path):
    out = tmp_path / "out"
    first = iter(Batch([scans / "a"], Job("hc"), Options(out=out), pool.InThisProcess()))
    next(first)
    second = subprocess.run([sys.executable, "-m", "fetalus", "hc", scans / "b", "--out", out], capture_output=True)
    assert second.returncode == 2 and b"Another batch" in second.stderr
    (path,) = review.cases_to_review(out, "hc")
    with pytest.raises(InputError, match="Another batch"):
        review.save_review(out, path, measure_file(path, Job("hc")), Job("hc"), Correction(), None)
    first.close()
    assert run(scans / "b", out) == ["Scan.dcm"] and [row["output_name"] for row in rows(out)] == ["scan", "Scan-2"]


def test_two_inputs_that_were_given_one_name_each_get_their_own_files(scans, tmp_path):
    out = tmp_path / "out"
    run(scans, out)
    journal = out / "results.jsonl"
    journal.write_text(journal.read_text().replace('"name": "Scan-2"', '"name": "scan"'))
    assert run(scans / "a", out) == ["scan.png"] and run(scans, out) == ["Scan.dcm", "broken.png"]
    assert len({row["output_name"] for row in rows(out)} - {"scan"}) == 4


@pytest.mark.parametrize("edit", [bytes.rstrip, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n")])
def test_a_journal_that_an_editor_saved_loses_no_line(scans, tmp_path, edit):
    journal = tmp_path / "out/results.jsonl"
    run(scans / "a", journal.parent)
    journal.write_bytes(edit(journal.read_bytes()))
    assert run(scans / "b", journal.parent) == ["Scan.dcm"] and run(scans / "a", journal.parent) == []
    assert len(rows(journal.parent)) == 2


def test_a_journal_without_the_newer_keys_is_resumed(scans, tmp_path):
    journal = tmp_path / "out/results.jsonl"
    run(scans / "a", journal.parent)
    line, released = (
        json.loads(path.read_text().splitlines()[0]) for path in (journal, ROOT / "Testing/formats/1/results.jsonl")
    )
    job = line["settings"]["job"]
    job["pregnancy"] = {key: job["pregnancy"][key] for key in released["settings"]["job"]["pregnancy"]}
    line["result"] = {key: line["result"][key] for key in released["result"]}
    journal.write_text(json.dumps(line) + "\n")
    assert run(scans / "a", journal.parent) == []


@pytest.mark.parametrize(
    ("name", "field", "data"),
    [
        ("a.mhd", "ElementDataFile = my pixels.raw", "my pixels.raw"),
        ("a.mhd", "ElementDataFile = LIST 2D\r\none.raw\r\ntwo.raw", "two.raw"),
        ("a.mha", "ElementDataFile = s%02d.raw 1 5 2", "s05.raw"),
        ("a.nhdr", "data file: sub/a.raw.gz", "sub/a.raw.gz"),
        ("a.nhdr", "datafile: s%d.raw 3 0 -1 2", "s0.raw"),
    ],
)
def test_the_fingerprint_follows_the_pixels_behind_a_header(tmp_path, name, field, data):
    header = save(tmp_path / name, f"first line\n{field}\n".encode())
    save(tmp_path / data, b"one")
    before = fingerprint(header)
    save(tmp_path / data, b"two")
    assert fingerprint(header) != before


@pytest.mark.parametrize("has_new_pixels", [False, True])
def test_a_review_that_knew_only_the_header_holds_only_for_the_same_pixels(tmp_path, has_new_pixels):
    path, out, correction = tmp_path / "a.mhd", tmp_path / "out", Correction(ellipse_px=Ellipse(400, 270, 150, 150, 0))
    sitk.WriteImage(sitk.GetImageFromArray(HEAD.pixels), path)
    run(path, out)
    review.save_review(out, str(path), measure_file(path, Job("hc"), None, correction), Job("hc"), correction, None)
    journal = out / "results.jsonl"
    journal.write_text(journal.read_text().replace(fingerprint(path), of_file(path)))
    if has_new_pixels:
        sitk.WriteImage(sitk.GetImageFromArray(255 - HEAD.pixels), path)
    assert run(path, out) == ["a.mhd"] and rows(out)[0]["corrected"] == str(not has_new_pixels)
