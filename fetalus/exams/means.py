"""Repeats of a quantity to their mean."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from fetalus.measurements.parts import Quantity
from fetalus.measurements.protocol import Measurement
from fetalus.result import Result


@dataclass(frozen=True)
class Mean:
    quantity: Quantity
    value: float
    count: int
    spread: float  # the largest minus the smallest
    error_mm: float = 0.0  # the half width of the 95% interval, for a measurement's first quantity


def usable_repeats(measurement: Measurement, images: Sequence[Result]) -> list[Result]:
    """A poor image must not pull the mean that dates the pregnancy."""
    return [image for image in images if image.task == measurement.task and image.usable and image.size_mm]


def why_not_one_fetus(measurement: Measurement, repeats: Sequence[Result]) -> str | None:
    """One fetus's repeats lie within two sonographers' limits on either side of their middle."""
    sizes_mm = [repeat.size_mm or 0 for repeat in repeats]
    low, high = min(sizes_mm, default=0), max(sizes_mm, default=0)
    if high - low <= measurement.repeat_share * (high + low):
        return None
    return (
        f"The {measurement.main.title} runs from {low:.1f} to {high:.1f} mm, which cannot be one fetus on one day, "
        "so it is not averaged. Check each image's scale, patient and fetus."
    )


def means_of(measurement: Measurement, repeats: Sequence[Result]) -> list[Mean]:
    if not repeats or why_not_one_fetus(measurement, repeats):
        return []
    # The errors of repeats are not independent, so the mean's interval is no narrower.
    error_mm = statistics.fmean((high - low) / 2 for low, high in (r.interval_mm or (0, 0) for r in repeats))
    means = []
    for quantity in measurement.quantities:
        values = [repeat.quantities[quantity.key] for repeat in repeats]
        own_error_mm = error_mm if quantity is measurement.main else 0.0
        means.append(Mean(quantity, statistics.fmean(values), len(values), max(values) - min(values), own_error_mm))
    return means
