"""Repeats of a quantity to their mean."""

import statistics
from collections.abc import Sequence

from fetalus.measurements.parts import Size
from fetalus.measurements.protocol import Measurement
from fetalus.result import Result

_WIDE_SPREAD = 1.5  # times the limit of a repeat; at twice, they are not averaged


def usable_repeats(measurement: Measurement, images: Sequence[Result]) -> list[Result]:
    """A poor image must not pull the mean that dates the pregnancy."""
    return [image for image in images if image.task == measurement.task and image.usable and image.size_mm]


def why_not_one_fetus(measurement: Measurement, repeats: Sequence[Result]) -> str | None:
    """One fetus's repeats lie within the measurement's limits on either side of their middle."""
    sizes_mm = [repeat.size_mm or 0 for repeat in repeats]
    low, high = min(sizes_mm, default=0), max(sizes_mm, default=0)
    if high - low <= measurement.repeat_share * (high + low):
        return None
    return (
        f"The {measurement.main.title} runs from {low:.1f} to {high:.1f} mm, which cannot be one fetus on one day, "
        "so it is not averaged. Check each image's scale, patient and fetus."
    )


def note_on_spread(measurement: Measurement, mean: Size | None) -> str | None:
    if mean is None or (share := mean.spread / mean.value) <= _WIDE_SPREAD * measurement.repeat_share:
        return None
    return f"The {mean.quantity.title}'s repeats differ by {share:.0%}. If they are of twins, name each image's fetus."


def means_of(measurement: Measurement, repeats: Sequence[Result]) -> list[Size]:
    if not repeats or why_not_one_fetus(measurement, repeats):
        return []
    # The errors of repeats are not independent, so the mean's interval is no narrower.
    error_mm = statistics.fmean((high - low) / 2 for low, high in (r.interval_mm or (0, 0) for r in repeats))
    means, is_confirmed = [], all(repeat.reviewed for repeat in repeats)
    for quantity in measurement.quantities:
        values = [repeat.quantities[quantity.key] for repeat in repeats]
        own_error_mm = error_mm if quantity is measurement.main else 0.0
        spread = max(values) - min(values)
        means.append(Size(quantity, statistics.fmean(values), own_error_mm, len(values), spread, is_confirmed))
    return means
