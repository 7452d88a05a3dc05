"""Watches system calls, so that a library's own code is seen as well as Python's. Nothing is blocked."""

import os
import re
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from makers import dicom, fetus, head, save, save_video

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

NATIVE_CLIENT = """
import ctypes, socket, struct, sys
libc = ctypes.CDLL(None)
address = struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", int(sys.argv[1]), 127, 0, 0, 1)
sys.exit(libc.connect(libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0), address, len(address)))
"""


def network_calls(tmp_path, *arguments):
    """Of a Python process and all that it starts. The product has to turn telemetry off by itself."""
    trace = tmp_path / "trace.txt"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=%network", "--output", trace]
    subprocess.run([*strace, sys.executable, *arguments], check=True, capture_output=True, env=environment)
    return [line for line in trace.read_text().splitlines() if re.search(r"AF_(INET|PACKET)", line)]


def test_the_watch_sees_a_native_connection_of_a_child_process(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]], check=True)"
        calls = network_calls(tmp_path, "-c", parent, NATIVE_CLIENT, str(port))
    assert any("connect(" in call and f"htons({port})" in call for call in calls)


@pytest.mark.parametrize(("task", "make"), [("hc", lambda: head(4)), ("crl", fetus)])
def test_a_batch_opens_no_network_socket(tmp_path, task, make):
    phantom = make()
    save(tmp_path / "in/a.dcm", dicom(phantom.pixels, phantom.pixel_size_mm))
    save(tmp_path / "in/b.png", phantom.pixels)
    save_video(tmp_path / "in/c.mp4", np.stack([phantom.pixels] * 2))
    assert network_calls(tmp_path, "-m", "fetalus", task, tmp_path / "in", "--out", tmp_path / "out", "--sr") == []
    assert (tmp_path / f"out/a.{task}.sr.dcm").exists()
