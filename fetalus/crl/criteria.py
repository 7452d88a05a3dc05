"""The seven criteria of Cengiz, Hamdi and Yaqub (2022). docs/crl.md gives the source of each threshold."""

import math

import cv2
import numpy as np

from fetalus.arrays import Points
from fetalus.crl.outline import Outline
from fetalus.geometry import affine
from fetalus.geometry.lines import angle_deg, tilt_deg
from fetalus.images.scan import Image
from fetalus.result import Verdict

CRITERIA = {
    "neutral_position": "Neutral position",
    "horizontal": "Horizontal",
    "palate": "Palate",
    "magnification": "Magnification",
    "left_caliper": "Left caliper",
    "right_caliper": "Right caliper",
    "face_up": "Face up",
}
VALUE_FORMATS = dict(
    zip(CRITERIA, ("{:.1%}", "{:.0f}°", "{:.1%}", "{:.0%}", "{:.2f}", "{:.2f}", "{:+.2f}"), strict=True)
)
PASS_MARK = 4
NEEDED_FOR_DATING = ("neutral_position", "left_caliper", "right_caliper")
CALIPER_SQUARE = 0.1  # its side, as a part of the length

_NEUTRAL_GAP = (0.004, 0.045)  # of the head's area
_NEUTRAL_ANGLE_DEG = (118, 148)
_NARROW_GAP, _BENT_ANGLE_DEG = 0.01, 128  # neither is flexed alone, but both together are
_LARGEST_TILT_DEG = 15
_SMALLEST_PALATE = 0.003  # of the head's area
_SMALLEST_WIDTH_SHARE = 0.6
_SMALLEST_CONTRAST = 0.45
_SQUARE_SAMPLES = 20
_NO_MASK = Verdict(
    False, None, "Not judged, because head and body are not outlined. Judge it yourself, or draw the mask."
)


def judge(
    image: Image, ends: Points, outline: Outline | None, pane_width: float, pixel_aspect: float, seen: tuple[bool, bool]
) -> dict[str, Verdict]:
    """`ends` are crown and rump in square pixels, and `seen` says whether each is in view."""
    calipers = [
        _caliper(edge_contrast(image, end, other, pixel_aspect), name, is_seen)
        for end, other, name, is_seen in zip(ends, ends[::-1], ("crown", "rump"), seen, strict=True)
    ]
    left, right = calipers if ends[0, 0] <= ends[1, 0] else calipers[::-1]
    return {
        "neutral_position": _posture(outline, ends) if outline else _NO_MASK,
        "horizontal": _horizontal(tilt_deg(*ends)),
        "palate": _palate(outline.share_of_head(outline.palate)) if outline else _NO_MASK,
        "magnification": _magnification(float(np.ptp(ends[:, 0])) / pane_width),
        "left_caliper": left,
        "right_caliper": right,
        "face_up": _face_up(outline, ends) if outline else _NO_MASK,
    }


def caliper_square(end: Points, other: Points) -> Points:
    """The corners of the square in which an end's edge is judged."""
    along = (end - other) * CALIPER_SQUARE / 2
    across = along[::-1] * (-1, 1)
    return np.array([end - along - across, end + along - across, end + along + across, end - along + across])


def edge_contrast(image: Image, end: Points, other: Points, pixel_aspect: float) -> float:
    """How much darker it gets just outside the skin: 0 for no edge, 1 for black fluid."""
    fine = _SQUARE_SAMPLES * math.ceil(CALIPER_SQUARE * math.dist(end, other) / _SQUARE_SAMPLES + 1e-6)
    x, y = (end - other) * CALIPER_SQUARE / fine
    to_image = affine.scaling(1, 1 / pixel_aspect) @ np.array([[x, -y, end[0]], [y, x, end[1]], [0, 0, 1]])
    to_image = to_image @ np.linalg.inv(affine.from_center((fine, fine)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(image.pixels, to_image[:2], (fine, fine), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    square = cv2.resize(square.astype(np.float32), (_SQUARE_SAMPLES, _SQUARE_SAMPLES), interpolation=cv2.INTER_AREA)
    # The median across the edge is blind to a burned-in caliper and its dotted line.
    profile = np.median(square, axis=0)
    inside, outside = np.convolve(profile[2:11], np.ones(4) / 4, "valid").max(), profile[11:16].mean()
    return float(max(0.0, inside - outside) / max(inside, 20.0))


def _posture(outline: Outline, ends: Points) -> Verdict:
    nape = outline.nape(ends)
    if nape is None:
        return Verdict(False, None, "Not judged, because head and body do not meet. Correct the mask at the neck.")
    gap, angle = outline.share_of_head(outline.gap), angle_deg(ends[0], nape, ends[1])
    measured = f"the gap under the chin is {gap:.1%} of the head and the body's angle is {angle:.0f} degrees"
    if angle > _NEUTRAL_ANGLE_DEG[1] or gap > _NEUTRAL_GAP[1]:
        return Verdict(False, gap, f"Extended: {measured}, so the CRL reads long; wait until the fetus relaxes.")
    if angle < _NEUTRAL_ANGLE_DEG[0] or gap < _NEUTRAL_GAP[0] or (gap < _NARROW_GAP and angle < _BENT_ANGLE_DEG):
        return Verdict(
            False, gap, f"Flexed: {measured}, so the CRL reads short; wait for fluid between chin and chest."
        )
    return Verdict(True, gap, f"Neutral: {measured}.")


def _horizontal(tilt: float) -> Verdict:
    if tilt <= _LARGEST_TILT_DEG:
        return Verdict(True, tilt, f"Tilted {tilt:.0f} degrees, which is within {_LARGEST_TILT_DEG}.")
    digits = 1 if tilt < _LARGEST_TILT_DEG + 1 else 0
    return Verdict(
        False,
        tilt,
        f"Tilted {tilt:.{digits}f} degrees; bring the fetus within {_LARGEST_TILT_DEG} degrees of horizontal.",
    )


def _palate(share: float) -> Verdict:
    if share >= _SMALLEST_PALATE:
        return Verdict(True, share, "The palate is seen, so the plane is mid-sagittal.")
    return Verdict(False, share, "No palate is seen; move to the midline, where it shows as a bright bar.")


def _magnification(share: float) -> Verdict:
    if share > _SMALLEST_WIDTH_SHARE:
        return Verdict(True, share, f"The fetus spans {share:.0%} of the scan's width.")
    return Verdict(
        False, share, f"The fetus spans {share:.0%} of the scan's width; zoom in to over {_SMALLEST_WIDTH_SHARE:.0%}."
    )


def _caliper(contrast: float, name: str, is_seen: bool) -> Verdict:
    if not is_seen:
        return Verdict(False, contrast, f"The {name} is out of view; zoom out or move the probe toward it.")
    if contrast >= _SMALLEST_CONTRAST:
        return Verdict(True, contrast, f"The skin at the {name} stands out clearly.")
    return Verdict(
        False, contrast, f"The skin at the {name} is unclear; find a view with fluid beyond it, or adjust the gain."
    )


def _face_up(outline: Outline, ends: Points) -> Verdict:
    offset = outline.back_offset(ends)
    depth = math.copysign(math.hypot(*offset), offset[1]) / math.dist(*ends)
    if depth > 0:
        return Verdict(True, depth, "The fetus faces the probe.")
    return Verdict(
        False, depth, "The fetus faces away from the probe; wait for it to turn, or scan from the other side."
    )
