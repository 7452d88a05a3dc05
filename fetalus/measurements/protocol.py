"""What every measurement tells the rest of the product."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fetalus import InputError
from fetalus.arrays import Progress
from fetalus.geometry.plane import Plane
from fetalus.images.scan import Image
from fetalus.images.volume import Volume
from fetalus.measurements.findings import Audit, Correction, Finding
from fetalus.measurements.parts import Criterion, Evidence, Quantity, Verdict
from fetalus.measurements.shapes import MaskKind, MeasuredKind, ShapeKind

DEFAULT_METHOD = "neural"


@dataclass(frozen=True)
class Finder:
    """A method with its models loaded."""

    model_version: str | None
    find: Callable[[Image], Finding]
    # Planes of a volume that are worth a look, the likeliest first. None: the user must give the plane.
    planes: Callable[[Volume, Progress], Iterator[Plane]] | None = None


class Measurement(ABC):
    task: str
    view: str  # the anatomical view in which it is taken
    subject: str  # what is measured, in a word
    good_view: str  # ends the sentence "None of the frames shows ..."
    caution: str | None = None  # goes with every number that nobody has reviewed

    shape: MeasuredKind[Any]
    mask: MaskKind | None = None
    quantities: tuple[Quantity, ...]  # the first has the interval, and dates
    possible_mm: tuple[float, float]  # of the first
    repeat_share: float  # 95% limits on repeating the first

    criteria: tuple[Criterion, ...] = ()
    pass_mark: int | None = None  # where passes are counted
    judges_plane: bool = False
    methods: tuple[str, ...] = (DEFAULT_METHOD,)

    @abstractmethod
    def finder(self, method: str, model: Path | str | None, threads: int) -> Finder:
        """Raises InputError for a model that does not fit."""

    @abstractmethod
    def audit(self, image: Image, finding: Finding, correction: Correction) -> Audit:
        """Lay the correction over the finding. It must be quick, since it follows a drag."""

    def evidence(self, criterion: str, image: Image, finding: Finding, audit: Audit) -> Evidence:
        return Evidence()

    def title_of(self, criterion: Criterion, verdict: Verdict) -> str:
        return criterion.title

    @property
    def main(self) -> Quantity:
        return self.quantities[0]

    @property
    def kinds(self) -> tuple[ShapeKind[Any], ...]:
        return (self.shape, self.mask) if self.mask else (self.shape,)

    def why_impossible(self, size_mm: float) -> str | None:
        if self.possible_mm[0] <= size_mm <= self.possible_mm[1]:
            return None
        return (
            f"The scale must be wrong: it makes the {self.main.title} {size_mm:.0f} mm, which no fetus has. "
            "Check the pixel size, in millimeters."
        )

    def checked(self, correction: Correction, size: tuple[int, int] | None = None) -> Correction:
        """Raises InputError for what this measurement lacks and, given the image's size, for a shape that is none."""
        if not isinstance(correction, Correction):
            raise InputError(f"A correction must be a Correction, not {type(correction).__name__}.")
        kinds, names = {kind.key: kind for kind in self.kinds}, [criterion.name for criterion in self.criteria]
        for given, known, what in ((correction.shapes, kinds, "shape"), (correction.overrides, names, "criterion")):
            if strange := [name for name in given if name not in known]:
                raise InputError(f"The {self.main.title} has no {what} {strange[0]!r}. It has: {', '.join(known)}.")
        if any(passed not in (True, False) for passed in correction.overrides.values()):
            raise InputError("An override is True or False.")
        if correction.plane and not self.judges_plane:
            raise InputError(f"The {self.main.title} has no verdict on the plane. Override its criteria instead.")
        if correction.plane not in (None, "standard", "nonstandard"):
            raise InputError(f"A plane is 'standard' or 'nonstandard', not {correction.plane!r}.")
        if size is None:
            return correction
        return correction.changed(**{key: kinds[key].checked(s, size) for key, s in correction.shapes.items()})
