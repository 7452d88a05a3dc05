"""Which inputs a path stands for: discs, archives, series, and what lies among them."""

import csv
import io
import json
import os
import shutil
import sys
import tempfile
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from makers import abdomen, dicom, head, save
from pydicom import uid
from pydicom.fileset import FileSet
from test_batch import SIZE_MM, rows, run

from fetalus import InputError
from fetalus.batch import review
from fetalus.batch.discovery import find_inputs
from fetalus.batch.fingerprints import fingerprint
from fetalus.datasets.folders import patient_names
from fetalus.geometry.ellipse import Ellipse
from fetalus.images import archive
from fetalus.images.tables import read_pixel_sizes
from fetalus.measuring import Correction, Job, measure_file

HEAD = head(4)
TINY = np.zeros((8, 8), np.uint8)
ON_DISC = {"StudyTime": "101500", "StudyID": "1", "AccessionNumber": "A1"}


def scan():
    return dicom(HEAD.pixels, HEAD.pixel_size_mm, **ON_DISC)


def not_an_image(kind=uid.ComprehensiveSRStorage, modality="SR"):
    dataset = dicom(TINY, SOPClassUID=kind, Modality=modality)
    del dataset.PixelData, dataset.Rows, dataset.Columns
    return dataset


def save_slices(folder, pixels=TINY, heights=range(6)):
    tags = {
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": "1.2.3.4",
        "PixelSpacing": [round(SIZE_MM[0], 6)] * 2,
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
    }
    return [save(folder / f"{k}.dcm", dicom(pixels, ImagePositionPatient=[0, 0, k / 2], **tags)) for k in heights]


def zipped(folder):
    path = Path(shutil.make_archive(str(folder), "zip", folder))
    shutil.rmtree(folder)
    return path


def names(*paths):
    return [source.path.name for source in find_inputs(paths)]


@pytest.fixture
def disc(tmp_path):
    files = FileSet()
    files.add(scan())
    files.add(dicom(abdomen(2), 0.2, **ON_DISC))
    files.write(tmp_path / "disc")
    return tmp_path / "disc"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def test_an_index_stands_for_its_images_however_the_disc_is_mounted(disc, records):
    first, second = records("hc", disc / "DICOMDIR")
    assert first["hc_mm"] == pytest.approx(HEAD.hc_mm, rel=0.02) and second["status"] == "refused"
    assert len(names(disc, *disc.iterdir())) == 2
    for path in sorted(disc.rglob("*"), reverse=True):
        path.rename(path.with_name(path.name.lower() + (".;1" if path.name.startswith("IM") else "")))
    present, missing = (source.path for source in find_inputs([disc / "dicomdir"]))
    missing.unlink()
    assert [source.path.exists() for source in find_inputs([disc / "dicomdir"])] == [True, False] and present.exists()


def test_an_archive_is_measured_resumed_and_reviewed_and_leaves_nothing(disc, tmp_path, records, scratch):
    save(disc / "report.dcm", not_an_image())
    save(disc / "__MACOSX/._IM1", b"resource fork")
    save(disc / "viewer/viewer.exe", b"MZ")
    save(disc / "IHE_PDI/preview.jpg", TINY)
    study, out = zipped(disc), tmp_path / "out"
    first, _ = records("hc", study, "--out", out, "--sr", "--pixel-size", SIZE_MM[0])
    assert first["hc_mm"] == pytest.approx(HEAD.hc_mm, rel=0.02) and first["file"].startswith(f"{study}{os.sep}PT")
    assert pydicom.dcmread(next(out.glob("*.sr.dcm"))).PatientID == "SIM-4711"
    assert run(study, out, structured_report=True) == []

    path, correction = review.cases_to_review(out, "hc")[-1], Correction(ellipse_px=Ellipse(400, 270, 150, 150, 0))
    measured = measure_file(review.case_to_review(out, "hc", path).input, Job("hc"), None, correction)
    review.save_review(out, path, measured, Job("hc"), correction, None)
    assert "No DICOM SR" not in rows(out)[0]["notes"]
    with zipfile.ZipFile(study, "a") as file:
        file.write(save(tmp_path / "more.png", HEAD.pixels), "more.png")
    assert run(study, out, structured_report=True) == ["more.png"]
    assert [row["corrected"] for row in rows(out)] == ["True", "False", "False"] and not list(scratch.iterdir())


def test_a_header_finds_its_pixels_in_an_archive(tmp_path, records):
    image = sitk.GetImageFromArray(HEAD.pixels)
    image.SetSpacing(SIZE_MM)
    (tmp_path / "in/deep").mkdir(parents=True)
    sitk.WriteImage(image, tmp_path / "in/deep/a.mhd")
    (found,) = records("hc", zipped(tmp_path / "in"))
    assert found["hc_mm"] == pytest.approx(HEAD.hc_mm, rel=0.02)


def test_a_member_is_unpacked_inside_the_temporary_folder(tmp_path, scratch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for name in ("../up.png", "/root.png", "windows\\path.png"):
            file.writestr(name, b"x")
    inputs = find_inputs([tmp_path / "a.zip"])
    for source in inputs:
        with source.on_disk() as local:
            assert Path(local.files[0]).resolve().parent.is_relative_to(next(scratch.resolve().iterdir()))
    assert len(inputs) == 3 and not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("members", "limit", "cause"),
    [
        ([], None, "holds no image"),
        (["notes.txt"], None, "holds no image"),
        (["inner.zip"], None, "inside an archive"),
        (["a.png", "b.png"], "MAX_ARCHIVE_FILES", "too large"),
        (["a.png"], "MAX_FILE_BYTES", "too large"),
        (["a.png"], "MAX_UNPACKED_INPUT_BYTES", "too large"),
    ],
)
def test_an_archive_that_cannot_be_used_says_why(tmp_path, monkeypatch, members, limit, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for name in members:
            file.writestr(name, b"content")
    if limit:
        monkeypatch.setattr(archive, limit, 1)
    (source,) = find_inputs([tmp_path / "a.zip"])
    assert cause in measure_file(source, Job("hc")).result.reason


@given(st.floats(0, 0.999), st.integers(0, 255))
def test_a_damaged_archive_gets_rows_and_no_exception(tmp_path_factory, share, byte):
    folder, packed = tmp_path_factory.getbasetemp(), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file:
        stored = dicom(TINY, StudyInstanceUID="1.2", SeriesInstanceUID="1.3", SOPInstanceUID="1.4")
        file.writestr(zipfile.ZipInfo("IM1"), save(folder / "IM1", stored).read_bytes(), zipfile.ZIP_DEFLATED)
    data, at = packed.getvalue(), int(share * packed.tell())
    for damaged in (data[:at], data[:at] + bytes([byte]) + data[at + 1 :]):
        (source,) = find_inputs([save(folder / "damaged.zip", damaged)])
        assert fingerprint(source)
        try:
            with source.opened() as opened:
                assert opened.image().size == (8, 8)
        except InputError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("pack", [Path, zipped])
def test_a_series_of_slices_is_one_input_with_one_report(tmp_path, records, pack):
    save_slices(tmp_path / "in", HEAD.pixels)
    path, out = pack(tmp_path / "in"), tmp_path / "out"
    (found,) = records("hc", path, "--frame", 2, "--out", out, "--sr")
    assert found["hc_mm"] == pytest.approx(HEAD.hc_mm, rel=0.02) and found["scan_date"] == "2026-03-01"
    report = pydicom.dcmread(out / "0.hc.sr.dcm")
    (series,) = report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence
    assert len(series.ReferencedSOPSequence) == 6 and "SCOORD" not in str(report)
    assert run(path, out, Job("hc", frame=2), pixel_size_mm=None, structured_report=True) == []
    assert len(review.case_to_review(out, "hc", *review.cases_to_review(out, "hc")).input.files) == 6


def test_a_series_replaces_the_rows_of_its_slices_and_follows_each_of_them(tmp_path):
    paths, out, job = save_slices(tmp_path / "in"), tmp_path / "out", Job("hc", frame=0)
    for path in paths[:3]:
        run(path, out, job)
    assert len(rows(out)) == 3 and run(tmp_path / "in", out, job) == ["0.dcm"] and len(rows(out)) == 1
    save_slices(tmp_path / "in", TINY + 1, [4])
    assert run(tmp_path / "in", out, job) == ["0.dcm"]


def test_a_series_may_span_folders_but_a_copy_is_another_input(tmp_path):
    save_slices(tmp_path / "split/a")
    save_slices(tmp_path / "split/b", heights=range(6, 12))
    save_slices(tmp_path / "copies/a")
    save_slices(tmp_path / "copies/b")
    assert [len(source.files) for source in find_inputs([tmp_path / "split"])] == [12]
    assert [len(source.files) for source in find_inputs([tmp_path / "copies"])] == [6, 6]


def test_what_is_no_scan_is_passed_over_but_a_damaged_scan_is_not(tmp_path):
    whole = save(tmp_path / "scan.dcm", dicom(TINY)).read_bytes()
    save(tmp_path / "cut.dcm", whole[:500])
    save(tmp_path / "sr/report", not_an_image())
    save(tmp_path / "letter.dcm", not_an_image(uid.EncapsulatedPDFStorage, "OT"))
    save(tmp_path / "state.dcm", not_an_image(uid.GrayscaleSoftcopyPresentationStateStorage, "PR"))
    save(tmp_path / "private.dcm", not_an_image("1.2.3.4", "KO"))
    save(tmp_path / "mask.dcm", dicom(TINY, SOPClassUID=uid.SegmentationStorage))
    for name in ("x.png", "x_annotation.png", "010_2HC_Annotation.png", "y_Annotation.png"):
        save(tmp_path / name, TINY)
    expected = ["cut.dcm", "scan.dcm", "x.png", "y_Annotation.png"]
    assert names(tmp_path) == names(*sorted(tmp_path.iterdir())) == expected
    (alone,) = find_inputs([tmp_path / "letter.dcm"])
    assert "no image" in measure_file(alone, Job("hc")).result.reason


def test_only_the_batchs_own_part_of_earlier_is_passed_over(tmp_path):
    save(tmp_path / "earlier/mine.png", TINY)
    save(tmp_path / "earlier/2025/older.png", TINY)
    for size_mm in (0.1, 0.2):
        assert sorted(run(tmp_path, tmp_path, pixel_size_mm=(size_mm, size_mm))) == ["mine.png", "older.png"]
    assert len(list(tmp_path.glob("earlier/*/results.csv"))) > 0
    assert sorted(names(tmp_path)) == sorted(names(zipped(tmp_path))) == ["mine.png", "older.png"]


def test_the_submission_says_which_heads_it_lacks(tmp_path, cli, caplog):
    save(tmp_path / "in/000_HC.png", HEAD.pixels)
    save(tmp_path / "in/000_HC_Annotation.png", HEAD.pixels)
    save(tmp_path / "in/001_HC.png", abdomen(2))
    save(tmp_path / "in/002_HC.png", HEAD.pixels)
    lines = [f"00{number}_HC.png,{SIZE_MM[0]}" for number in (0, 1, 3)]
    table = save(tmp_path / "sizes.csv", "\n".join(["filename,pixel size(mm)", *lines]).encode())
    cli("hc", tmp_path / "in", "--pixel-sizes", table, "--out", tmp_path / "out", "--hc18-submission")
    has, lacks = (
        [row["filename"] for row in csv.DictReader((tmp_path / "out" / name).read_text().splitlines())]
        for name in ("submission.csv", "submission-missing.csv")
    )
    assert (has, lacks) == (["000_HC.png"], ["001_HC.png", "002_HC.png", "003_HC.png"])
    assert "lacks 3 of the heads: '001_HC.png'" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8_stops_nothing(tmp_path, cli, records):
    folder, out = tmp_path / os.fsdecode(b"M\xfcller"), tmp_path / os.fsdecode(b"r\xe9sultats")
    save(folder / os.fsdecode(b"caf\xe9.png"), HEAD.pixels)
    save(folder / os.fsdecode(b"caf\xe8.dcm"), scan())
    options = ["--pixel-size", SIZE_MM[0], "--out", out, "--sr", "--hc18-submission"]
    found = records("hc", folder, *options)
    assert [record["hc_mm"] for record in found] == pytest.approx([HEAD.hc_mm] * 2, rel=0.02)
    status, table, _ = cli("hc", folder, *options)
    texts = [table, json.dumps(found, ensure_ascii=False).encode().decode().replace("\\\\", "\\")]
    texts += [(out / name).read_text() for name in ("results.csv", "report.html", "submission.csv")]
    assert status == 0 and all("caf\\xe9.png" in text for text in texts) and len(rows(out)) == 2


@pytest.mark.parametrize(("in_table", "on_disk"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_table_names_match_across_case_and_unicode_forms(tmp_path, in_table, on_disk):
    name, file = (
        unicodedata.normalize(in_table, "ZOË\u00a0Й.PNG"),
        tmp_path / unicodedata.normalize(on_disk, "zoë й.png"),
    )
    text = f"filename,pixel size(mm),patient\n{name},0.1,P1\nsite/b.png,0.2,p1\n"
    table = save(tmp_path / "patients.csv", text.encode())
    assert read_pixel_sizes(table).of(file) == (0.1, 0.1)
    assert patient_names(tmp_path)(file) == patient_names(tmp_path)(tmp_path / "Site/B.png") == "P1"


def test_a_row_that_fits_two_files_is_refused(tmp_path, cli, records):
    for site in "ab":
        save(tmp_path / f"in/{site}/001.png", HEAD.pixels)
    table = save(tmp_path / "in/patients.csv", b"filename,pixel size(mm),patient\n001.png,0.15,A\n")
    status, out, err = cli("hc", tmp_path / "in", "--pixel-sizes", table)
    assert (status, out) == (2, "") and "001.png is ambiguous" in err
    with pytest.raises(InputError, match="ambiguous"):
        patient_names(tmp_path / "in")
    save(table, b"filename,pixel size(mm)\na/001.png,0.15\n")
    assert [r["status"] for r in records("hc", tmp_path / "in", "--pixel-sizes", table)] == ["measured", "unscaled"]


def test_info_describes_the_same_inputs(disc, tmp_path, records):
    save_slices(tmp_path / "series")
    found = records("info", disc / "DICOMDIR", zipped(tmp_path / "series"))
    assert [(record["kind"], record["scan_date"]) for record in found] == [
        (kind, "2026-03-01") for kind in ("still", "still", "volume")
    ]


@pytest.mark.parametrize("pack", [Path, zipped])
def test_a_kretz_volume_among_the_scans_gets_its_advice(tmp_path, records, pack):
    save(tmp_path / "in/baby.vol", b"KRETZFILE 1.0   " + bytes(200))
    (found,) = records("info", pack(tmp_path / "in"), status=1)
    assert "SlicerHeart" in found["reason"]
