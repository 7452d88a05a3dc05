"""The label values of a first-trimester mask."""

from fetalus.arrays import Array, Gray
from fetalus.images.masks import Structure

HEAD, BODY, PALATE, GAP = 1, 2, 3, 4
STRUCTURES = (
    Structure(HEAD, "head", (255, 214, 10), holds=(PALATE,)),
    Structure(BODY, "body", (64, 200, 120)),
    Structure(PALATE, "palate", (255, 105, 180)),
    Structure(GAP, "gap", (80, 170, 255)),
)


def head_pixels(labels: Gray) -> Array:
    return STRUCTURES[0].within(labels)
