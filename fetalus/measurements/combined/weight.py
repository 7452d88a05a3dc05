"""The estimated weight and the ratios. Sources and ranges are in docs/dating.md."""

from collections.abc import Mapping
from math import exp, log, sqrt

from fetalus.growth.charts import DicomCode
from fetalus.growth.references import References, Watched
from fetalus.growth.size import LogLmsCurves, NormalCurves, QuantileCurves
from fetalus.measurements.parts import RATIOS, SUMMARY, Derived

# Kiserud 2017, release of March 2023
_WHO = {
    0.025: (-2.30518383014592e-1, 4.00511116318458e-1, -6.17993235833267e-3, 3.16595762972649e-5),
    0.05: (-1.62057103557898e-1, 3.93965369913166e-1, -5.79733056422172e-3, 2.55319128239087e-5),
    0.1: (-4.55887642525626e-2, 3.89314052082164e-1, -5.74527674062641e-3, 2.65557891064333e-5),
    0.25: (-1.2258767992062e-2, 3.93836404898322e-1, -5.92304885519551e-3, 2.8863017896588e-5),
    0.5: (1.57310086966445e-1, 3.83067935520509e-1, -5.54046846639963e-3, 2.46570062800598e-5),
    0.75: (2.93297386426919e-1, 3.76096229210412e-1, -5.29255036113726e-3, 2.18372277641981e-5),
    0.9: (3.53142227490073e-1, 3.76486874470206e-1, -5.28742945785833e-3, 2.14760212556463e-5),
    0.95: (2.85025055968914e-1, 3.90621472299378e-1, -5.82929182402995e-3, 2.79088693116937e-5),
    0.975: (4.08170594889372e-1, 3.81068214664342e-1, -5.50913922743603e-3, 2.46713147783532e-5),
}
_CODE = DicomCode("11727-5", "LN", "Estimated Weight")


def _from_three_g(mm: Mapping[str, float]) -> float:
    hc, ac, fl = (mm[key] / 10 for key in ("hc_mm", "ac_mm", "fl_mm"))
    return float(10 ** (1.326 + 0.0107 * hc + 0.0438 * ac + 0.158 * fl - 0.00326 * ac * fl))


def _from_four_g(mm: Mapping[str, float]) -> float:
    """The BPD is from outer to inner."""
    bpd, hc, ac, fl = (mm[key] / 10 for key in ("bpd_mm", "hc_mm", "ac_mm", "fl_mm"))
    return float(10 ** (1.3596 + 0.0064 * hc + 0.0424 * ac + 0.174 * fl + 0.00061 * bpd * ac - 0.00386 * ac * fl))


def _intergrowth_2020(t: float) -> tuple[float, float, float]:
    u = t / 10
    return (
        9.43643 + (9.41579 - 83.54220 * log(u)) / u**2,
        -2.42272 + 1.86478 * sqrt(t) - 1.93299e-5 * t**3,
        0.0193557 + (0.0310716 - 0.0657587 * log(u)) / u**2,
    )


def _hadlock_1991_g(t: float) -> float:
    return exp(0.578 + 0.332 * t - 0.00354 * t**2)


EFW = Derived(
    "efw",
    "EFW",
    _from_three_g,
    _CODE,
    SUMMARY,
    "g",
    remark="Hadlock's HC-AC-FL",
    references=References(
        "EFW",
        curves={
            "intergrowth": LogLmsCurves((126, 287), _intergrowth_2020),
            # Of the spreads that the paper states, only this one gives its table.
            "hadlock": NormalCurves(
                (70, 280),
                _hadlock_1991_g,
                lambda t: 0.13265 * _hadlock_1991_g(t),
                dicom=DicomCode("128041", "DCM", "FWP by GA, Hadlock 1991"),
            ),
            "who": QuantileCurves((98, 280), _WHO),
        },
        watched=Watched(),
    ),
    needs=("hc_mm", "ac_mm", "fl_mm"),
    equation=DicomCode("11746-5", "LN", "EFW by AC, FL, HC, Hadlock 1985"),
    error_share=0.15,  # against birth weight, so it holds the errors of measuring too
    for_chart={
        "hadlock": Derived(
            "efw",
            "EFW",
            _from_four_g,
            _CODE,
            unit="g",
            remark="Hadlock's BPD-HC-AC-FL",
            needs=("bpd_mm", "hc_mm", "ac_mm", "fl_mm"),
        )
    },
)


def _ratio(above: str, below: str, code: str) -> Derived:
    title, needs = f"{above}/{below}".upper(), (f"{above}_mm", f"{below}_mm")
    dicom = DicomCode(code, "LN", title)
    return Derived(
        f"{above}_{below}_ratio", title, lambda mm: mm[needs[0]] / mm[needs[1]], dicom, RATIOS, "ratio", needs=needs
    )


DERIVED = (EFW, _ratio("hc", "ac", "11947-9"), _ratio("fl", "ac", "11871-1"))
