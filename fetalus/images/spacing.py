"""What a stored spacing is worth. Software that knows nothing writes 1 mm, or a dot of paper or of a screen."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from fetalus.arrays import Array

_SAME_WITHIN = 0.005
_MOST_DECIMALS = 7  # NIfTI keeps 32-bit floats
_DEFAULT_DPI = (72, 96, 150, 200, 300)
_COMMON_DPI = (*_DEFAULT_DPI, 75, 90, 100, 110, 120, 144, 160, 180, 192, 220, 240, 250, 360, 400, 600)


def is_one_mm(size_mm: float) -> bool:
    return math.isclose(size_mm, 1, rel_tol=1e-4)


def is_calibrated(spacing_mm: tuple[float, float], slice_distance_mm: float | None = None) -> bool:
    if not all(0 < size < math.inf and not is_one_mm(size) for size in spacing_mm):
        return False
    # Volumes are often resampled to round cubes, such as 0.35 mm, and no picture gives a third axis its dpi.
    is_round_cube = np.allclose((*spacing_mm, slice_distance_mm or 0), round(spacing_mm[0], 3), rtol=1e-6, atol=0)
    return is_round_cube or not all(map(_is_dot_size, spacing_mm))


def agree(first_mm: Sequence[float], second_mm: Sequence[float]) -> bool:
    """Whether two statements can mean one size, of which either may be rounded."""
    return all(
        math.isclose(a, b, rel_tol=_SAME_WITHIN) or _is_rounding(a, b) or _is_rounding(b, a)
        for a, b in zip(first_mm, second_mm, strict=True)
    )


def decimals(size_mm: float) -> int:
    return next(
        (count for count in range(_MOST_DECIMALS) if math.isclose(round(size_mm, count), size_mm, rel_tol=1e-7)),
        _MOST_DECIMALS,
    )


def _is_rounding(short: float, exact: float) -> bool:
    # 0.2 is not taken for a rounded 0.16.
    return abs(short - exact) <= 0.5001 * 10.0 ** -max(2, decimals(short))


def _is_dot_size(size_mm: float) -> bool:
    count = decimals(size_mm)
    return count > 1 and bool(np.abs(_dot_sizes_mm(count) - size_mm).min() <= 0.5001 * 10.0**-count + 1e-7 * size_mm)


@functools.cache
def _dot_sizes_mm(count: int) -> Array:
    """Those that a number of so many decimals can betray. With three, every size under 0.16 mm is some whole dpi's."""
    round_dpi = (*_COMMON_DPI, *range(50, 400, 10), *range(48, 400, 24), *range(75, 400, 25), 500, 720, 1200)
    dpi = np.array({2: _DEFAULT_DPI, 3: _COMMON_DPI, 4: round_dpi}.get(count, range(30, 1201)))
    sizes = [25.4 / dpi]
    if count > 2:
        # Pictures store whole dots per meter or centimeter, and some programs cut digits off.
        common, default = np.array(_COMMON_DPI), np.array(_DEFAULT_DPI)
        sizes += [1000 / np.rint(common / 0.0254), 1000 / np.floor(common / 0.0254), 10 / np.rint(default / 2.54)]
        sizes += [np.floor(25.4 / default * 10**count) / 10**count]
    if count > 5:
        sizes += [1000 / np.rint(dpi / 0.0254)]
    return np.concatenate(sizes)
