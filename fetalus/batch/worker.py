"""A worker process, and the way to talk to it.

`multiprocessing` cannot start one from Slicer's console or a piped script: it runs the caller's `__main__` again.
This starts a plain interpreter, and passes pickles through its standard streams.
"""

import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn, cast

import cv2

import fetalus
from fetalus.batch.request import Request, Response, failed_with

_START = (
    "import pickle, sys; sys.path[:], scratch = pickle.load(sys.stdin.buffer); "
    "from fetalus.batch.worker import serve; serve(scratch)"
)
_READY = b"fetalus worker ready\n"
_SECONDS_TO_END = 2


class DidNotStart(Exception):
    """No file is at fault."""


class Crashed(Exception):
    pass


def python_executable() -> str | None:
    """In an application that embeds Python, `sys.executable` may be the application."""
    is_python = "python" in Path(sys.executable or "").name.lower()
    return sys.executable if is_python else shutil.which("PythonSlicer")


class Worker:
    def __init__(self) -> None:
        if not (python := python_executable()):
            raise DidNotStart("no Python interpreter was found")
        try:
            # All of its temporary files go here, so that a crash leaves no unpacked scan behind.
            self._scratch = tempfile.TemporaryDirectory(prefix="fetalus-", ignore_cleanup_errors=True)
            self._process = subprocess.Popen(
                [python, "-P", "-c", _START],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                # Apart from the terminal: Ctrl-C is the parent's to handle.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise DidNotStart(str(error)) from error
        self._requests, self._answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        with suppress(OSError):
            _send(([*sys.path, str(Path(fetalus.__file__).parents[1])], self._scratch.name), self._requests)
        last_words = b""
        for line in self._answers:
            if line.endswith(_READY):
                return
            last_words = line.strip() or last_words
        self.close()
        raise DidNotStart(last_words.decode(errors="replace")[:200] or f"exit status {self._process.returncode}")

    def run(self, function: Callable[[Request], Response], request: Request) -> Response:
        try:
            _send((function, request), self._requests)
            response: Response = pickle.load(self._answers)
        except Exception as error:  # Slicer's launcher prints into the stream when its child dies
            self.close()
            raise Crashed from error
        return response

    def close(self) -> None:
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        self._process.kill()
        self._process.wait()
        self._answers.close()
        self._scratch.cleanup()


def serve(scratch: str) -> NoReturn:
    """Runs in the worker, and ends with its parent."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Decoders print their complaints, which belong neither in the answers nor beside the one clear line.
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(silence, stream)
    cv2.setNumThreads(1)
    tempfile.tempdir = scratch
    waiting: queue.SimpleQueue[tuple[Callable[[Request], Response], Request]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            _leave(scratch)

    threading.Thread(target=listen, daemon=True).start()
    try:
        answers.write(_READY)
        answers.flush()
        while True:
            function, request = waiting.get()
            try:
                response = function(request)
            except Exception as error:
                response = failed_with(request, error)
            _send(response, answers)
    finally:
        _leave(scratch)


def _send(value: Any, stream: IO[bytes]) -> None:
    pickle.dump(value, stream)
    stream.flush()


def _leave(scratch: str) -> NoReturn:
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)
