"""Whether a femur or an abdomen suits the exam's head. Long bones cannot be told apart for sure."""

import numpy as np

from fetalus.measurements.head.references import HC
from fetalus.measurements.parts import Sizes

_CHART = "intergrowth"
# In SD at the age of a median head of that size, and what to check. An abdomen follows nutrition more than a bone does.
_LIMITS = {"fl_mm": (3.5, "that the bone is the femur, and "), "ac_mm": (7.0, "")}


def doubts(sizes: Sizes) -> dict[str, str]:
    """By the key of the size that is questioned."""
    if "hc_mm" not in sizes:
        return {}
    head_mm, (weeks, heads_mm), found = sizes["hc_mm"].value, HC.curves[_CHART].lines((50,)), {}
    # The charts begin at 14 weeks, and say nothing of a younger fetus.
    days = 7 * float(np.interp(head_mm, heads_mm[50], weeks, left=0))
    for key, (limit_sd, check) in _LIMITS.items():
        if days and (size := sizes.get(key)) and (references := size.quantity.references):
            curves = references.curves[_CHART]
            if abs(off_sd := curves.distance_sd(days, size.value)) > limit_sd:
                found[key] = (
                    f"The {references.title} of {size.value:.1f} mm is too {'large' if off_sd > 0 else 'small'} to "
                    f"suit the HC of {head_mm:.1f} mm, which goes with about {curves.size(days, 0.5):.0f} mm. "
                    f"Check {check}each image's scale and fetus."
                )
    return found
