"""The result of measuring one input. Its fields are the keys of the JSON output (docs/formats.md)."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

from fetalus import NOTICE, InputError
from fetalus.arrays import Point
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Dating
from fetalus.images.scale import Calibration, Scale

RESULT_FORMAT = 1
Task = Literal["hc", "crl"]
Status = Literal["measured", "unscaled", "refused", "error"]


@dataclass(frozen=True)
class Verdict:
    passed: bool
    value: float | None
    reason: str
    overridden: bool = False


@dataclass(frozen=True)
class Tolerance:
    """The half width of a 95% interval: a fixed part plus a share of the size."""

    floor_mm: float
    share: float

    def half_width_mm(self, size_mm: float) -> float:
        return self.floor_mm + self.share * size_mm


@dataclass(frozen=True)
class LoopSummary:
    frames: int
    good_frames: int
    range_mm: tuple[float, float] | None = None
    sd_mm: float | None = None


@dataclass(frozen=True, kw_only=True)
class Result(Dating):
    task: Task
    status: Status
    file: str | None = None
    frame: int | None = None
    pixel_size_mm: tuple[float, float] | None = None
    scale_source: str | None = None

    ellipse_px: Ellipse | None = None
    plane: Literal["standard", "nonstandard"] | None = None
    hc_mm: float | None = None
    hc_interval_mm: tuple[float, float] | None = None
    bpd_mm: float | None = None
    ofd_mm: float | None = None
    cephalic_index: float | None = None

    crown_px: Point | None = None
    rump_px: Point | None = None
    crl_mm: float | None = None
    crl_interval_mm: tuple[float, float] | None = None
    criteria: dict[str, Verdict] | None = None
    score: int | None = None
    acceptable: bool | None = None

    quality: float | None = None  # 0 to 1, to rank frames and cases; not a probability
    loop: LoopSummary | None = None
    volume_plane: Plane | None = None
    method: str | None = None
    model_version: str | None = None
    corrected: bool = False
    reviewed: bool = False

    @property
    def size_mm(self) -> float | None:
        return self.hc_mm if self.task == "hc" else self.crl_mm

    @property
    def is_good_view(self) -> bool:
        """Whether a loop may choose this frame."""
        is_good = self.plane == "standard" or bool(self.acceptable) or (self.task == "crl" and bool(self.ga_days))
        return self.status in ("measured", "unscaled") and is_good

    def with_scale(self, scale: Scale | None) -> "Result":
        return replace(self, pixel_size_mm=scale.size_mm, scale_source=scale.source) if scale else self

    def unscaled(self, calibration: Calibration) -> "Result":
        advice = "Give the pixel size in millimeters (--pixel-size or --pixel-sizes, or Scale in the panel)."
        return replace(self, status="unscaled", reason=f"{calibration.why_unscaled()} {advice}")

    def refused(self, reason: str) -> "Result":
        return replace(self, status="refused", reason=reason)

    def wrongly_scaled(self, size_mm: float) -> "Result":
        return self.refused(
            f"The scale must be wrong: it makes the {self.task.upper()} {size_mm:.0f} mm, which no fetus has. "
            "Check the pixel size, in millimeters."
        )

    def dated(self, dating: Dating) -> "Result":
        return replace(self, **{**vars(dating), "notes": self.notes + dating.notes})

    def noted(self, note: str) -> "Result":
        return replace(self, notes=(*self.notes, note))

    def to_record(self) -> dict[str, Any]:
        record = {"file": self.file, "frame": self.frame, "status": self.status, "reason": self.reason, **vars(self)}
        for key in ("ellipse_px", "loop", "volume_plane"):
            record[key] = record[key] and asdict(record[key])
        if self.volume_plane:
            record["volume_plane"]["normal_ras"] = self.volume_plane.normal_ras
        if self.criteria:
            record["criteria"] = {name: dict(vars(verdict)) for name, verdict in self.criteria.items()}
        return {**record, "format": RESULT_FORMAT, "notice": NOTICE}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Result":
        if record["format"] > RESULT_FORMAT:
            raise InputError("This result was written by a newer version of FetalUltrasound. Please update.")
        values = _field_values(cls, record)
        for key, kind in (("ellipse_px", Ellipse), ("loop", LoopSummary), ("volume_plane", Plane)):
            values[key] = values[key] and kind(**_field_values(kind, values[key]))
        if values["criteria"]:
            values["criteria"] = {name: Verdict(**verdict) for name, verdict in values["criteria"].items()}
        return cls(**values)


def _field_values(kind: Any, record: dict[str, Any]) -> dict[str, Any]:
    values = {field.name: record[field.name] for field in fields(kind) if field.name in record}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
