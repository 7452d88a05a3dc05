"""What Slicer's users get: the CMake lists, the wheel, the index entry and the self-tests."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from xml.etree import ElementTree

import pytest
from makers import ROOT

MODULES = ("FetalBiometry", "FetalCRLQuality")


def files_in(folder):
    paths = (path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(ROOT / folder).as_posix() for path in paths} - {"CMakeLists.txt"}


@pytest.mark.parametrize("folder", ["fetalus", *MODULES])
def test_cmake_lists_every_file(folder):
    text = re.sub(r"#.*", "", (ROOT / folder / "CMakeLists.txt").read_text())
    assert set(re.findall(r"\S+\.\w+", text)) == files_in(folder)
    assert f"add_subdirectory({folder})" in (ROOT / "CMakeLists.txt").read_text()


def test_the_wheel_holds_the_whole_package_and_runs_on_its_own(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.removeprefix("fetalus/") for name in wheel.namelist() if name.startswith("fetalus/")} == files_in(
            "fetalus"
        )
        wheel.extractall(tmp_path / "site")
    demo = subprocess.run(
        [sys.executable, "-m", "fetalus", "demo"], cwd=tmp_path / "site", capture_output=True, text=True
    )
    assert demo.returncode == 0 and "EFW" in demo.stdout


def test_the_weights_fit_the_limit():
    assert sum(path.stat().st_size for path in (ROOT / "fetalus/models").iterdir()) < 25e6


def test_slicer_installs_what_the_package_declares():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lines = (ROOT / "fetalus/panel/Resources/requirements.txt").read_text().splitlines()
    assert {line for line in lines if not line.startswith("#")} < set(declared)


def test_the_index_entry():
    entry = json.loads((ROOT / "Resources/FetalUltrasound.json").read_text())
    optional = {"scm_revision", "scm_type", "build_dependencies", "build_subdirectory", "enabled", "tier"}
    assert set(entry) - optional == {"$schema", "category", "scm_url"} and "/Slicer" in entry["scm_url"]
    addresses = re.findall(r"SlicerFetalUltrasound/(\S+\.png)", (ROOT / "CMakeLists.txt").read_text())
    assert len(addresses) == 3 and all((ROOT / address).is_file() for address in addresses)


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("Fetal*/Resources/UI/*.ui"), *ROOT.glob("fetalus/panel/Resources/*.ui")],
    ids=lambda path: path.name,
)
def test_every_control_has_a_tooltip(path):
    controls = [
        w for w in ElementTree.parse(path).iter("widget") if re.search(r"PushButton|Box$|Edit$", w.get("class"))
    ]
    assert controls and [w.get("name") for w in controls if w.find("property[@name='toolTip']") is None] == []


@pytest.mark.skipif(
    "SLICER" not in os.environ, reason="the self-tests need desktop Slicer; set SLICER to its executable"
)
@pytest.mark.parametrize("module", MODULES)
def test_self_test_in_desktop_slicer(module):
    code = f"import slicer.testing; slicer.testing.runUnitTest([{str(ROOT / module)!r}], {module!r})"
    command = [
        os.environ["SLICER"],
        "--no-splash",
        "--testing",
        "--additional-module-paths",
        *(ROOT / m for m in MODULES),
    ]
    finished = subprocess.run(
        [*command, "--python-code", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
    )
    assert finished.returncode == 0 and finished.stdout.count(f"{module}Test.test_") == 2, finished.stdout
