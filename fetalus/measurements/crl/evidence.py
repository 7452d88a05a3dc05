"""What to draw so that a user can see why a criterion passed or failed."""

import numpy as np

from fetalus.arrays import Points
from fetalus.measurements.crl.outline import outline_of
from fetalus.measurements.crl.posture import neck_of
from fetalus.measurements.crl.structures import GAP, PALATE
from fetalus.measurements.findings import Audit
from fetalus.measurements.parts import Evidence
from fetalus.measurements.shapes import LineKind, MaskKind

_SQUARE_SIDE = 0.15  # of the length


def evidence_for(criterion: str, audit: Audit, pixel_aspect: float) -> Evidence:
    labels, placed = audit.shapes.get(MaskKind.key), audit.shapes.get(LineKind.key)
    outline = None if labels is None else outline_of(labels, pixel_aspect)
    structure = {"neutral_position": GAP, "palate": PALATE}.get(criterion)
    ends = np.multiply(placed, (1, pixel_aspect)) if placed else outline.ends if outline else None
    path: list[Points] = []
    text = ""
    if ends is not None and audit.criteria:
        left, right = ends[ends[:, 0].argsort()]
        value, nape = audit.criteria[criterion].value or 0.0, outline.nape(ends) if outline else None
        if criterion == "horizontal":
            path, text = [right, left, np.array([right[0], left[1]])], f"{value:.0f}°"
        elif criterion == "magnification":
            below = ends[:, 1].max() + 0.25 * np.hypot(*(right - left))
            path, text = (
                [left, np.array([left[0], below]), np.array([right[0], below]), right],
                f"{value:.0%} of the width",
            )
        elif criterion.endswith("caliper"):
            square = _square_around(left, right) if criterion == "left_caliper" else _square_around(right, left)
            path, text = [*square, square[0]], f"clarity {value:.2f}"
        elif criterion == "neutral_position" and outline and (neck := neck_of(outline, ends)):
            path, text = list(neck.bend), f"{neck.angle_deg:.0f}°"
        elif criterion == "face_up" and outline and nape is not None:
            path, text = [nape, nape - outline.toward_back(ends) * outline.head_diameter * 1.1], "face"
    return Evidence((np.array(path) / (1, pixel_aspect),) if path else (), text, structure)


def _square_around(end: Points, other: Points) -> Points:
    along = (end - other) * _SQUARE_SIDE / 2
    across = along[::-1] * (-1, 1)
    return np.array([end - along - across, end + along - across, end + along + across, end - along + across])
