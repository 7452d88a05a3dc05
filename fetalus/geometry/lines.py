"""Chords and angles."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fetalus.arrays import Array, Points

_NEARLY_LONGEST = 0.002  # of the length


def as_complex(points: Points) -> Array:
    """x + iy, so that dividing by a direction turns it onto the x axis and makes its length 1."""
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def longest_chord(starts: Points, ends: Points) -> Points:
    """The two ends of the longest line from one point set to another.

    Between round ends many chords are almost the longest. Their average keeps one pixel from turning the line.
    """
    lengths = np.hypot(starts[:, None, 0] - ends[:, 0], starts[:, None, 1] - ends[:, 1])
    weights = np.maximum(lengths / lengths.max() - (1 - _NEARLY_LONGEST), 0)
    chord = np.stack([weights.sum(axis=1) @ starts, weights.sum(axis=0) @ ends]) / weights.sum()
    span = chord[1] - chord[0]
    return np.asarray(chord.mean(axis=0) + np.outer([-0.5, 0.5], span * lengths.max() / np.hypot(*span)))


def tilt_deg(start: ArrayLike, end: ArrayLike) -> float:
    """From the horizontal, 0 to 90."""
    across, down = np.abs(np.subtract(end, start))
    return math.degrees(math.atan2(down, across))


def angle_deg(first: ArrayLike, vertex: ArrayLike, second: ArrayLike) -> float:
    """At the vertex, 0 to 180."""
    (ax, ay), (bx, by) = np.subtract(first, vertex), np.subtract(second, vertex)
    return math.degrees(math.atan2(abs(ax * by - ay * bx), ax * bx + ay * by))
