"""The shapes and landmarks that a mask of the four structures holds."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fetalus.arrays import Array, Gray, Points
from fetalus.geometry.lines import longest_chord
from fetalus.measurements.crl.structures import BODY, GAP, PALATE, head_pixels

_NECK_REACH = 0.02  # of the head's diameter: drawn masks often leave a hairline between head and body


@dataclass(frozen=True)
class Outline:
    """In square pixels: y is stretched by the pixel's aspect. Specks apart from the fetus are left out."""

    ends: Points  # crown and rump
    neck: Points | None  # both ends of the line where the head meets the body
    head_center: Array
    head_area: float
    body_area: float
    edges: tuple[Points, Points]  # of the head and of the body
    palate: Points  # pixel centers
    gap: Points
    pixel_aspect: float

    @property
    def head_diameter(self) -> float:
        return 2 * math.sqrt(self.head_area / math.pi)

    @property
    def length(self) -> float:
        return math.dist(*self.ends)

    def share_of_head(self, pixels: Points) -> float:
        return len(pixels) * self.pixel_aspect / self.head_area

    def nape(self, ends: Points) -> Array | None:
        return None if self.neck is None else self.neck[(self.neck @ self.toward_back(ends)).argmax()]

    def back_offset(self, ends: Points) -> Array:
        """From the face's side of the line through `ends` to the neck, at right angles to that line.

        The neck lies toward the back. The palate and the gap mark the front; without them, the line itself does.
        """
        along = (ends[1] - ends[0]) / math.dist(*ends)
        marks = [points.mean(axis=0) for points in (self.palate, self.gap) if len(points)]
        offset = (self.head_center if self.neck is None else self.neck.mean(axis=0)) - np.mean(marks or ends, axis=0)
        return np.asarray(offset - along * (offset @ along))

    def toward_back(self, ends: Points) -> Array:
        (x, y), offset = (ends[1] - ends[0]) / math.dist(*ends), self.back_offset(ends)
        return np.array([-y, x] if offset @ (-y, x) >= 0 else [y, -x])


def outline_of(labels: Gray, pixel_aspect: float = 1.0) -> Outline | None:
    """None unless there are both a head and a body."""
    x, y, width, height = cv2.boundingRect(labels)
    window, stretch = labels[y : y + height, x : x + width], np.array([1.0, pixel_aspect])
    head, body = _largest(head_pixels(window)), _largest(window == BODY)
    if head is None or body is None:
        return None

    def placed(points: Array | None) -> Points:
        return np.empty((0, 2)) if points is None else (points.reshape(-1, 2) + (x, y)) * stretch

    head_mask, body_mask = (
        cv2.drawContours(np.zeros_like(window), [edge], 0, (1,), cv2.FILLED) for edge in (head, body)
    )
    moments = cv2.moments(head_mask, binaryImage=True)
    ends = longest_chord(placed(cv2.convexHull(head)), placed(cv2.convexHull(body)))
    span = ends[1] - ends[0]
    # Outlines run through pixel centers, a little inside the true edge.
    ends += np.outer([-0.35, 0.35], span / np.hypot(*(span / stretch)))
    reach = 2 * math.ceil(_NECK_REACH * 2 * math.sqrt(moments["m00"] / math.pi)) + 1
    edge = body[:, 0]
    touching = placed(edge[cv2.dilate(head_mask, np.ones((reach, reach), np.uint8))[edge[:, 1], edge[:, 0]] > 0])
    return Outline(
        ends,
        _extremes(touching) if len(touching) > 1 else None,
        placed(np.array([moments["m10"], moments["m01"]]) / moments["m00"])[0],
        moments["m00"] * pixel_aspect,
        cv2.countNonZero(body_mask) * pixel_aspect,
        (placed(head), placed(body)),
        placed(cv2.findNonZero((window == PALATE).view(np.uint8) & head_mask)),
        placed(cv2.findNonZero((window == GAP).view(np.uint8))),
        pixel_aspect,
    )


def _largest(mask: Array) -> Array | None:
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0] if mask.size else ()
    largest = max(contours, key=cv2.contourArea, default=None)
    return largest if largest is not None and cv2.contourArea(largest) >= 9 else None


def _extremes(points: Points) -> Points:
    centered = points - points.mean(axis=0)
    direction = np.linalg.eigh(centered.T @ centered)[1][:, 1]
    along = centered @ direction
    return np.asarray(points.mean(axis=0) + np.outer([along.min(), along.max()], direction))
