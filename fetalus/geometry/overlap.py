"""How well two shapes agree."""

import numpy as np

from fetalus.arrays import Array
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.lines import as_complex


def overlap_scores(found: Array, truth: Array) -> dict[str, float]:
    """Of two boolean masks. A score with nothing to divide by is 0."""
    both, found_area, true_area = (int(np.count_nonzero(mask)) for mask in (found & truth, found, truth))
    return {
        "dice": float(2 * both / max(found_area + true_area, 1)),
        "jaccard": float(both / max(found_area + true_area - both, 1)),
        "precision": float(both / max(found_area, 1)),
        "recall": float(both / max(true_area, 1)),
    }


def ellipse_dice(first: Ellipse, second: Ellipse) -> float:
    """Summed strip by strip, where the first is the unit circle. OpenCV's polygon intersection fails now and then."""
    other = second.transformed(np.linalg.inv(first.matrix))
    other_to_circle = np.linalg.inv(other.matrix)
    y = np.linspace(-1, 1, 2001)
    # On each strip, the other ellipse is where |x * step + start| <= 1.
    step, start = other_to_circle[:2, 0], affine.apply(other_to_circle, np.column_stack([0 * y, y]))
    middle = -(start @ step) / (step @ step)
    half = np.sqrt(np.maximum(middle**2 - ((start**2).sum(axis=1) - 1) / (step @ step), 0))
    own_half = np.sqrt(1 - y**2)
    shared = np.maximum(np.minimum(own_half, middle + half) - np.maximum(-own_half, middle - half), 0)
    return float(2 * shared.sum() * (y[1] - y[0]) / (np.pi * (1 + other.a * other.b)))


def hausdorff(first: Ellipse, second: Ellipse) -> float:
    ours, theirs = (as_complex(ellipse.outline(1440)) for ellipse in (first, second))
    distances = np.abs(ours[:, None] - theirs)
    return float(max(distances.min(axis=0).max(), distances.min(axis=1).max()))
