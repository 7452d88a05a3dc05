"""Worker processes, wherever a batch is started from."""

import os
import subprocess
import sys
import tempfile
import time

import pytest
from makers import ROOT, head, save
from test_inputs import zipped

from fetalus.batch import pool
from fetalus.batch.request import do
from fetalus.batch.run import Batch, Options
from fetalus.measuring import Job

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses shell scripts and signals")

CONSOLE = """
import os, sys
class Console:
    def write(self, text): os.write(1, text.encode())
    def flush(self): pass
sys.stdin = sys.stdout = sys.stderr = Console()
sys.executable, __file__ = sys.argv[2], "no-such-script.py"
from fetalus.batch.run import Batch
from fetalus.measuring import Job
print(*(result.status for result in Batch([sys.argv[1]], Job("hc"))))
"""


@pytest.fixture
def scans(tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.png", head(4).pixels)
    return tmp_path / "in"


def program(path, commands):
    save(path, f"#!/bin/sh\n{commands}\n".encode()).chmod(0o755)
    return path


@pytest.mark.parametrize("executable", ["SlicerApp-real", "PythonSlicer"])
def test_a_console_without_a_script_or_real_streams_starts_workers(scans, tmp_path, executable):
    program(tmp_path / "bin/SlicerApp-real", f"touch {tmp_path}/opened-the-application")
    program(tmp_path / "bin/PythonSlicer", f'echo a launcher speaks; "{sys.executable}" "$@"')
    environment = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    command = [sys.executable, "-", scans, tmp_path / "bin" / executable]
    printed = subprocess.check_output(command, input=CONSOLE, text=True, env=environment, cwd=ROOT)
    assert printed == "unscaled unscaled\n" and not (tmp_path / "opened-the-application").exists()


@pytest.mark.parametrize("executable", ["broken-python", "missing-python", "application"])
def test_a_worker_that_cannot_start_blames_no_file(scans, tmp_path, monkeypatch, caplog, executable):
    program(tmp_path / "broken-python", "echo no such library; exit 1")
    monkeypatch.setattr(sys, "executable", str(tmp_path / executable))
    monkeypatch.setenv("PATH", "")
    assert [result.status for result in Batch([scans], Job("hc"))] == ["unscaled"] * 2
    assert caplog.text.count("measured in this process") == 1


def die_once(work):
    marker = work.path.parent / ".died"
    if not marker.exists():
        marker.touch()
        os._exit(9)
    return do(work)


def test_a_worker_that_is_ended_from_outside_costs_no_row(scans, monkeypatch):
    monkeypatch.setattr(pool, "do", die_once)
    assert [result.status for result in Batch([scans], Job("hc"))] == ["unscaled"] * 2


def die_while_unpacked(work):
    with work.input.on_disk():
        os._exit(9)


def test_a_crash_leaves_no_unpacked_scan(scans, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(pool, "do", die_while_unpacked)
    (scans / "b.png").unlink()
    (result,) = Batch([zipped(scans)], Job("hc"), Options(workers=1))
    assert "crashed" in result.reason and not list(scratch.iterdir())


def test_a_killed_batch_leaves_no_unpacked_scan(scans, tmp_path):
    for number in range(30):
        save(scans / f"{number}.png", head(4).pixels)
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "fetalus", "hc", zipped(scans), "--json", "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(scratch)}) as process:
        assert process.stdout.readline() and list(scratch.iterdir())
        process.kill()
    deadline = time.monotonic() + 30
    while list(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(scratch.iterdir())
