"""All that has been published about one quantity, by chart. Nothing is read outside a chart's range."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from fetalus.growth.age import Age, AgeEquation
from fetalus.growth.charts import CHART_TITLES, OutsideChart, weeks_and_days
from fetalus.growth.size import Centile, Curves


@dataclass(frozen=True)
class Watched:
    """The centiles past which an exam remarks on a size. It also remarks on a steep fall between visits."""

    under: tuple[int, ...] = (3, 10)
    over: tuple[int, ...] = (90,)


@dataclass(frozen=True)
class References:
    title: str
    age_equations: Mapping[str, AgeEquation] = field(default_factory=dict)
    curves: Mapping[str, Curves] = field(default_factory=dict)
    # Among a pregnancy's measurements, the earliest of the lowest rank dates it. None never does.
    dating_rank: int | None = None
    may_lag_with_growth: bool = True  # False for one that is only taken long before 22 weeks, whatever the LMP says
    # Gives the age where the default chart does not cover the size, unless the user chose that chart.
    second_chart: str | None = None
    gives_due_date: bool = True
    watched: Watched | None = None
    when_too_small: str = ""  # advice
    when_too_large: str = ""
    # A size as that chart's calipers would have measured it. It may raise OutsideChart.
    as_charted: Callable[[float, str], float] = lambda size, _chart: size
    note_on: Callable[[float], str] | None = None

    def chart_for(self, size_mm: float, default: str) -> str:
        usual, second = self.age_equations.get(default), self.age_equations.get(self.second_chart or "")
        is_needed = second and (not usual or (second.covers(size_mm) and not usual.covers(size_mm)))
        return self.second_chart if is_needed and self.second_chart else default

    def age(self, size_mm: float, chart: str, error_mm: float = 0.0) -> Age:
        equation, size_mm = self.age_equations.get(chart), self.as_charted(size_mm, chart)
        if equation and equation.covers(size_mm):
            return equation.age(size_mm, error_mm)
        why = f"{CHART_TITLES[chart]} has no dating equation for the {self.title}."
        if equation:
            low, high = equation.range_mm
            advice = self.when_too_small if size_mm < low else self.when_too_large
            why = f"{CHART_TITLES[chart]} dates by {self.title} only from {low:g} to {high:g} mm"
            why += f": {advice}." if advice else "."
        others = ", ".join(CHART_TITLES[name] for name, other in self.age_equations.items() if other.covers(size_mm))
        raise OutsideChart(f"{why} You can choose a chart that covers this size: {others}." if others else why)

    def centile(self, size: float, days: float, chart: str) -> Centile:
        """The age must come from another source than this measurement."""
        curves = self.curves.get(chart)
        if curves is None:
            raise OutsideChart(f"{CHART_TITLES[chart]} has no centiles for the {self.title}.")
        if not curves.range_days[0] <= days <= curves.range_days[1]:
            low, high = map(weeks_and_days, curves.range_days)
            raise OutsideChart(f"{CHART_TITLES[chart]} has {self.title} centiles only from {low} to {high}.")
        return curves.centile(days, self.as_charted(size, chart))
