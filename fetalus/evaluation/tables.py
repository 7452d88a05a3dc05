"""Markdown tables, which read well in a terminal and go into the docs as they are."""

from collections.abc import Mapping, Sequence

import numpy as np


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    lines = (
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |" for row in cells
    )
    return "\n".join([title, "", *lines])


def mean_sd(values: Sequence[float], digits: int = 2) -> str:
    if not values:
        return "-"
    return f"{np.mean(values):.{digits}f}" + (f" ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else "")


def rate(flags: Sequence[bool]) -> str:
    return f"{100 * sum(flags) / len(flags):.1f}% ({sum(flags)}/{len(flags)})" if flags else "-"


def percent_errors(errors: Sequence[float]) -> str:
    """Median, mean and worst of relative errors."""
    sizes = 100 * np.abs(errors)
    return f"median {np.median(sizes):.2f}%, mean {sizes.mean():.2f}%, worst {sizes.max():.1f}%" if len(sizes) else "-"


def verdict_tables(pairs: Mapping[str, Sequence[tuple[bool, bool]]]) -> list[str]:
    """From the true and the given verdicts, by name. None without any."""
    rows = []
    for name, both in sorted(pairs.items()):
        sides = [[given == side for truth, given in both if truth == side] for side in (True, False)]
        rows.append([name, *map(rate, sides), f"{np.mean([np.mean(side) for side in sides if side]):.1%}"])
    header = ["Verdict", "Good ones passed", "Bad ones failed", "Balanced accuracy"]
    return [table("Against the model-labelled verdicts", header, rows)] if rows else []
