"""Published equations for the crown-rump length. Sources and ranges are in docs/dating.md."""

from math import exp, log, sqrt

from fetalus.growth.age import AgeEquation, around
from fetalus.growth.charts import Z_95, DicomCode
from fetalus.growth.references import References
from fetalus.growth.size import NormalCurves

_LARGEST_DATING_MM = 84.0


def _hadlock_days(mm: float) -> float:
    cm = mm / 10
    return 7 * exp(1.684969 + 0.315646 * cm - 0.049306 * cm**2 + 0.004057 * cm**3 - 0.000120456 * cm**4)


CRL = References(
    "CRL",
    {
        "intergrowth": AgeEquation(
            "Papageorghiou 2014, Ultrasound Obstet Gynecol 44:641",
            (15, _LARGEST_DATING_MM),
            lambda mm: 40.9041 + 3.21585 * sqrt(mm) + 0.348956 * mm,
            lambda mm, days: around(days, Z_95 * (2.39102 + 0.0193474 * mm)),
        ),
        "hadlock": AgeEquation(
            "Hadlock 1992, Radiology 182:501",
            (2, _LARGEST_DATING_MM),
            _hadlock_days,
            lambda _, days: around(days, 0.08 * days),
            is_table_checked=False,
            dicom=DicomCode("11910-7", "LN", "CRL, Hadlock 1992"),
        ),
        "robinson": AgeEquation(
            "Robinson and Fleming 1975, Br J Obstet Gynaecol 82:702",
            (5, _LARGEST_DATING_MM),
            lambda mm: 8.052 * sqrt(mm) + 23.73,
            lambda _, days: around(days, 4.7),
            dicom=DicomCode("11914-9", "LN", "CRL, Robinson 1975"),
        ),
        "verburg": AgeEquation(
            "Verburg 2008, Ultrasound Obstet Gynecol 31:388",
            (5, 70),
            lambda mm: 7 * exp(1.4653 + 0.001737 * mm + 0.2313 * log(mm)),
            lambda _, days: (days * exp(-0.0459 * Z_95), days * exp(0.0459 * Z_95)),
        ),
    },
    {
        "intergrowth": NormalCurves(
            (58, 105),
            lambda t: -50.6562 + 0.815118 * 7 * t + 0.00535302 * (7 * t) ** 2,
            lambda t: -2.21626 + 0.0984894 * 7 * t,
        )
    },
    dating_rank=0,
    may_lag_with_growth=False,
    second_chart="robinson",
    when_too_large=f"over {_LARGEST_DATING_MM:g} mm, date by HC",
)
