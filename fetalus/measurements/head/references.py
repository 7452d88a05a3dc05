"""Published equations for the head. Sources and ranges are in docs/dating.md."""

from dataclasses import replace
from math import exp, log

from fetalus.growth.age import AgeEquation, around, late_dating_limits
from fetalus.growth.charts import HADLOCK_1984, DicomCode, OutsideChart
from fetalus.growth.references import References, Watched
from fetalus.growth.size import NormalCurves, QuantileCurves
from fetalus.measurements.head.who import WHO_COEFFICIENTS


def _hadlock_hc_limits(mm: float, days: float) -> tuple[float, float]:
    bands_weeks = ((144, 1.19), (219, 1.48), (280, 2.06), (325, 2.98))
    return around(days, 7 * next((weeks for top_mm, weeks in bands_weeks if mm <= top_mm), 3.20))


def outer_inner_bpd_mm(outer_outer_mm: float) -> float:
    """Hadlock and WHO put the far caliper inside the skull. The estimate is Wong's (2018)."""
    return -0.403458 + 0.9714153 * outer_outer_mm


def _only_outer_inner(size_mm: float, chart: str) -> float:
    if chart == "intergrowth":
        raise OutsideChart("INTERGROWTH-21st takes a BPD from outer to outer. Choose Hadlock or WHO.")
    return size_mm


HC = References(
    "HC",
    {
        "intergrowth": AgeEquation(
            "Papageorghiou 2016, Ultrasound Obstet Gynecol 48:719",
            (98, 300),
            lambda mm: exp(0.05970 * log(mm) ** 2 + 6.409e-9 * mm**3 + 3.3258),
            late_dating_limits,
        ),
        "hadlock": AgeEquation(
            HADLOCK_1984,
            (68, 360),
            lambda mm: 7 * (8.96 + 0.540 * mm / 10 + 0.0003 * (mm / 10) ** 3),
            _hadlock_hc_limits,
            dicom=DicomCode("11932-1", "LN", "HC, Hadlock 1984"),
        ),
    },
    {
        "intergrowth": NormalCurves(
            (98, 280),
            lambda t: -28.2849 + 1.69267 * t**2 - 0.397485 * t**2 * log(t),
            lambda t: 1.98735 + t**3 * (0.0136772 - 0.00726264 * log(t) + 0.000976253 * log(t) ** 2),
        ),
        "hadlock": NormalCurves(
            (84, 280),
            lambda t: 10 * (-11.48 + 1.56 * t - 0.0002548 * t**3),
            lambda _: 10,
            dicom=DicomCode("33173-6", "LN", "HC by GA, Hadlock 1984"),
        ),
        "who": QuantileCurves((98, 280), WHO_COEFFICIENTS["hc"]),
    },
    dating_rank=1,
    watched=Watched(under=(3,), over=()),
    when_too_small="date by CRL",
)

BPD = References(
    "BPD",
    {
        # The range is the study's 14 to 42 weeks.
        "hadlock": AgeEquation(
            HADLOCK_1984,
            (23.8, 101.7),
            lambda mm: 7 * (9.54 + 1.482 * mm / 10 + 0.1676 * (mm / 10) ** 2),
            late_dating_limits,
            is_table_checked=False,
        )
    },
    {
        "intergrowth": NormalCurves(
            (98, 280),
            lambda t: 5.60878 + 0.158369 * t**2 - 0.00256379 * t**3,
            lambda t: exp(0.101242 + t**3 * (0.00150557 - 0.000771535 * log(t) + 0.0000999638 * log(t) ** 2)),
        ),
        "hadlock": NormalCurves((84, 280), lambda t: 10 * (-3.08 + 0.41 * t - 0.000061 * t**3), lambda _: 3),
        "who": QuantileCurves((98, 280), WHO_COEFFICIENTS["bpd"], is_table_checked=False),
    },
    when_too_small="date by CRL",
    as_charted=lambda mm, chart: mm if chart == "intergrowth" else outer_inner_bpd_mm(mm),
    note_on=lambda mm: f"Hadlock and WHO take the BPD outer to inner, estimated as {outer_inner_bpd_mm(mm):.1f} mm.",
)
BPD_OUTER_INNER = replace(BPD, as_charted=_only_outer_inner, note_on=None)

OFD = References(
    "OFD",
    curves={
        "intergrowth": NormalCurves(
            (98, 280),
            lambda t: -12.4097 + 0.626342 * t**2 - 0.148075 * t**2 * log(t),
            lambda t: exp(-0.880034 + t**2 * (0.0631165 - 0.0317136 * log(t) + 0.00408302 * log(t) ** 2)),
        )
    },
)
