"""Published equations for the abdomen. Sources and ranges are in docs/dating.md."""

from math import log

from fetalus.growth.age import AgeEquation, late_dating_limits
from fetalus.growth.charts import HADLOCK_1984, DicomCode
from fetalus.growth.references import References, Watched
from fetalus.growth.size import NormalCurves, QuantileCurves

# Kiserud 2017, release of March 2023
_WHO = {
    0.025: (1.19202778944614, 3.14756681991964e-1, -8.01581308902169e-3, 7.51395976546808e-5),
    0.05: (1.09869954558741, 3.30079995799838e-1, -8.62095843727276e-3, 8.25440120054722e-5),
    0.1: (1.24418122481299, 3.16315401650234e-1, -8.14092689297361e-3, 7.72501495178619e-5),
    0.25: (1.44520878528145, 2.99433786203949e-1, -7.59672485585945e-3, 7.1668993412344e-5),
    0.5: (1.58552931028045, 2.89936781915424e-1, -7.32651929135797e-3, 6.9261631643994e-5),
    0.75: (1.71452506914277, 2.81367067786763e-1, -7.08195596502471e-3, 6.7086230433841e-5),
    0.9: (1.78078382317074, 2.79278890414784e-1, -7.0643788983289e-3, 6.75104548969352e-5),
    0.95: (1.83213806223649, 2.77106952998102e-1, -7.03388540291938e-3, 6.76124200964958e-5),
    0.975: (2.03674472691951, 2.57138461817474e-1, -6.34918788914223e-3, 6.0053745113196e-5),
}

AC = References(
    "AC",
    {
        # The range is the study's 14 to 42 weeks.
        "hadlock": AgeEquation(
            HADLOCK_1984,
            (75.2, 380.5),
            lambda mm: 7 * (8.14 + 0.753 * mm / 10 + 0.0036 * (mm / 10) ** 2),
            late_dating_limits,
            is_table_checked=False,
            dicom=DicomCode("11892-7", "LN", "AC, Hadlock 1984"),
        )
    },
    {
        "intergrowth": NormalCurves(
            (98, 280),
            lambda t: -81.3243 + 11.6772 * t - 0.000561865 * t**3,
            lambda t: -4.36302 + 0.121445 * t**2 - 0.0130256 * t**3 + 0.00282143 * t**3 * log(t),
        ),
        "hadlock": NormalCurves(
            (84, 280),
            lambda t: 10 * (-13.3 + 1.61 * t - 0.00998 * t**2),
            lambda _: 13.4,
            dicom=DicomCode("33146-2", "LN", "AC by GA, Hadlock 1984"),
        ),
        "who": QuantileCurves((98, 280), _WHO, is_table_checked=False),
    },
    second_chart="hadlock",
    gives_due_date=False,
    watched=Watched(),
)
