"""Several of one kind on a screen, as a dual screen or twins give. One is measured, and dated only if all agree."""

from dataclasses import replace

import numpy as np

from fetalus import InputError
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.measurements.findings import Correction, Finding
from fetalus.measurements.protocol import Measurement
from fetalus.measuring.assessment import assess_one
from fetalus.measuring.job import Measured

_UNCHOSEN = (
    "The {subject}s differ in size, so the larger is given, and there is no date until you choose one "
    "(--choose N, or the list under Measure)."
)


def assess_among_rivals(
    measurement: Measurement, image: Image, finding: Finding, pregnancy: Pregnancy, correction: Correction
) -> Measured:
    kind, subject = measurement.shape, measurement.subject
    findings = [finding, *(replace(other, notes=finding.notes) for other in finding.others)]
    assessed = [assess_one(measurement, image, one, pregnancy, Correction()) for one in findings]
    rivals = [one for one in assessed if one.result.status != "refused"]
    rivals.sort(key=lambda one: tuple(kind.points(one.result.shape).mean(axis=0)))
    require_choice(correction, len(rivals) or 1, subject)
    if not rivals:
        return assess_one(measurement, image, finding, pregnancy, correction)

    sizes = _comparable_sizes(measurement, rivals)
    agree = max(sizes) - min(sizes) <= measurement.repeat_share * max(sizes)
    index = max(range(len(rivals)), key=lambda index: (agree and rivals[index].result.usable, sizes[index]))
    if drawn := correction.shapes.get(kind.key):
        centers = np.array([kind.points(one.result.shape).mean(axis=0) for one in rivals])
        index = int(np.hypot(*(centers - kind.points(drawn).mean(axis=0)).T).argmin())
    elif correction.choice:
        index = correction.choice - 1
    obstacle = None if agree or drawn or correction.choice else _UNCHOSEN.format(subject=subject)
    chosen = assess_one(measurement, image, rivals[index].finding or finding, pregnancy, correction, obstacle)
    result = chosen.result
    if len(rivals) < len(assessed):
        result = result.noted(f"The image shows another {subject}, which cannot be measured.")
    if len(rivals) > 1:
        each = (f"{n}: {one.result.size_mm:.1f} mm" for n, one in enumerate(rivals, start=1) if one.result.size_mm)
        listed = f" ({text})" if (text := ", ".join(each)) else ""
        result = result.noted(f"The image shows {len(rivals)} {subject}s{listed}. This is {index + 1}, from the left.")
    others = tuple((number, one.result.shape) for number, one in enumerate(rivals, start=1) if number != index + 1)
    return replace(chosen, result=result, rivals=others)


def require_choice(correction: Correction, count: int, subject: str) -> None:
    if correction.choice is not None and correction.choice not in range(1, count + 1):
        raise InputError(f"There is no {subject} {correction.choice}: the image shows {count} that can be measured.")


def _comparable_sizes(measurement: Measurement, rivals: list[Measured]) -> list[float]:
    """In millimeters if all have them, since panes may differ in scale."""
    sizes_mm = [one.result.size_mm or 0 for one in rivals]
    return sizes_mm if all(sizes_mm) else [measurement.shape.extent(one.result.shape) for one in rivals]
