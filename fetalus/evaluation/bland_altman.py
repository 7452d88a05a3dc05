"""The Bland-Altman plot of each method against the outlines."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fetalus import NOTICE
from fetalus.evaluation.head import Outcome
from fetalus.growth.charts import Z_95


def draw_bland_altman(methods: dict[str, list[Outcome]], path: Path) -> None:
    figure = Figure(figsize=(7, 0.4 + 3.4 * len(methods)), layout="constrained")
    for axes, (name, outcomes) in zip(figure.subplots(len(methods), squeeze=False)[:, 0], methods.items(), strict=True):
        differences, true_mm = (
            np.array([(o.errors["DF mm"], o.true_hc_mm) for o in outcomes if o.errors]).reshape(-1, 2).T
        )
        axes.scatter(true_mm + differences / 2, differences, s=12, color="#35618f")
        for z, style in ((0, "-"), (-Z_95, "--"), (Z_95, "--")) if len(differences) > 1 else ():
            level = differences.mean() + z * differences.std(ddof=1)
            axes.axhline(level, color="#a4161a", linestyle=style, linewidth=1)
            axes.annotate(f"{level:+.1f}", (1.01, level), xycoords=("axes fraction", "data"), va="center")
        axes.set(
            title=f"{name}, {len(differences)} heads",
            xlabel="Mean of both HCs (mm)",
            ylabel="Measured minus outlined (mm)",
        )
    figure.supxlabel(NOTICE, fontsize=8)
    with path.open("xb") as file:
        figure.savefig(file, format=path.suffix[1:] or "png", dpi=110)
