"""Whether a loop's good frames show one size.

A sweep also cuts beside the right plane, but those cuts are both smaller and less convincing, and most good frames stay
near the full size. A change of zoom, or a second fetus, gives frames that are just as convincing at another size.
"""

from collections.abc import Sequence

import numpy as np

WIDEST_RATIO = 1.08  # of the largest to the smallest among frames that agree
_AS_CONVINCING = 0.9  # of the best frame's quality
_FEWEST_AGREEING = 0.75  # the rest are strays
_LOWEST_MEDIAN = 0.88  # of the size that they agree on


def agreed_range(sizes: Sequence[float], qualities: Sequence[float]) -> tuple[float, float] | None:
    """The smallest and largest size of the frames that agree, in any unit. None if there is no such majority."""
    size, quality = np.array(sizes), np.array(qualities)
    # Neither a stray frame's quality nor its size may set the standard.
    is_convincing = quality >= _AS_CONVINCING * np.quantile(quality, 0.9, method="higher" if len(size) < 5 else "lower")
    votes = np.sort(size[is_convincing | (size > np.median(size[is_convincing]))])
    ends = np.searchsorted(votes, votes * WIDEST_RATIO, side="right")
    counts = ends - np.arange(len(votes))
    first = len(votes) - 1 - int(counts[::-1].argmax())
    agreeing = votes[first : ends[first]]
    if len(agreeing) < _FEWEST_AGREEING * len(votes) or np.median(size) < _LOWEST_MEDIAN * np.median(agreeing):
        return None
    return float(agreeing[0]), float(agreeing[-1])
