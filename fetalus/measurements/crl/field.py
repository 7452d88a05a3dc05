"""Where on the screen the scanner shows tissue, and whether the fetus ends inside that."""

import cv2
import numpy as np

from fetalus.arrays import Points
from fetalus.geometry import affine
from fetalus.geometry.lines import as_complex
from fetalus.images.scan import Image
from fetalus.measurements.crl.outline import Outline

_WORKING_LENGTH_PX = 96  # the image is shrunk until the fetus is this long, so resolution does not matter
_AT_EDGE, _AROUND_END = 0.03, 0.08  # of the length
_FLAT_WITHIN, _FLAT_CUT = 0.008, 0.15  # of the length; a round end is that flat for about 0.1
SHORTEST_WHOLE_FETUS = 1.75  # head diameters


def scanned_field(image: Image, outline: Outline) -> Points:
    """The convex outline of the speckled area around the fetus, in square pixels. Failing that, the whole picture."""
    extent = np.multiply(image.size, (1, outline.pixel_aspect))
    size = np.maximum(np.rint(extent * min(1, _WORKING_LENGTH_PX / outline.length)), 1).astype(int)
    small = cv2.resize(image.pixels, tuple(size.tolist()), interpolation=cv2.INTER_AREA)
    to_small = affine.resizing(*(size / image.size)) @ affine.scaling(1, 1 / outline.pixel_aspect)
    # Panels and margins are flat, and text and rulers are thin.
    speckled = (cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) >= 2).view(np.uint8)
    fetus = np.zeros_like(small)
    cv2.fillConvexPoly(
        fetus, cv2.convexHull(np.rint(affine.apply(to_small, np.vstack(outline.edges))).astype(np.int32)), (1,)
    )
    tissue = cv2.morphologyEx(speckled | fetus, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    # Black fluid may part the walls from the fetus.
    near = cv2.dilate(fetus, np.ones((_WORKING_LENGTH_PX + 1, 11), np.uint8))
    _, parts = cv2.connectedComponents(tissue)
    field = np.isin(parts, np.unique(parts[near > 0])) & (tissue > 0)
    if np.count_nonzero(field) < 1.5 * np.count_nonzero(fetus):
        return np.asarray((np.multiply([(0, 0), (1, 0), (1, 1), (0, 1)], image.size) - 0.5) * (1, outline.pixel_aspect))
    return affine.apply(np.linalg.inv(to_small), cv2.convexHull(cv2.findNonZero(field.view(np.uint8)))[:, 0])


def ends_in_view(image: Image, outline: Outline, field: Points) -> tuple[bool, bool]:
    """For crown and rump, by the mask's shape alone."""
    crown, rump = np.greater(ends_in_picture(image, outline), ends_cut_flat(outline, field)).tolist()
    return crown, rump


def ends_in_picture(image: Image, outline: Outline) -> tuple[bool, bool]:
    """For crown and rump: false where the mask stops at the picture's edge, or too soon for a whole fetus."""
    inside = []
    for edge, end in zip(outline.edges, outline.ends, strict=True):
        near = edge[np.hypot(*(edge - end).T) < _AROUND_END * outline.length] / (1, outline.pixel_aspect)
        inside.append(not ((near < 0.5).any() or (near > np.subtract(image.size, 1.5)).any()))
    return inside[0], inside[1] and outline.length >= SHORTEST_WHOLE_FETUS * outline.head_diameter


def ends_cut_flat(outline: Outline, field: Points) -> list[bool]:
    """For crown and rump: whether the mask ends in a straight line at the field's edge."""
    return [
        cv2.pointPolygonTest(field.astype(np.float32), tuple(end), True) < _AT_EDGE * outline.length
        and _flat_run(edge, end - other) > _FLAT_CUT
        for edge, end, other in zip(outline.edges, outline.ends, outline.ends[::-1], strict=True)
    ]


def _flat_run(edge: Points, outward: Points) -> float:
    """The longest straight piece of an outline that faces roughly outward, as a part of `outward`'s length."""
    facing = as_complex(outward) * np.exp(1j * np.radians(np.linspace(-55, 55, 45)))
    turned = as_complex(edge)[:, None] / facing
    across = np.where(turned.real > turned.real.max(axis=0) - _FLAT_WITHIN, turned.imag, np.nan)
    return float((np.nanmax(across, axis=0) - np.nanmin(across, axis=0)).max())
