"""Published equations for the femur. Sources and ranges are in docs/dating.md."""

from math import exp

from fetalus.growth.age import AgeEquation, late_dating_limits
from fetalus.growth.charts import HADLOCK_1984, DicomCode
from fetalus.growth.references import References
from fetalus.growth.size import NormalCurves, QuantileCurves

# Kiserud 2017, release of March 2023
_WHO = {
    0.025: (-7.27187176976836, 1.28298928826162, -5.80601892487905e-2, 1.21314319801879e-3, -9.60171505470123e-6),
    0.05: (-7.07052933404414, 1.26780052700097, -5.77556347769781e-2, 1.21608381996396e-3, -9.70361787292646e-6),
    0.1: (-6.69175407354157, 1.22500911064189, -5.5920618206786e-2, 1.18320191905997e-3, -9.50365006831978e-6),
    0.25: (-6.07953118554742, 1.15245170563351, -5.25510654314434e-2, 1.11418613323875e-3, -8.9802280974713e-6),
    0.5: (-5.54922620776446, 1.09559990166124, -5.01310925949098e-2, 1.0678072569586e-3, -8.63970606288493e-6),
    0.75: (-4.68666987282664, 9.78111793398168e-1, -4.39319069083821e-2, 9.2346644003072e-4, -7.39427758542544e-6),
    0.9: (-4.31219596825529, 9.4038705308254e-1, -4.24709867520927e-2, 8.9977742409265e-4, -7.26284658350453e-6),
    0.95: (-4.12398207550525, 9.20344210800571e-1, -4.15728969581384e-2, 8.81055511995407e-4, -7.10843959625547e-6),
    0.975: (-3.64483930811801, 8.57028131514986e-1, -3.84005685481303e-2, 8.12062784461527e-4, -6.55932416998498e-6),
}

FL = References(
    "FL",
    {
        # The range is the study's 14 to 42 weeks.
        "hadlock": AgeEquation(
            HADLOCK_1984,
            (13.6, 82.1),
            lambda mm: 7 * (10.35 + 2.460 * mm / 10 + 0.170 * (mm / 10) ** 2),
            late_dating_limits,
            is_table_checked=False,
            dicom=DicomCode("11920-6", "LN", "FL, Hadlock 1984"),
        )
    },
    {
        "intergrowth": NormalCurves(
            (98, 280),
            lambda t: -39.9616 + 4.32298 * t - 0.0380156 * t**2,
            lambda t: exp(0.605843 - 42.0014 / t**2 + 0.00000917972 * t**3),
        ),
        "hadlock": NormalCurves(
            (84, 280),
            lambda t: 10 * (-3.91 + 0.427 * t - 0.0034 * t**2),
            lambda _: 3,
            dicom=DicomCode("33166-0", "LN", "FL by GA, Hadlock 1984"),
        ),
        "who": QuantileCurves((98, 280), _WHO, is_table_checked=False),
    },
    second_chart="hadlock",
    gives_due_date=False,
)
