"""A result as one flat row, for results.csv and for pandas."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

from fetalus import NOTICE
from fetalus.arrays import Record
from fetalus.measurements import REGISTRY, all_measurements
from fetalus.result import RESULT_FORMAT, Result

_DATES = ("chart", "scan_date", "due_date", "established_due_date", "lmp", "lmp_source", "lmp_due_date")
_AGES = ("lmp_age_days", "lmp_difference_days", "acog_limit_days", "known_age_days", "z_score")


@dataclass(frozen=True)
class Listed:
    """What the user's table and grouping say of an input."""

    cells: dict[str, str] = field(default_factory=dict)
    manual_mm: dict[str, float] = field(default_factory=dict)  # by the quantity's key
    group: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        """For results.csv. A name that is taken there gets `table_` before it."""
        taken = {*_result_columns(tuple(REGISTRY)), *["group"] * bool(self.group)}
        own = {f"table_{name}" if name.lower() in taken else name: text for name, text in self.cells.items()}
        return own | ({"group": self.group} if self.group else {})


@functools.cache
def _result_columns(_tasks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(result_row(Result(task=None, status="error")))


def result_row(result: Result, automatic: Result | None = None, output_name: str = "") -> Record:
    """Every measurement's columns, so that rows of any task fit one table. `automatic` is what a review replaced."""
    record, before, measurements = result.to_record(), automatic or result, all_measurements()
    row: Record = {}

    def copy(*keys: str) -> None:
        row.update({key: record[key] for key in keys})

    def spread(values: Sequence[float] | None, *names: str) -> None:
        row.update(zip(names, values, strict=True) if values else dict.fromkeys(names))

    copy("file", "task", "frame", "status", "reason", "view")
    for main, *others in (measurement.quantities for measurement in measurements):
        copy(main.key)
        spread(record[main.interval_key], f"{main.name}_low_mm", f"{main.name}_high_mm")
        copy(*(quantity.key for quantity in others))
    copy("plane", "score", "acceptable", "usable", "ga_days")
    spread(result.dating.ga_interval_days, "ga_low_days", "ga_high_days")
    copy(*_DATES, *_AGES)
    row["centile_percent"] = record["centile_text"] if record["centile"] is None else record["centile"]
    copy("growth_chart", "corrected", "reviewed")
    row["automatic_status"] = before.status
    row |= {f"automatic_{m.main.key}": before.quantities.get(m.main.key) for m in measurements}
    row["automatic_score"] = before.score
    # Measurements may share a criterion or a kind of shape, and then its columns. The result's own fills them last.
    for measurement in (*measurements, *filter(None, [result.measurement])):
        for criterion in measurement.criteria:
            verdict = (result.criteria or {}).get(criterion.name) if measurement.task == result.task else None
            row[f"{criterion.name}_passed"] = verdict and verdict.passed
            row[f"{criterion.name}_{criterion.value_unit}"] = verdict and verdict.value
    spread(result.pixel_size_mm, "pixel_size_x_mm", "pixel_size_y_mm")
    copy("scale_source", "method", "model_version")
    for measurement in measurements:
        row |= measurement.shape.cells(None)
    row |= result.measurement.shape.cells(result.shape) if result.measurement else {}
    loop, plane = result.loop, result.volume_plane
    row |= {"frames": loop and loop.frames, "good_frames": loop and loop.good_frames}
    row["frames_sd_mm"] = loop and loop.sd_mm
    spread(plane.origin_ras if plane else None, "origin_r_mm", "origin_a_mm", "origin_s_mm")
    spread(plane.normal_ras if plane else None, "normal_r", "normal_a", "normal_s")
    return row | {
        "notes": " ".join(result.notes),
        "output_name": output_name,
        "format": RESULT_FORMAT,
        "notice": NOTICE,
    }
