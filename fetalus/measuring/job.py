"""What to measure and how, and what came of it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.images.volume import Cut
from fetalus.measurements import all_measurements, measurement_of
from fetalus.measurements.findings import Audit, Finding
from fetalus.measurements.parts import Evidence
from fetalus.measurements.protocol import DEFAULT_METHOD, Finder, Measurement
from fetalus.measurements.shapes import MaskKind
from fetalus.result import Result


@dataclass(frozen=True)
class Job:
    """What to measure, by which method, and what is known of the pregnancy.

    Parameters
    ----------
    task:
        "hc", "ac", "fl" or "crl". None measures each image by its view, with the default models.
    method, model:
        One of the task's methods, and a model's file or the name of a shipped one.
    frame:
        Of a loop, counted from 0. None chooses the best.
    plane:
        In a volume, in RAS millimeters. None searches for it.
    mask:
        A file with the user's own mask, for a task that has one.
    threads:
        For each network pass. 0 uses the cores that there are.
    choice:
        Which of several on one screen to measure, counted from 1 and from the left.

    Raises
    ------
    InputError
        For an unknown task or method, or for an option that the task lacks.
    """

    task: str | None = None
    method: str = DEFAULT_METHOD
    model: Path | str | None = None
    pregnancy: Pregnancy = field(default_factory=Pregnancy)
    frame: int | None = None
    plane: Plane | None = None
    mask: Path | None = None
    threads: int = 0
    choice: int | None = None

    def __post_init__(self) -> None:
        expected: dict[str, Any] = {
            "model": Path | str | None,
            "pregnancy": Pregnancy,
            "plane": Plane | None,
            "mask": Path | str | None,
        }
        for name, kind in expected.items():
            if not isinstance(getattr(self, name), kind):
                raise InputError(f"A job's {name} cannot be {getattr(self, name)!r}.")
        if not all(hasattr(count, "__index__") and count >= 0 for count in (self.frame or 0, self.threads)):
            raise InputError("A job's frame and threads are whole numbers from 0.")
        if self.task is None:
            if self.method != DEFAULT_METHOD or self.model or self.mask:
                raise InputError("A method, a model or a mask belongs to one task. Say which.")
            return
        measurement = measurement_of(self.task)
        if self.method not in measurement.methods:
            raise InputError(f"The {measurement.main.title}'s methods are: {', '.join(measurement.methods)}.")
        if self.mask and not measurement.mask:
            raise InputError(f"The {measurement.main.title} takes no mask.")

    def finders(self) -> list[tuple[Measurement, Finder]]:
        """For each measurement that may apply. Loading their models refuses a wrong one before any work is done."""
        measurements = [measurement_of(self.task)] if self.task else all_measurements()
        return [(m, m.finder(self.method, self.model, self.threads)) for m in measurements]

    def for_scoring(self) -> "Job":
        """For choosing a frame or a plane. Other methods are slow, and have no opinion of their own on the view."""
        return self if self.method == DEFAULT_METHOD else replace(self, method=DEFAULT_METHOD, model=None)


@dataclass(frozen=True)
class Measured:
    """A result with what it was made from. In Jupyter it shows as a picture."""

    result: Result
    image: Image | None = None
    finding: Finding | None = None  # of several on one screen, the one that was measured
    audit: Audit | None = None
    rivals: tuple[tuple[int, Any], ...] = ()  # the others' numbers and shapes
    cut: Cut | None = None  # where the image lies in its volume

    @property
    def labels(self) -> Gray | None:
        """The mask that was audited, with the image's rows and columns. A refused image has one too."""
        return self.audit.shapes.get(MaskKind.key) if self.audit else None

    def evidence(self, criterion: str) -> Evidence:
        measurement = self.result.measurement
        if not (measurement and self.image and self.finding and self.audit and self.result.criteria):
            return Evidence()
        return measurement.evidence(criterion, self.image, self.finding, self.audit)
