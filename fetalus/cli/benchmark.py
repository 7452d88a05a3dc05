"""`fetalus benchmark`."""

import json
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from fetalus import InputError
from fetalus.benchmark.cases import all_cases, peak_memory_mb
from fetalus.inference import core_count
from fetalus.measurements import REGISTRY

_MEMORY_TARGET_MB = 250


def run(arguments: Namespace) -> int:
    def is_wanted(name: str) -> bool:
        return any(word.lower() in name.lower() for word in arguments.only or [""])

    def show(record: dict[str, object], *cells: str) -> None:
        print(json.dumps(record) if arguments.json else f"| {' | '.join(cells)} |", flush=True)

    baseline_s = _baseline_seconds()
    if not arguments.json:
        print("| Case | Time | Ratio | Target |\n|---|---|---|---|")
    show(
        {"case": "baseline", "seconds": baseline_s},
        f"Baseline B, {core_count()} cores",
        f"{1000 * baseline_s:.0f} ms",
        "B",
        "",
    )
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in all_cases(Path(scratch)) if is_wanted(case.name)):
            try:
                seconds = case.seconds()
            except (ModuleNotFoundError, InputError) as error:  # slicer-core and ITK are optional
                show({"case": case.name, "skipped": str(error)}, case.name, f"skipped: {error}", "", "")
                continue
            ratio = seconds / baseline_s
            target = f"{_in_b(case.target_b)}, {'met' if ratio <= case.target_b else 'missed'}" if case.target_b else ""
            record: dict[str, object] = {"case": case.name, "seconds": seconds, "ratio": ratio, "target": case.target_b}
            show(record, case.name, f"{1000 * seconds:.{2 if seconds < 0.1 else 0}f} ms", _in_b(ratio), target)
        for task in REGISTRY:
            name = f"{task.upper()}, command, peak memory for one image"
            if is_wanted(name) and (peak_mb := peak_memory_mb(Path(scratch), task)):
                verdict = "met" if peak_mb <= _MEMORY_TARGET_MB else "missed"
                show(
                    {"case": name, "megabytes": peak_mb},
                    name,
                    f"{peak_mb:.0f} MB",
                    "",
                    f"{_MEMORY_TARGET_MB} MB, {verdict}",
                )
    return 0


def _baseline_seconds() -> float:
    """In a process of its own, so that PyTorch's threads do not linger beside ours."""
    timing = subprocess.run([sys.executable, "-m", "fetalus.benchmark.baseline"], capture_output=True, text=True)
    if timing.returncode:
        raise InputError('The baseline needs PyTorch and MONAI. In the checkout, run: pip install ".[train]"')
    return float(timing.stdout)


def _in_b(ratio: float) -> str:
    return f"B/{1 / ratio:.3g}" if ratio < 1 else f"{ratio:.3g} B"
