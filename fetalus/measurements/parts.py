"""What a measurement is described by: its quantities and its criteria."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fetalus.arrays import Points, sigmoid
from fetalus.growth.charts import DicomCode
from fetalus.growth.references import References

# The sections of a DICOM OB-GYN report (TID 5000), in its order.
SUMMARY = DicomCode("125008", "DCM", "Fetus Summary")
RATIOS = DicomCode("125001", "DCM", "Fetal Biometry Ratios")
BIOMETRY = DicomCode("125002", "DCM", "Fetal Biometry")
LONG_BONES = DicomCode("125003", "DCM", "Fetal Long Bones")
EARLY_GESTATION = DicomCode("125009", "DCM", "Early Gestation")
SECTIONS = (RATIOS, BIOMETRY, LONG_BONES, EARLY_GESTATION)
_FORMATS = {"mm": "{:.1f} mm", "g": "{:.0f} g", "%": "{:.0f}", "ratio": "{:.2f}"}


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str  # also that of the figure which shows it
    of: Callable[[Any], float]  # of the measured shape, in millimeters
    dicom: DicomCode
    section: DicomCode = BIOMETRY
    unit: str = "mm"  # or "g", "%" or "ratio"
    remark: str = ""  # on how it is taken
    references: References | None = None

    @property
    def key(self) -> str:
        return f"{self.name}_{self.unit}" if self.unit in ("mm", "g") else self.name

    @property
    def interval_key(self) -> str:
        return f"{self.name}_interval_{self.unit}"

    def text(self, value: float) -> str:
        return _FORMATS[self.unit].format(value)


@dataclass(frozen=True, kw_only=True)
class Derived(Quantity):
    """A quantity of an exam. `of` takes the sizes that it `needs`, by key."""

    needs: tuple[str, ...]
    equation: DicomCode | None = None
    error_share: float = 0.0  # the half width of its 95% interval
    # For a chart that was made with another formula.
    for_chart: Mapping[str, "Derived"] = field(default_factory=dict)


@dataclass(frozen=True)
class Size:
    """One fetus's value of a quantity: the mean of its good images, or what follows from several such means."""

    quantity: Quantity
    value: float
    error: float = 0.0  # the half width of the 95% interval, where there is one
    count: int = 0  # of images
    spread: float = 0.0  # the largest minus the smallest
    is_confirmed: bool = False  # by a person

    @property
    def interval(self) -> tuple[float, float] | None:
        return (self.value - self.error, self.value + self.error) if self.error else None


Sizes = Mapping[str, Size]  # by the quantity's key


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

    @classmethod
    def from_logit(cls, logit: float, when_passed: str, when_failed: str) -> "Verdict":
        return cls(logit > 0, float(sigmoid(logit)), when_passed if logit > 0 else when_failed)

    def set_by_user(self, passed: bool) -> "Verdict":
        reason = f"Set to {'pass' if passed else 'fail'} by the user. Found: {self.reason}"
        return Verdict(passed, self.value, reason, overridden=True)


NOT_JUDGED = Verdict(False, None, "The network has not judged this. Judge it yourself.")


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
