"""The age from a head with its femur."""

from collections.abc import Callable
from dataclasses import replace
from math import exp, hypot, log
from typing import Any

from fetalus.growth.age import around, late_dating_limits
from fetalus.growth.references import References
from fetalus.measurements.head.references import HC
from fetalus.measurements.parts import Size, Sizes

_DAYS: dict[str, Callable[[float, float], float]] = {
    "intergrowth": lambda hc, fl: exp(0.03243 * log(hc) ** 2 + 0.001644 * fl * log(hc) + 3.813),
    "hadlock": lambda hc, fl: 7 * (11.19 + 0.070 * (hc / 10) * (fl / 10) + 0.263 * hc / 10),
}


def dating_references(size: Size, sizes: Sizes) -> tuple[References | None, tuple[str, ...]]:
    """Those by which a size dates, and the keys of any other sizes that they use."""
    if size.quantity.references is not HC or "fl_mm" not in sizes:
        return size.quantity.references, ()
    equations = {
        chart: replace(
            HC.age_equations[chart],
            **_with_femur(days, sizes["fl_mm"]),
            is_table_checked=chart == "intergrowth",
            dicom=None,
        )
        for chart, days in _DAYS.items()
    }
    return replace(HC, age_equations=equations, second_chart="hadlock"), ("fl_mm",)


def _with_femur(days_of: Callable[[float, float], float], femur: Size) -> dict[str, Any]:
    def limits(head_mm: float, days: float) -> tuple[float, float]:
        by_femur = days_of(head_mm, femur.value + femur.error) - days
        return around(days, hypot(late_dating_limits(head_mm, days)[1] - days, by_femur))

    return {"days": lambda head_mm: days_of(head_mm, femur.value), "limits": limits}
