"""The result of measuring one input. docs/formats.md lists its keys, each of which is also an attribute."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from fetalus import NOTICE, InputError
from fetalus.arrays import Record
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Dating
from fetalus.measurements import REGISTRY, measurement_of
from fetalus.measurements.findings import PlaneVerdict
from fetalus.measurements.parts import Verdict
from fetalus.measurements.protocol import Measurement

RESULT_FORMAT = 2
OTHER_VIEW = "other"
Status = Literal["measured", "unscaled", "refused", "error"]


@dataclass(frozen=True)
class LoopSummary:
    frames: int
    good_frames: int
    range_mm: tuple[float, float] | None = None
    sd_mm: float | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    """A shape in the input's pixels, its quantities in millimeters, the criteria and a dating.

    Every key of the JSON output is an attribute, such as `hc_mm` or `ga_days`, and is None where nothing was measured.
    Pixel coordinates run x right and y down, from (0, 0) at the center of the top left pixel.
    """

    file: str | None = None
    frame: int | None = None
    task: str | None  # None: no task was given, and no measurement recognized the view
    status: Status
    reason: str | None = None  # why there is no number or no date, and what to do
    notes: tuple[str, ...] = ()
    view: str | None = None
    pixel_size_mm: tuple[float, float] | None = None
    scale_source: str | None = None

    shape: Any = None  # of the measurement's kind
    quantities: Mapping[str, float] = field(default_factory=dict)  # by key
    interval_mm: tuple[float, float] | None = None  # 95%, of the first quantity
    criteria: dict[str, Verdict] | None = None
    plane: PlaneVerdict | None = None
    usable: bool = False  # good enough to date by, and to average
    dating: Dating = Dating()  # its reason and notes are among the result's

    quality: float | None = None  # 0 to 1, to rank frames and cases; not a probability
    loop: LoopSummary | None = None
    volume_plane: Plane | None = None
    method: str | None = None
    model_version: str | None = None
    corrected: bool = False
    reviewed: bool = False
    _picture: Callable[[], bytes | None] | None = field(default=None, repr=False, compare=False)

    @property
    def measurement(self) -> Measurement | None:
        return measurement_of(self.task) if self.task else None

    @property
    def size_mm(self) -> float | None:
        """The quantity that the task is named for."""
        return next(iter(self.quantities.values()), None)

    @property
    def score(self) -> int | None:
        """The number of criteria that pass, where the measurement counts them."""
        is_counted = self.status != "refused" and self.measurement and self.measurement.pass_mark
        return sum(verdict.passed for verdict in self.criteria.values()) if is_counted and self.criteria else None

    @property
    def acceptable(self) -> bool | None:
        score, pass_mark = self.score, self.measurement and self.measurement.pass_mark
        return None if score is None or not isinstance(pass_mark, int) else score >= pass_mark

    def noted(self, *notes: str) -> "Result":
        return replace(self, notes=(*self.notes, *notes))

    def dated(self, dating: Dating) -> "Result":
        return replace(
            self.noted(*dating.notes),
            dating=replace(dating, reason=None, notes=()),
            reason=self.reason or dating.reason,
        )

    def to_record(self) -> Record:
        """The JSON object, as `--json` prints it."""
        record = {key: value for key, value in vars(self).items() if key not in _SPREAD_OUT}
        record |= {**dict.fromkeys(_measured_keys(tuple(REGISTRY))), **self._measured_fields()}
        record |= {key: value for key, value in vars(self.dating).items() if key not in record}
        record = {key: dict(vars(value)) if is_dataclass(value) else value for key, value in record.items()}
        if self.volume_plane:
            record["volume_plane"]["normal_ras"] = self.volume_plane.normal_ras
        if self.criteria:
            record["criteria"] = {name: dict(vars(verdict)) for name, verdict in self.criteria.items()}
        return record | {"score": self.score, "acceptable": self.acceptable, "format": RESULT_FORMAT, "notice": NOTICE}

    def to_row(self) -> Record:
        """Flat, with the columns of `results.csv`: `pandas.DataFrame(result.to_row() for result in results)`."""
        from fetalus.rows import result_row

        return result_row(self)

    @classmethod
    def from_record(cls, record: Record) -> "Result":
        """From the JSON object of this or any earlier release. Raises InputError for that of a later one."""
        if record["format"] > RESULT_FORMAT:
            raise InputError("This result was written by a newer version of FetalUltrasound. Please update.")
        values = _field_values(cls, record if record["format"] > 1 else _upgraded(record))
        values["dating"] = replace(Dating(**_field_values(Dating, record)), reason=None, notes=())
        for key, kind in (("loop", LoopSummary), ("volume_plane", Plane)):
            values[key] = values[key] and kind(**_field_values(kind, values[key]))
        if values["criteria"]:
            values["criteria"] = {name: Verdict(**verdict) for name, verdict in values["criteria"].items()}
        if record["task"]:
            measurement = measurement_of(record["task"])
            interval_mm, keys = record[measurement.main.interval_key], (q.key for q in measurement.quantities)
            values["shape"] = measurement.shape.from_fields(record)
            values["quantities"] = {key: record[key] for key in keys if record[key] is not None}
            values["interval_mm"] = interval_mm and tuple(interval_mm)
        return cls(**values)

    def _measured_fields(self) -> Record:
        if (measurement := self.measurement) is None:
            return {}
        quantities = {quantity.key: self.quantities.get(quantity.key) for quantity in measurement.quantities}
        return {**measurement.shape.fields(self.shape), **quantities, measurement.main.interval_key: self.interval_mm}

    def _repr_png_(self) -> bytes | None:
        """For Jupyter: the scan with its measurement."""
        return self._picture() if self._picture else None

    if not TYPE_CHECKING:  # so that the engine's own slips are still caught

        def __getattr__(self, key):
            if key in _DATING_KEYS:
                return getattr(self.dating, key)
            if not key.startswith("_") and key in _measured_keys(tuple(REGISTRY)):
                return self._measured_fields().get(key)
            raise AttributeError(f"A result has no {key!r}.")

        def __dir__(self):
            return sorted({*super().__dir__(), *_DATING_KEYS, *_measured_keys(tuple(REGISTRY))})


_SPREAD_OUT = ("shape", "quantities", "interval_mm", "dating", "_picture")
_DATING_KEYS = frozenset(asdict(Dating()))


@functools.cache
def _measured_keys(tasks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({key: None for task in tasks for key in Result(task=task, status="error")._measured_fields()})


def _upgraded(record: Record) -> Record:
    """Format 1 did not say what the view was, or whether the image was usable."""
    is_found = record["status"] in ("measured", "unscaled")
    is_acceptable = record["acceptable"] and not (record["reason"] or "").startswith("No date")
    usable = is_found and bool(record["plane"] == "standard" or is_acceptable)
    return record | {"usable": usable, "view": measurement_of(record["task"]).view if is_found else None}


def _field_values(kind: Any, record: Record) -> Record:
    values = {field.name: record[field.name] for field in fields(kind) if field.name in record}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
