"""From a finding in pixels to millimeters and dates, for any measurement. A user's correction enters here too."""

from dataclasses import replace

from fetalus.growth.dating import Pregnancy, date_pregnancy, undated
from fetalus.images.scan import Image
from fetalus.measurements.findings import Correction, Finding
from fetalus.measurements.protocol import Measurement
from fetalus.measuring.job import Measured
from fetalus.result import Result


def assess_one(
    measurement: Measurement,
    image: Image,
    finding: Finding,
    pregnancy: Pregnancy,
    correction: Correction,
    obstacle: str | None = None,
) -> Measured:
    """`obstacle` is a reason to give no date that the measurement does not know of."""
    audit = measurement.audit(image, finding, correction)
    audit = replace(audit, obstacle=obstacle or audit.obstacle)
    shape = audit.shapes.get(measurement.shape.key)
    scale = image.scale_at(measurement.shape.points(shape)) if shape else image.calibration.scale()
    is_corrected = bool(correction) and not (audit.refusal and audit.refusal == finding.refusal)
    result = Result(
        task=measurement.task,
        status="refused",
        reason=audit.refusal,
        notes=(*finding.notes, *([scale.note] if scale and scale.note else [])),
        view=measurement.view if finding.is_recognized or not audit.refusal else None,
        pixel_size_mm=scale.size_mm if scale else None,
        scale_source=scale.source if scale else None,
        shape=shape,
        criteria=audit.criteria,
        plane=audit.plane,
        dating=undated(pregnancy),
        quality=audit.quality,
        method=finding.method,
        model_version=finding.model_version,
        corrected=is_corrected,
        reviewed=is_corrected,
    )
    measured = Measured(result, image, finding, audit)
    if audit.refusal:
        return measured
    if scale is None:
        result = replace(result, status="unscaled", reason=image.calibration.advice(), usable=not audit.obstacle)
        return replace(measured, result=result.noted(*filter(None, [audit.obstacle])))
    in_mm = measurement.shape.scaled(shape, scale.size_mm)
    quantities = {quantity.key: float(quantity.of(in_mm)) for quantity in measurement.quantities}
    size_mm = quantities[measurement.main.key]
    if impossible := measurement.why_impossible(size_mm):
        return replace(measured, result=replace(result, reason=impossible))
    error_mm = audit.tolerance.half_width_mm(size_mm)
    result = replace(
        result.noted(*audit.notes),
        status="measured",
        reason=audit.obstacle,
        quantities=quantities,
        interval_mm=(size_mm - error_mm, size_mm + error_mm),
        usable=not audit.obstacle,
    )
    if result.usable and pregnancy.dates_each_image and (references := measurement.main.references):
        result = result.dated(date_pregnancy(references, size_mm, pregnancy, error_mm))
    return replace(measured, result=result)
