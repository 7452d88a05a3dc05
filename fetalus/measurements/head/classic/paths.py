"""The best closed path through a polar image, by dynamic programming."""

import numpy as np

from fetalus.arrays import Array


def best_closed_path(scores: Array, step_cost: float = 0.0) -> Array:
    """One column for each row, with the largest sum. It moves one column a row at most, all the way round."""
    scores = scores.astype(np.float32)
    columns = scores.shape[1]
    # First the best sum for every start at once, then the way back for the best start alone.
    totals = np.where(np.eye(columns, dtype=bool), np.float32(0), np.float32(-np.inf))
    for row in scores:
        totals = _advance(totals, step_cost) + row[:, None]
    column = int(np.diagonal(totals).argmax())
    history = [np.where(np.arange(columns) == column, np.float32(0), np.float32(-np.inf))]
    for row in scores[:-1]:
        history.append(_advance(history[-1], step_cost) + row)
    path = []
    for reached in reversed(history):
        path.append(column)
        column = max(
            (before for before in (path[-1], path[-1] - 1, path[-1] + 1) if 0 <= before < columns),
            key=lambda before: reached[before] - step_cost * (before != path[-1]),
        )
    return np.array(path[::-1])


def _advance(totals: Array, step_cost: float) -> Array:
    moved, best = totals - np.float32(step_cost), totals.copy()
    np.maximum(best[1:], moved[:-1], out=best[1:])
    np.maximum(best[:-1], moved[1:], out=best[:-1])
    return best
