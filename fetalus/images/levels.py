"""Values of any depth as 8-bit gray levels."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fetalus.arrays import Array

_RUN_VALUES = 1 << 20
_DIMMEST = 1 / 8  # of a range: anything dimmer was not meant to fill it


def to_bytes(values: Array) -> Array:
    """Values from 0 to 255 stay, and fractions from 0 to 1 become those. Others are stretched from black to white."""
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    step = max(1, _RUN_VALUES // max(1, math.prod(values.shape[1:])))
    starts = range(0, len(values), step)
    return runs_to_bytes(lambda: (values[at : at + step].ravel() for at in starts), values.shape, values.dtype)


def runs_to_bytes(runs: Callable[[], Iterator[Array]], shape: tuple[int, ...], kind: np.dtype[Any]) -> Array:
    """As `to_bytes`, of values that come a run at a time. Little more than the result is ever in memory."""
    levels, at = np.empty(math.prod(shape), np.uint8), 0
    black, white = (0, 255) if kind == np.uint8 else _black_and_white(runs())
    for run in runs():
        is_ready = kind == np.uint8
        levels[at : at + len(run)] = run if is_ready else np.rint((_finite(run) - black) * (255 / (white - black)))
        at += len(run)
    return levels.reshape(shape)


def _black_and_white(runs: Iterator[Array]) -> tuple[float, float]:
    ranges = np.array([(run.min(), run.max()) for run in map(_finite, runs) if len(run)] or [(0, 0)], dtype=float)
    low, high = float(ranges.min()), float(ranges.max())
    for white in (1, 255):
        if low >= 0 and _DIMMEST * white < high <= white:
            return 0, white
    return low, high if high > low else math.inf


def _finite(run: Array) -> Array:
    values = run.astype(np.float32)
    return values if run.dtype.kind != "f" else np.nan_to_num(values, copy=False, posinf=0, neginf=0)
