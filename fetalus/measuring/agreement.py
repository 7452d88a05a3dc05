"""Whether a loop's good frames show one size.

A sweep also cuts beside the right plane, but those cuts are both smaller and less convincing, and most good frames stay
near the full size. A change of zoom, or a second fetus, gives frames that are just as convincing at another size.
"""

from collections.abc import Sequence

import numpy as np

_WIDEST_RATIO = 1.08  # of the largest to the smallest among frames that agree
_AS_CONVINCING = 0.9  # of their best quality
_FEWEST_AGREEING = 0.75  # the rest are strays
_LOWEST_MEDIAN = 0.88  # of all good frames, over that of those that agree


def agreed_range(sizes: Sequence[float], qualities: Sequence[float]) -> tuple[float, float] | None:
    """The smallest and largest size of the frames that agree, in any unit. None if there is no such majority."""
    size, quality, median = np.array(sizes), np.array(qualities), np.median(sizes)
    for largest in np.unique(np.quantile(size, np.linspace(0, 1, 201), method="nearest"))[::-1]:
        is_larger, is_smaller = size > largest, size < largest / _WIDEST_RATIO
        agree = ~is_larger & ~is_smaller
        best = quality[agree].max()
        # Larger and surer is how the right plane looks from a wrong one, so such a frame counts twice.
        against = is_larger.sum() + (is_larger & (quality > best)).sum()
        against += (is_smaller & (quality >= _AS_CONVINCING * best)).sum()
        if agree.sum() >= _FEWEST_AGREEING * (agree.sum() + against) and median >= _LOWEST_MEDIAN * np.median(
            size[agree]
        ):
            return float(size[agree].min()), float(largest)
    return None
