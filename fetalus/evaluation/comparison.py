"""Puts two models' score tables into one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fetalus.evaluation.tables import table


def side_by_side(tables_of: Mapping[str, Sequence[str]]) -> list[str]:
    """From each model's tables, as `table` writes them. Rows of one name come together, one for each model."""
    merged: dict[tuple[str, ...], dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for model, tables in tables_of.items():
        for text in tables:
            title, _, header, _, *rows = text.splitlines()
            for name, *scores in map(_cells, rows):
                merged[title, *_cells(header)][name].append([name, model, *scores])
    return [
        table(title, [first, "Model", *others], [row for same in rows.values() for row in same])
        for (title, first, *others), rows in merged.items()
    ]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.removeprefix("| ").removesuffix(" |").split(" | ")]
