"""The kinds of shape that are measured: how each is checked, stored, tabulated and drawn."""

import base64
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

import cv2
import numpy as np

from fetalus import InputError
from fetalus.arrays import Color, Gray, Point, Points, Record
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.masks import Structure, checked_labels

Ends = tuple[Point, Point]
Shape = TypeVar("Shape")
Shapes = Mapping[str, Any]  # by the key of their kind

OUTLINE_COLOR, AXIS_COLOR, LINE_COLOR = (255, 214, 10), (80, 220, 255), (255, 255, 255)
OUTLINE_POINTS = 96


@dataclass(frozen=True)
class Figure:
    """What is drawn for a quantity. An ellipse's points begin at the end of its long axis."""

    title: str
    form: Literal["ellipse", "calipers"]
    points_px: Points
    color: Color


class ShapeKind(ABC, Generic[Shape]):
    key: ClassVar[str]  # in a finding and in a correction

    @abstractmethod
    def checked(self, given: Any, size: tuple[int, int]) -> Shape:
        """A user's shape for an image of (width, height). Raises InputError."""

    @staticmethod
    @abstractmethod
    def stored(shape: Shape) -> Any:
        """As a JSON value."""

    @staticmethod
    @abstractmethod
    def restored(stored: Any) -> Shape: ...

    def fields(self, shape: Shape | None) -> Record:
        """Its keys in a result."""
        return {}

    def from_fields(self, record: Record) -> Shape | None:
        return None

    def cells(self, shape: Shape | None) -> Record:
        """Its columns in a table."""
        return {}

    def figures(self, shape: Shape, pixel_aspect: float) -> list[Figure]:
        return []


class MeasuredKind(ShapeKind[Shape]):
    """A shape that has a size."""

    extent_title: ClassVar[str]

    @abstractmethod
    def points(self, shape: Shape) -> Points:
        """Those that decide in which pane it lies."""

    @abstractmethod
    def scaled(self, shape: Shape, factors: tuple[float, float]) -> Shape: ...

    @abstractmethod
    def extent(self, shape: Shape) -> float: ...


@dataclass(frozen=True)
class EllipseKind(MeasuredKind[Ellipse]):
    key = "ellipse_px"
    extent_title = "Perimeter"
    title: str
    axis_titles: tuple[str, str]  # the long one first
    usual_axis_ratio: float  # for an ellipse that is placed by its long axis

    def checked(self, given: Any, size: tuple[int, int]) -> Ellipse:
        if not (isinstance(given, Ellipse) and np.isfinite(astuple(given)).all() and min(given.a, given.b) > 0):
            raise InputError(f"{self.key} must be an Ellipse with positive semi-axes.")
        return given if given.a >= given.b else Ellipse.from_axes(*astuple(given))

    @staticmethod
    def stored(shape: Ellipse) -> Record:
        return asdict(shape)

    @staticmethod
    def restored(stored: Record) -> Ellipse:
        return Ellipse(**stored)

    def fields(self, shape: Ellipse | None) -> Record:
        return {self.key: shape}

    def from_fields(self, record: Record) -> Ellipse | None:
        return self.restored(record[self.key]) if record.get(self.key) else None

    def cells(self, shape: Ellipse | None) -> Record:
        columns = ("center_x_px", "center_y_px", "a_px", "b_px", "angle_deg")
        return dict(zip(columns, vars(shape).values(), strict=True)) if shape else dict.fromkeys(columns)

    def figures(self, shape: Ellipse, pixel_aspect: float) -> list[Figure]:
        # The axes are those in the body, which non-square pixels would skew.
        ends = self.scaled(shape, (1, pixel_aspect)).outline(4) / (1, pixel_aspect)
        axes = (Figure(title, "calipers", ends[first::2], AXIS_COLOR) for first, title in enumerate(self.axis_titles))
        return [Figure(self.title, "ellipse", shape.outline(OUTLINE_POINTS), OUTLINE_COLOR), *axes]

    def points(self, shape: Ellipse) -> Points:
        return shape.outline(64)

    def scaled(self, shape: Ellipse, factors: tuple[float, float]) -> Ellipse:
        return shape.transformed(affine.scaling(*factors))

    def extent(self, shape: Ellipse) -> float:
        return shape.perimeter


@dataclass(frozen=True)
class LineKind(MeasuredKind[Ends]):
    key = "ends_px"
    extent_title = "Length"
    title: str
    end_names: tuple[str, str] | None = None  # where the two ends differ, each has a key of its own in a result

    def checked(self, given: Any, size: tuple[int, int]) -> Ends:
        try:
            ends = self.restored(np.asarray(given, dtype=float).reshape(2, 2).tolist())
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.key} must be two points, [[x, y], [x, y]].") from error
        if not np.isfinite(ends).all():
            raise InputError(f"{self.key} must be finite.")
        return ends

    @staticmethod
    def stored(shape: Ends) -> list[list[float]]:
        return [[float(x), float(y)] for x, y in shape]

    @staticmethod
    def restored(stored: Any) -> Ends:
        (x0, y0), (x1, y1) = stored
        return (x0, y0), (x1, y1)

    def fields(self, shape: Ends | None) -> Record:
        if self.end_names is None:
            return {self.key: shape}
        return {f"{name}_px": end for name, end in zip(self.end_names, shape or (None, None), strict=True)}

    def from_fields(self, record: Record) -> Ends | None:
        ends = [record.get(f"{name}_px") for name in self.end_names] if self.end_names else record.get(self.key)
        return self.restored(ends) if ends and all(ends) else None

    def cells(self, shape: Ends | None) -> Record:
        columns = [f"{name}_{axis}_px" for name in self.end_names or ("first", "second") for axis in "xy"]
        return dict(zip(columns, (*shape[0], *shape[1]), strict=True)) if shape else dict.fromkeys(columns)

    def figures(self, shape: Ends, pixel_aspect: float) -> list[Figure]:
        return [Figure(self.title, "calipers", self.points(shape), LINE_COLOR)]

    def points(self, shape: Ends) -> Points:
        return np.array(shape)

    def scaled(self, shape: Ends, factors: tuple[float, float]) -> Ends:
        return self.restored(np.multiply(shape, factors).tolist())

    def extent(self, shape: Ends) -> float:
        return math.dist(*shape)


@dataclass(frozen=True)
class MaskKind(ShapeKind[Gray]):
    key = "labels"
    title: str
    structures: tuple[Structure, ...]

    def checked(self, given: Any, size: tuple[int, int]) -> Gray:
        return checked_labels(np.asarray(given), size, self.structures)

    @staticmethod
    def stored(shape: Gray) -> str:
        return base64.b64encode(cv2.imencode(".png", shape)[1].tobytes()).decode()

    @staticmethod
    def restored(stored: str) -> Gray:
        return cv2.imdecode(np.frombuffer(base64.b64decode(stored), np.uint8), cv2.IMREAD_UNCHANGED)


KINDS: dict[str, type[ShapeKind[Any]]] = {kind.key: kind for kind in (EllipseKind, LineKind, MaskKind)}


def stored_shapes(shapes: Shapes) -> Record:
    return {key: KINDS[key].stored(shape) for key, shape in shapes.items()}


def restored_shapes(record: Record) -> dict[str, Any]:
    """Other keys of the record are passed over."""
    return {key: kind.restored(record[key]) for key, kind in KINDS.items() if record.get(key)}
