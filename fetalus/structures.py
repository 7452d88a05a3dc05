"""The label values of a first-trimester mask."""

from fetalus.arrays import Array, Gray

HEAD, BODY, PALATE, GAP = 1, 2, 3, 4
STRUCTURES = {HEAD: "head", BODY: "body", PALATE: "palate", GAP: "gap"}
STRUCTURE_COLORS = {HEAD: (255, 214, 10), BODY: (64, 200, 120), PALATE: (255, 105, 180), GAP: (80, 170, 255)}


def structure_mask(labels: Gray, label: int) -> Array:
    """The head includes the palate that lies in it."""
    mask: Array = (labels == label) | ((labels == PALATE) & (label == HEAD))
    return mask
