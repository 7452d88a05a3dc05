"""Names for the types that cross module borders."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Gray = NDArray[Any]  # uint8, rows by columns
Points = NDArray[Any]  # one (x, y) a row
Affine = NDArray[Any]  # 3x3, acting on the column (x, y, 1)
Point = tuple[float, float]
Color = tuple[int, int, int]
Record = dict[str, Any]  # of JSON values
Progress = Callable[[float], None]  # gets the share done; it may raise to cancel
Network = Callable[[Gray], list[Array]]  # one crop in, its outputs out


def sigmoid(logits: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(logits, 2)))
