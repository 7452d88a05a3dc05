"""Names for the array types that cross module borders."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Gray = NDArray[Any]  # uint8, rows by columns
Points = NDArray[Any]  # one (x, y) a row
Affine = NDArray[Any]  # 3x3, acting on the column (x, y, 1)
Point = tuple[float, float]
Network = Callable[[Gray], list[Array]]  # one view in, its outputs out
