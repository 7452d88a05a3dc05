"""Rows of results.csv, and of a submission to the HC18 challenge."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from fetalus import NOTICE
from fetalus.crl.criteria import CRITERIA
from fetalus.geometry import affine
from fetalus.result import RESULT_FORMAT, Result

SUBMISSION_HEADER = ("filename", "center_x_mm", "center_y_mm", "semi_axes_a_mm", "semi_axes_b_mm", "angle_rad")
_CRITERION_UNITS = dict(
    zip(CRITERIA, ("gap_share", "deg", "share", "share", "contrast", "contrast", "offset_share"), strict=True)
)
# Spreadsheets run what starts like a formula, and turn what looks like a number or a date into one.
_NOT_PLAIN_TEXT = re.compile(r"\s*[=+\-@]|[\t\r]|[\d\s.,/:eE+-]+$")


def result_cells(result: Result, automatic: Result | None = None, output_name: str = "") -> dict[str, object]:
    """Column to value. `automatic` is what the row said before a person reviewed it."""
    record, before = result.to_record(), automatic or result
    cells: dict[str, object] = {"file": _text(result.file)}

    def copy(*keys: str) -> None:
        cells.update({key: record[key] for key in keys})

    def spread(values: Sequence[float] | None, *names: str) -> None:
        cells.update(zip(names, values if values else (None for _ in names), strict=True))

    copy("task", "frame", "status")
    cells["reason"] = _text(result.reason)
    copy("hc_mm")
    spread(result.hc_interval_mm, "hc_low_mm", "hc_high_mm")
    copy("bpd_mm", "ofd_mm", "cephalic_index", "plane", "crl_mm")
    spread(result.crl_interval_mm, "crl_low_mm", "crl_high_mm")
    copy("score", "acceptable", "ga_days")
    spread(result.ga_interval_days, "ga_low_days", "ga_high_days")
    copy(
        "chart",
        "scan_date",
        "due_date",
        "established_due_date",
        "lmp_age_days",
        "lmp_difference_days",
        "acog_limit_days",
    )
    copy("known_age_days", "z_score")
    cells["centile_percent"] = result.centile_text if result.centile is None else result.centile
    copy("growth_chart", "corrected", "reviewed")
    cells |= {f"automatic_{key}": getattr(before, key) for key in ("status", "hc_mm", "crl_mm", "score")}
    for name, unit in _CRITERION_UNITS.items():
        verdict = (result.criteria or {}).get(name)
        cells |= {f"{name}_passed": verdict and verdict.passed, f"{name}_{unit}": verdict and verdict.value}
    spread(result.pixel_size_mm, "pixel_size_x_mm", "pixel_size_y_mm")
    copy("scale_source", "method")
    cells["model_version"] = _text(result.model_version)
    ellipse, plane, loop = result.ellipse_px, result.volume_plane, result.loop
    spread(list(vars(ellipse).values()) if ellipse else None, "center_x_px", "center_y_px", "a_px", "b_px", "angle_deg")
    spread(result.crown_px, "crown_x_px", "crown_y_px")
    spread(result.rump_px, "rump_x_px", "rump_y_px")
    cells |= {
        "frames": loop and loop.frames,
        "good_frames": loop and loop.good_frames,
        "frames_sd_mm": loop and loop.sd_mm,
    }
    spread(plane.origin_ras if plane else None, "origin_r_mm", "origin_a_mm", "origin_s_mm")
    spread(plane.normal_ras if plane else None, "normal_r", "normal_a", "normal_s")
    return cells | {
        "notes": _text(" ".join(result.notes)),
        "output_name": _text(output_name),
        "format": RESULT_FORMAT,
        "notice": NOTICE,
        # Later columns go last, so that the others keep their places.
        "lmp": result.lmp,
        "lmp_source": result.lmp_source,
        "lmp_due_date": result.lmp_due_date,
    }


def header_line() -> bytes:
    # Without the byte order mark, Excel takes UTF-8 for its local code page.
    return "\ufeff".encode() + csv_line(result_cells(Result(task="hc", status="error")))


def submission_line(result: Result) -> bytes:
    """Empty for a head that was not measured."""
    if not (result.hc_mm and result.ellipse_px and result.pixel_size_mm and result.file):
        return b""
    e = result.ellipse_px.transformed(affine.scaling(*result.pixel_size_mm))
    return csv_line([_text(PurePath(result.file).name), e.cx, e.cy, e.a, e.b, math.radians(e.angle_deg % 180)])


def lacking_lines(names_and_reasons: Iterable[tuple[str, str]]) -> list[bytes]:
    return [csv_line(map(_text, row)) for row in (("filename", "reason"), *names_and_reasons)]


def csv_line(values: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(float(f"{value:.7g}") if isinstance(value, float) else value for value in values)
    return line.getvalue().encode(errors="backslashreplace")


def _text(value: str | None) -> str | None:
    return f"'{value}" if value and _NOT_PLAIN_TEXT.match(value) else value
