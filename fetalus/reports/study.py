"""Pass rates and agreement with manual values, over all inputs and for each group."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from fetalus.arrays import Record
from fetalus.exams.biometry import all_quantities
from fetalus.reports.agreement import Agreement
from fetalus.reports.pass_rates import PassRates
from fetalus.result import Result
from fetalus.rows import Listed

ALL = "all"
_MOST_PLOTTED = 2000  # points in one plot, evenly chosen
_MOST_PLOTS = 48


class Study:
    def __init__(self) -> None:
        self.overall = PassRates()
        self._groups: defaultdict[str, PassRates] = defaultdict(PassRates)
        self._pairs_mm: defaultdict[tuple[str, str | None], list[tuple[float, float]]] = defaultdict(list)

    def add(self, result: Result, listed: Listed) -> None:
        self.overall.add(result)
        if listed.group:
            self._groups[listed.group].add(result)
        for key in listed.manual_mm.keys() & result.quantities.keys():
            for group in {None, listed.group}:
                self._pairs_mm[key, group].append((result.quantities[key], listed.manual_mm[key]))

    @property
    def groups(self) -> dict[str, PassRates]:
        return dict(sorted(self._groups.items()))

    def agreements(self) -> list[dict[str, Any]]:
        """For each measure: that of all inputs, and then each group's."""
        return [
            {"quantity": quantity, "group": group or ALL, "pairs_mm": pairs_mm, "agreement": Agreement.of(pairs_mm)}
            for quantity in all_quantities()
            for group in (None, *self.groups)
            if len(pairs_mm := np.array(self._pairs_mm.get((quantity.key, group), [])))
        ]

    def plots(self) -> list[dict[str, Any]]:
        """Bland and Altman's. Those of all inputs come first."""
        plots = []
        for one in sorted(self.agreements(), key=lambda one: one["group"] != ALL)[:_MOST_PLOTS]:
            pairs_mm, agreement = one["pairs_mm"], one["agreement"]
            points = np.column_stack([pairs_mm.mean(axis=1), pairs_mm[:, 0] - pairs_mm[:, 1]])
            reach_mm = max(np.abs(points[:, 1]).max(), abs(agreement.lower_mm or 0), abs(agreement.upper_mm or 0), 0.1)
            ranges = {"low_mm": points[:, 0].min() - 1, "high_mm": points[:, 0].max() + 1, "reach_mm": 1.1 * reach_mm}
            plots.append(one | ranges | {"points": points[:: -(-len(points) // _MOST_PLOTTED)].tolist()})
        return plots

    def tables(self) -> dict[str, list[Record]]:
        """The rows of each file, by its name."""
        agreements = [
            {"measure": one["quantity"].name, "group": one["group"], **asdict(one["agreement"])}
            for one in self.agreements()
        ]
        groups = [{"group": name, **own.cells(list(self.overall.rates))} for name, own in self.groups.items()]
        return {"agreement.csv": agreements, "groups.csv": groups}
