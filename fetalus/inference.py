"""Loads and runs the ONNX models. This is the only place that imports ONNX Runtime."""

import base64
import functools
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from fetalus import InputError
from fetalus.arrays import Array, Network, Record

# ONNX Runtime reports to Microsoft unless it is told not to, both before and after the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

MODEL_FORMAT = 2
CARD_KEY = "fetalus"
SHIPPED_MODELS = Path(__file__).parent / "models"
MAX_MODEL_BYTES = 2 * 10**9


class Model:
    """A network with its card: the task, the thresholds, the interval, and any small helper networks."""

    def __init__(self, path: Path, threads: int) -> None:
        """The network is loaded when it is first needed."""
        self._path, self._threads = path, threads
        self.version = version_of(path, path.read_bytes())

    @functools.cached_property
    def _loaded(self) -> tuple[onnxruntime.InferenceSession, Record, dict[str, onnxruntime.InferenceSession]]:
        try:
            session = open_session(self._path.read_bytes(), self._threads)
            card = json.loads(session.get_modelmeta().custom_metadata_map[CARD_KEY])
            parts = {name: open_session(base64.b64decode(text), 1) for name, text in card.get("parts", {}).items()}
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InputError(f"{self._path}: is not a model written by `fetalus train`.") from error
        check_format(card, self._path)
        return session, card, parts

    @property
    def card(self) -> Record:
        return self._loaded[1]

    def run(self, crop: Array) -> list[Array]:
        return _run(self._loaded[0], crop)

    def part(self, name: str) -> Network:
        return functools.partial(_run, self._loaded[2][name])


def _run(session: onnxruntime.InferenceSession, crop: Array) -> list[Array]:
    return [output[0] for output in session.run(None, {"image": crop.astype(np.float32)[None, None]})]


def open_session(onnx_bytes: bytes, threads: int) -> onnxruntime.InferenceSession:
    """`threads` 0 means up to four cores for each pass."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads or min(4, core_count()), 4
    return onnxruntime.InferenceSession(onnx_bytes, options, providers=["CPUExecutionProvider"])


def check_format(card: dict[str, Any], path: Path) -> None:
    if card["format"] > MODEL_FORMAT:
        raise InputError(f"{path}: was trained by a newer version of FetalUltrasound. Please update.")


def version_of(path: Path, contents: bytes) -> str:
    return f"{path.stem}-{hashlib.sha256(contents).hexdigest()[:8]}"


def load_model(path: Path, task: str, threads: int = 0, is_own: bool = True) -> Model:
    """Kept for the next call, until the file changes. A user's own is checked at once."""
    if not path.is_file():
        raise InputError(f"{path}: no such model file.")
    status = path.stat()
    if status.st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path}: is too large for a model. The limit is {MAX_MODEL_BYTES // 10**9} GB.")
    model = _cached_model(path, status.st_mtime_ns, threads)
    if is_own and model.card["task"] != task:
        raise InputError(f"{path}: is a model for `fetalus {model.card['task']}`, not for `fetalus {task}`.")
    return model


@functools.lru_cache(maxsize=8)
def _cached_model(path: Path, _modified_ns: int, threads: int) -> Model:
    return Model(path, threads)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
