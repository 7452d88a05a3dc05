"""What a measurement is described by: its quantities and its criteria."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fetalus.arrays import Points
from fetalus.growth.charts import DicomCode
from fetalus.growth.references import References

# The sections of a DICOM OB-GYN report (TID 5000), in its order.
RATIOS = DicomCode("125001", "DCM", "Fetal Biometry Ratios")
BIOMETRY = DicomCode("125002", "DCM", "Fetal Biometry")
LONG_BONES = DicomCode("125003", "DCM", "Fetal Long Bones")
EARLY_GESTATION = DicomCode("125009", "DCM", "Early Gestation")
SECTIONS = (RATIOS, BIOMETRY, LONG_BONES, EARLY_GESTATION)


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str  # also that of the figure which shows it
    of: Callable[[Any], float]  # of the measured shape, in millimeters
    dicom: DicomCode
    section: DicomCode = BIOMETRY
    unit: str = "mm"  # or "%"
    remark: str = ""  # on how it is taken
    references: References | None = None

    @property
    def key(self) -> str:
        return f"{self.name}_mm" if self.unit == "mm" else self.name

    @property
    def interval_key(self) -> str:
        return f"{self.name}_interval_mm"

    def text(self, value: float) -> str:
        return f"{value:.1f} mm" if self.unit == "mm" else f"{value:.0f}"


@dataclass(frozen=True)
class Criterion:
    name: str
    title: str
    value_unit: str  # ends the name of its column
    value_format: str
    is_pictured: bool = False  # whether a failure's evidence goes into the exported picture


@dataclass(frozen=True)
class Verdict:
    passed: bool
    value: float | None
    reason: str
    overridden: bool = False

    def set_by_user(self, passed: bool) -> "Verdict":
        reason = f"Set to {'pass' if passed else 'fail'} by the user. Found: {self.reason}"
        return Verdict(passed, self.value, reason, overridden=True)


@dataclass(frozen=True)
class Evidence:
    """What to draw so that a user can see why a criterion passed or failed."""

    paths_px: tuple[Points, ...] = ()
    text: str = ""  # written at the first path's second point
    structure: int | None = None  # of the mask, to fill in


@dataclass(frozen=True)
class Tolerance:
    """The half width of a 95% interval: a fixed part plus a share of the size."""

    floor_mm: float
    share: float

    def half_width_mm(self, size_mm: float) -> float:
        return self.floor_mm + self.share * size_mm
