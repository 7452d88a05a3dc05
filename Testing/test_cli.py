import subprocess
import sys

import pytest
from makers import ROOT, dicom, head, save

from fetalus import NOTICE

KEYS = {
    *("file", "frame", "status", "reason", "pixel_size_mm", "scale_source", "ellipse_px", "plane", "hc_mm", "bpd_mm"),
    *("hc_interval_mm", "ofd_mm", "crown_px", "rump_px", "crl_mm", "criteria", "score", "acceptable", "ga_days"),
    *("ga_interval_days", "chart"),
}


@pytest.fixture
def scan(tmp_path):
    return save(tmp_path / "scan.dcm", dicom(head(4).pixels, head(4).pixel_size_mm))


def test_the_demo_reports_a_simulated_pregnancy(tmp_path, cli):
    status, out, _ = cli("demo", "--out", tmp_path)
    assert status == 0 and all(text in out for text in ("by the CRL", "EFW", "The AC is under the 10th", "simulated"))
    assert "Not used" not in out and (tmp_path / "pregnancy-1.html").read_text().count("<img") == 7


def test_json_has_every_key_whatever_the_status(scan, records):
    found = [*records("hc", scan, scan.with_name("none"), status=1), *records("crl", scan)]
    assert [record["status"] for record in found] == ["measured", "error", "refused"]
    assert all(set(KEYS) <= set(record) for record in found)
    assert list(found[0]["ellipse_px"]) == ["cx", "cy", "a", "b", "angle_deg"]


def test_the_readable_output(scan, cli):
    for arguments in ([scan], [scan, save(scan.with_name("b.png"), head(4).pixels)]):
        out = cli("hc", *arguments)[1]
        assert all(text in out for text in ("20w", "INTERGROWTH-21st", "not reviewed", NOTICE))
    assert "DICOM ultrasound region" in cli("info", scan)[1] and "12w3d" in cli("age", "--crl", 60)[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pixel-size", "0"], "positive"),
        (["--pixel-size", "nan"], "positive"),
        (["--pixel-size", "0.1", "--pixel-sizes", "a.csv"], "not allowed"),
        (["--pixel-sizes", "none.csv"], "cannot be read"),
        (["--lmp", "01/02/2026"], "ambiguous"),
        (["--sr"], "needs --out"),
        (["--frame", "-1"], "negative"),
        (["--plane", 0, 0, 0, 0, 0, 0], "nonzero"),
        (["--model", "none.onnx"], "no such model"),
        (["--model", ROOT / "README.md"], "not a model"),
        (["--model", ROOT / "fetalus/models/crl-unet.onnx"], "not for `fetalus hc`"),
        (["--method", "classic-a", "--model", ROOT / "README.md"], "no forests"),
    ],
)
def test_a_wrong_call_exits_with_2(scan, cli, options, cause):
    status, out, err = cli("hc", scan, "--json", *options)
    assert (status, out) == (2, "") and cause in err


def loaded_by(*arguments):
    script = """
import os, sys
def forbid(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(forbid)
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from fetalus.cli.main import main
try:
    main(sys.argv[1:])
finally:
    print(*sys.modules, "telemetry-off" * ("ORT_DISABLE_TELEMETRY" in os.environ))
"""
    return set(
        subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_measuring_needs_no_training_library_and_no_network(tmp_path):
    loaded = loaded_by("hc", save(tmp_path / "a.png", head(4).pixels))
    assert {"onnxruntime", "telemetry-off"} <= loaded and not loaded & {
        "torch",
        "monai",
        "sklearn",
        "itk",
        "scipy",
        "pydicom",
    }


def test_help_loads_nothing_heavy():
    assert "numpy" not in loaded_by("--help")
