"""Where on a screen to look for ellipses."""

from collections.abc import Iterator

import numpy as np

from fetalus.arrays import Affine, Network
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import LARGE_SCREEN_PX, Pyramid, closer_crops, whole_crop
from fetalus.measurements.ellipses.crops import CROP_SIZE, GLANCE_SIZE
from fetalus.measurements.ellipses.detect import Candidate, candidates

_ROOM_FOR_ANOTHER = 1.1  # of an ellipse's own extent


def search(
    network: Network, least_logit: float, pyramid: Pyramid, pixel_aspect: float, is_careful: bool = False
) -> list[Candidate]:
    """Those that the network recognizes, the largest first. Care, for a faint outline, is no glance and two looks."""
    found = list[Candidate]()

    def look(crop: Affine, size: tuple[int, int]) -> None:
        for seen in candidates(network, pyramid, crop, size, found, 1 + is_careful, least_logit):
            if seen.view_logit > least_logit and not any(other.holds(seen.ellipse_px) for other in found):
                found.append(seen)

    for crop, size in _wide_crops(pyramid.size, pixel_aspect, may_glance=not is_careful):
        look(crop, size)
        if found:
            break
    if len(found) == 1 and (beside := _crop_beside(found[0].ellipse_px, pyramid.size, pixel_aspect)) is not None:
        look(beside, GLANCE_SIZE)
    return sorted(found, key=lambda seen: -seen.ellipse_px.perimeter)


def _wide_crops(
    size: tuple[int, int], pixel_aspect: float, may_glance: bool
) -> Iterator[tuple[Affine, tuple[int, int]]]:
    """Crop to image, and the crop's size: the cheapest first."""
    if may_glance and max(size) < LARGE_SCREEN_PX:
        yield whole_crop(size, GLANCE_SIZE, pixel_aspect), GLANCE_SIZE
    yield from ((crop, CROP_SIZE) for crop in closer_crops(size, CROP_SIZE, pixel_aspect))


def _crop_beside(found: Ellipse, image_size: tuple[int, int], pixel_aspect: float) -> Affine | None:
    """The other pane of a dual screen, if this ellipse keeps to one half and leaves room for a second."""
    low, high = found.outline(16).min(axis=0), found.outline(16).max(axis=0)
    for axis, side_px in enumerate(image_size):
        start, end = (high[axis], side_px) if low[axis] + high[axis] < side_px else (0, low[axis])
        if end - start > max(_ROOM_FOR_ANOTHER * (high - low)[axis], 0.45 * side_px):
            corner, size = [0.0, 0.0], list(image_size)
            corner[axis], size[axis] = start, int(end - start)
            return np.asarray(affine.translation(*corner) @ whole_crop((size[0], size[1]), GLANCE_SIZE, pixel_aspect))
    return None
