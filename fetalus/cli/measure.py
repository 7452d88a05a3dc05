"""`fetalus hc` and `fetalus crl`."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable

from fetalus import NOTICE, InputError
from fetalus.batch.run import Batch, Options
from fetalus.cli.values import pregnancy_of, printable
from fetalus.geometry.plane import Plane
from fetalus.images.tables import parse_pixel_size, read_pixel_sizes
from fetalus.measuring import Job
from fetalus.reports import wording
from fetalus.result import Result


def run(arguments: Namespace) -> int:
    _check(arguments)
    plane = arguments.plane and Plane.from_normal(arguments.plane[:3], arguments.plane[3:])
    job = Job(
        arguments.command,
        arguments.method,
        arguments.model,
        pregnancy_of(arguments),
        arguments.frame,
        plane,
        arguments.mask,
    )
    options = Options(
        pixel_size_mm=None if arguments.pixel_size is None else parse_pixel_size(arguments.pixel_size),
        pixel_sizes=arguments.pixel_sizes and read_pixel_sizes(arguments.pixel_sizes),
        out=arguments.out,
        structured_report=arguments.sr,
        steps=arguments.steps,
        hc18_submission=arguments.hc18_submission,
        workers=arguments.workers,
    )
    batch = Batch(arguments.paths, job, options)
    show = _as_json if arguments.json else in_detail if len(batch.inputs) == 1 else _Table(batch).row
    results, write = _with_progress(batch)
    any_error = False
    for result in results:
        any_error |= result.status == "error"
        write(show(result))
        sys.stdout.flush()
    if not arguments.json:
        print(
            f"Wrote {printable(arguments.out / 'report.html')} and results.csv.\n{NOTICE}" if arguments.out else NOTICE
        )
    return int(any_error)


def _check(arguments: Namespace) -> None:
    for option in ("sr", "steps", "hc18_submission"):
        if getattr(arguments, option) and not arguments.out:
            raise InputError(f"--{option.replace('_', '-')} writes files, so it needs --out DIR.")
    if arguments.steps and arguments.method == "neural":
        raise InputError("--steps pictures the published pipeline. Add --method classic-c.")
    if min(arguments.workers, arguments.frame or 0) < 0 or not all(map(math.isfinite, arguments.plane or ())):
        raise InputError("--frame and --workers cannot be negative, and --plane takes six numbers.")
    if arguments.out and arguments.out.exists() and not arguments.out.is_dir():
        raise InputError(f"--out must be a folder, and {arguments.out} is a file.")


def _with_progress(batch: Batch) -> tuple[Iterable[Result], Callable[[str], None]]:
    if len(batch.inputs) == 1 or not sys.stderr.isatty():
        return batch, print
    from tqdm import tqdm

    return tqdm(batch, total=len(batch.inputs), unit="file", leave=False), tqdm.write


def _as_json(result: Result) -> str:
    return json.dumps(result.to_record())


def in_detail(result: Result) -> str:
    if result.status == "error":
        return printable(f"{result.file}: {result.reason}")
    lines = [f"{printable(result.file)}: {wording.headline(result)}"]
    lines += [f"  {label:24}{text}" for label, text in wording.detail_rows(result)]
    lines += [
        f"  {'pass' if passed else 'FAIL'}  {name:18}{advice}" for passed, name, _, advice in wording.checklist(result)
    ]
    return "\n".join(lines + [f"  {remark}" for remark in wording.remarks(result)])


class _Table:
    def __init__(self, batch: Batch) -> None:
        self._name_width = min(60, max(len(source.label) for source in batch.inputs))
        self._has_header = False

    def row(self, result: Result) -> str:
        second = f"{result.bpd_mm:.1f}" if result.bpd_mm else "" if result.acceptable is None else f"{result.score}/7"
        remarks = [f"{label}: {text}." for label, text in wording.origin_rows(result)]
        remarks += [f"Due {result.due_date}."] if result.due_date else []
        remarks += [f"Centile {result.centile_text}."] if result.centile_text else []
        remarks += [
            *filter(None, [result.reason]),
            *result.notes,
            *([wording.review_text(result)] if result.reviewed else []),
        ]
        size = f"{result.size_mm:.1f}" if result.size_mm else ""
        lines = [
            self._line(result.file, result.status, size, second, wording.age_text(result) or "", " ".join(remarks))
        ]
        if not self._has_header:
            self._has_header, is_hc = True, result.task == "hc"
            caution = "" if is_hc else f" {wording.EXPERIMENTAL}"
            header = self._line(
                "file",
                "status",
                f"{result.task.upper()} mm",
                "BPD mm" if is_hc else "score",
                "age (95% interval), chart",
                "",
            )
            lines = [f"Automatic results, not reviewed unless the row says so.{caution}", header, *lines]
        return "\n".join(lines)

    def _line(self, file: str | None, status: str, size: str, second: str, age: str, remarks: str) -> str:
        return printable(
            f"{file:{self._name_width}}  {status:8}  {size:>6}  {second:>6}  {age}{'  ' * bool(age)}{remarks}"
        ).rstrip()
