"""How well two shapes agree."""

import cv2
import numpy as np

from fetalus.arrays import Array
from fetalus.geometry.ellipse import Ellipse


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
    outlines = [ellipse.outline(360).astype(np.float32) for ellipse in (first, second)]
    both, _ = cv2.intersectConvexConvex(*outlines)
    return float(2 * both / sum(map(cv2.contourArea, outlines)))


def hausdorff(first: Ellipse, second: Ellipse) -> float:
    ours, theirs = (ellipse.outline(1440) @ (1, 1j) for ellipse in (first, second))
    distances = np.abs(ours[:, None] - theirs)
    return float(max(distances.min(axis=0).max(), distances.min(axis=1).max()))
