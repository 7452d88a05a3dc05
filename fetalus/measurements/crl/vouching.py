"""Which ends of the fetus a person vouches for: only those that they touched."""

import math

import numpy as np

from fetalus.arrays import Gray
from fetalus.measurements.crl.outline import Outline
from fetalus.measurements.crl.structures import GAP

_EDIT_REACH = 0.05  # of the length


def ends_repainted(found: Gray | None, painted: Gray | None, outline: Outline | None) -> list[bool]:
    """For crown and rump: whether a person changed the skin's line there. `outline` is that of the painted mask."""
    if painted is None or found is None or outline is None:
        return [painted is not None] * 2
    before, after = ((labels > 0) & (labels != GAP) for labels in (found, painted))
    changed = np.argwhere(before != after)[:, ::-1] * (1, outline.pixel_aspect)
    return [
        np.hypot(*(changed - end).T).min(initial=math.inf).item() < _EDIT_REACH * outline.length for end in outline.ends
    ]
