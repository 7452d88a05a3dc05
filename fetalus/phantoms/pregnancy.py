"""A simulated pregnancy: a dating scan and two growth scans, in the second of which the abdomen lags."""

from collections.abc import Iterator
from datetime import date

from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.femur import femur_phantom
from fetalus.phantoms.head import head_phantom
from fetalus.phantoms.samples import Sample, fetus_sample

_DATING_SCAN = date(2026, 3, 2)
_GROWTH_SCANS_MM = {date(2026, 4, 27): (181, 160, 33.5), date(2026, 7, 13): (288, 248, 58)}  # HC, AC and FL


def simulated_pregnancy() -> Iterator[tuple[date, Sample]]:
    yield _DATING_SCAN, fetus_sample()
    for seed, (day, (hc_mm, ac_mm, fl_mm)) in enumerate(_GROWTH_SCANS_MM.items(), start=1):
        head, trunk, thigh = head_phantom(seed, hc_mm), abdomen_phantom(seed, ac_mm), femur_phantom(seed, fl_mm)
        yield day, Sample("Head", "hc", head.pixels, head.pixel_size_mm, hc_mm)
        yield day, Sample("Abdomen", "ac", trunk.pixels, trunk.pixel_size_mm, ac_mm)
        yield day, Sample("Femur", "fl", thigh.pixels, thigh.pixel_size_mm, fl_mm)
