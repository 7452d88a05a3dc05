"""From an ellipse in pixels to millimeters and dates. A user's correction enters here too."""

from dataclasses import replace

from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.growth.dating import Pregnancy, date_pregnancy
from fetalus.images.scan import Image
from fetalus.result import Result, Tolerance

POSSIBLE_HC_MM = (30.0, 420.0)
NONSTANDARD_ADVICE = (
    "The plane is nonstandard (through the cerebellum, or oblique), so there is no date or centile. "
    "Show the midline, the thalami and the cavum, without the cerebellum."
)
# One sonographer's 95% limits on repeating the HC (Sarris 2012).
BY_HAND = Tolerance(0.0, 0.03)


def assess_head(image: Image, found: Result, tolerance: Tolerance, pregnancy: Pregnancy) -> Result:
    """Fill in the numbers of a result that has its ellipse and plane."""
    assert found.ellipse_px is not None
    scale = image.scale_at(found.ellipse_px.outline(64))
    result = found.with_scale(scale)
    if scale is None:
        result = result.unscaled(image.calibration)
        return result.noted(NONSTANDARD_ADVICE) if found.plane == "nonstandard" else result
    in_mm = found.ellipse_px.transformed(affine.scaling(*scale.size_mm))
    hc_mm = in_mm.perimeter
    if not POSSIBLE_HC_MM[0] <= hc_mm <= POSSIBLE_HC_MM[1]:
        return result.wrongly_scaled(hc_mm)
    error_mm = tolerance.half_width_mm(hc_mm)
    result = replace(
        result,
        status="measured",
        hc_mm=hc_mm,
        hc_interval_mm=(hc_mm - error_mm, hc_mm + error_mm),
        bpd_mm=2 * in_mm.b,
        ofd_mm=2 * in_mm.a,
        cephalic_index=100 * in_mm.b / in_mm.a,
    )
    if found.plane == "nonstandard":
        return replace(result, reason=NONSTANDARD_ADVICE)
    if found.plane is None:
        return replace(result, reason="The view was not recognized. Confirm that the plane is standard to get a date.")
    return result.dated(date_pregnancy("hc", hc_mm, pregnancy, error_mm))


def axis_ends_px(ellipse_px: Ellipse, pixel_aspect: float) -> list[list[float]]:
    """The calipers OFD, BPD, OFD, BPD. They are the axes in the body, which non-square pixels would skew."""
    upright = ellipse_px.transformed(affine.scaling(1, pixel_aspect))
    return list((upright.outline(4) / (1, pixel_aspect)).tolist())
