"""What a method finds in the pixels, what a person changes, and what a measurement makes of both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from fetalus.arrays import Array, Color, Points, Record
from fetalus.images.scan import Image
from fetalus.measurements.parts import Tolerance, Verdict
from fetalus.measurements.shapes import Shapes

PlaneVerdict = Literal["standard", "nonstandard"]
MANUAL = "manual"
UNCONFIRMED = "The view was not recognized. Confirm that the plane is standard to get a date."


class Steps(Protocol):
    """The stages of a method that can show its working."""

    def picture(self, image: Image) -> Array:
        """RGB, of all stages."""

    def maps(self, image: Image) -> dict[str, Array]:
        """By title: gray ones lie on the image, and RGB ones stand alone."""

    def traces(self) -> dict[str, tuple[Points, Color, bool]]:
        """By title: points on the image, their color, and whether they are joined."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """It knows no millimeters and no dates, and is kept in a saved scene."""

    method: str
    model_version: str | None = None
    shapes: Shapes = field(default_factory=dict)
    details: Record = field(default_factory=dict)  # JSON values that only its measurement reads
    is_recognized: bool = True  # as the measurement's view
    refusal: str | None = None
    notes: tuple[str, ...] = ()
    others: tuple["Finding", ...] = ()  # further ones of its kind on the same screen
    steps: Steps | None = None  # not kept


NOTHING_FOUND = Finding(method=MANUAL, is_recognized=False, refusal="Not measured yet.")


@dataclass(frozen=True, init=False)
class Correction:
    """What a person changed. Whatever is not given stays automatic.

    Parameters
    ----------
    plane:
        "standard" or "nonstandard", for a measurement that judges its plane.
    overrides:
        Criterion to True or False.
    choice:
        Which of several on one screen to measure, counted from 1 and from the left.
    **shapes:
        In the image's pixels, x right and y down: `ellipse_px=Ellipse(...)`, `ends_px=[[x, y], [x, y]]`, or
        `labels=` an array of the image's rows and columns. Measuring raises InputError for one that the task lacks.
    """

    shapes: Shapes
    overrides: Mapping[str, bool]
    plane: PlaneVerdict | None
    choice: int | None

    def __init__(
        self,
        *,
        plane: PlaneVerdict | None = None,
        overrides: Mapping[str, bool] | None = None,
        choice: int | None = None,
        **shapes: Any,
    ) -> None:
        given = {key: shape for key, shape in shapes.items() if shape is not None}
        vars(self).update(shapes=given, overrides=overrides or {}, plane=plane, choice=choice)

    def __bool__(self) -> bool:
        return bool(self.shapes or self.overrides or self.plane or self.choice)

    def changed(self, **changes: Any) -> "Correction":
        """Takes what the constructor takes."""
        kept = {"plane": self.plane, "overrides": self.overrides, "choice": self.choice, **self.shapes}
        return Correction(**kept | changes)

    def over(self, criteria: dict[str, Verdict]) -> dict[str, Verdict]:
        return criteria | {name: criteria[name].set_by_user(passed) for name, passed in self.overrides.items()}


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The shapes that count, and how far they can be trusted."""

    shapes: Shapes
    refusal: str | None = None  # why there is no number
    obstacle: str | None = None  # why the number gets no date and no centile
    criteria: dict[str, Verdict] | None = None
    plane: PlaneVerdict | None = None
    tolerance: Tolerance = Tolerance(0, 0)
    quality: float | None = None  # 0 to 1, to rank frames and cases
    notes: tuple[str, ...] = ()
