"""Whether crown and rump are seen: from the mask's shape, both networks, and what a person vouches for."""

from collections.abc import Sequence

from fetalus.arrays import Points
from fetalus.images.scan import Image
from fetalus.measurements.crl.criteria import EndOpinion
from fetalus.measurements.crl.field import ends_cut_flat, ends_in_picture
from fetalus.measurements.crl.outline import Outline

_SURELY_WHOLE = 2.0  # head diameters; a trunk that leaves the plane ends plainly too, but sooner


def ends_seen(
    image: Image,
    outline: Outline,
    field: Points,
    opinions: Sequence[EndOpinion],
    has_landmarks: Sequence[bool],
    vouched: Sequence[bool],
) -> list[bool]:
    """An end that lies against the wall is flat, and may lack its landmark. It is seen if its skin is plain to see."""
    is_whole = outline.length >= _SURELY_WHOLE * outline.head_diameter
    in_picture, is_flat = ends_in_picture(image, outline), ends_cut_flat(outline, field)
    seen = []
    for end, opinion in enumerate(opinions):
        is_found = not opinion.is_hidden and (has_landmarks[end] or (opinion.is_clear and is_whole))
        seen.append(in_picture[end] and (opinion.is_clear or not is_flat[end]) and (is_found or vouched[end]))
    return seen
