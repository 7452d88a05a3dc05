"""`fetalus hc`, and the command of every other measurement."""

import json
import math
import sys
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import Any

from fetalus import NOTICE, InputError
from fetalus.batch.run import Batch
from fetalus.cli.batches import options_of, with_progress
from fetalus.cli.values import pregnancy_of, printable
from fetalus.geometry.plane import Plane
from fetalus.measurements import measurement_of
from fetalus.measurements.protocol import Measurement
from fetalus.measuring import Job
from fetalus.reports import wording
from fetalus.result import Result


def run(arguments: Namespace) -> int:
    options = options_of(arguments)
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
        choice=arguments.choose,
    )
    then = partial(_write_submission, options.pixel_sizes) if arguments.hc18_submission else None
    batch = Batch(arguments.paths, job, replace(options, steps=arguments.steps, then=then))
    show = (
        _as_json
        if arguments.json
        else in_detail
        if len(batch.inputs) == 1
        else _Table(batch, measurement_of(arguments.command)).row
    )
    results, write = with_progress(batch, len(batch.inputs))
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


def _write_submission(*arguments: Any) -> None:
    from fetalus.cli.hc18 import write_submission  # it loads what writes reports

    write_submission(*arguments)


def _check(arguments: Namespace) -> None:
    if arguments.steps and arguments.method == "neural":
        raise InputError("--steps pictures the published pipeline. Add --method classic-c.")
    if (arguments.frame or 0) < 0 or not all(map(math.isfinite, arguments.plane or ())):
        raise InputError("--frame cannot be negative, and --plane takes six numbers.")


def _as_json(result: Result) -> str:
    return json.dumps(result.to_record())


def in_detail(result: Result) -> str:
    if result.status == "error":
        return printable(f"{result.file}: {result.reason}")
    lines = [f"{printable(result.file)}: {wording.headline(result)}"]
    lines += [f"  {label:24}{text}" for label, text in wording.detail_rows(result)]
    lines += [
        f"  {'pass' if passed else 'FAIL'}  {name:22}{advice}" for passed, name, _, advice in wording.checklist(result)
    ]
    return "\n".join(lines + [f"  {remark}" for remark in wording.remarks(result)])


class _Table:
    def __init__(self, batch: Batch, measurement: Measurement) -> None:
        self._measurement = measurement
        # Beside the size: its score where it has one, and otherwise its second quantity.
        self._second = None if measurement.pass_mark else next(iter(measurement.quantities[1:]), None)
        self._name_width = min(60, max(len(source.label) for source in batch.inputs))
        self._has_header = False

    def row(self, result: Result) -> str:
        second = "" if result.score is None else f"{result.score}/{len(self._measurement.criteria)}"
        if self._second and result.quantities:
            second = f"{result.quantities[self._second.key]:.1f}"
        remarks = [f"{label}: {text}." for label, text in wording.origin_rows(result)]
        remarks += [f"Due {result.dating.due_date}."] if result.dating.due_date else []
        remarks += [f"Centile {result.dating.centile_text}."] if result.dating.centile_text else []
        remarks += [
            *filter(None, [result.reason]),
            *result.notes,
            *([wording.review_text(result)] if result.reviewed else []),
        ]
        size = f"{result.size_mm:.1f}" if result.size_mm else ""
        lines = [
            self._line(
                result.file, result.status, size, second, wording.age_text(result.dating) or "", " ".join(remarks)
            )
        ]
        if not self._has_header:
            self._has_header, measurement = True, self._measurement
            title = (
                f"{self._second.title} {self._second.unit}" if self._second else "score" * bool(measurement.pass_mark)
            )
            header = self._line(
                "file", "status", f"{measurement.main.title} mm", title, "age (95% interval), chart", ""
            )
            notice = f"Automatic results, not reviewed unless the row says so. {measurement.caution or ''}"
            lines = [notice.strip(), header, *lines]
        return "\n".join(lines)

    def _line(self, file: str | None, status: str, size: str, second: str, age: str, remarks: str) -> str:
        return printable(
            f"{file:{self._name_width}}  {status:8}  {size:>6}  {second:>6}  {age}{'  ' * bool(age)}{remarks}"
        ).rstrip()
