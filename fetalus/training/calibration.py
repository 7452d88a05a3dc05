"""Intervals from the errors on held-out cases."""

import math

import numpy as np

from fetalus.arrays import Array
from fetalus.measurements.parts import Tolerance

ENOUGH_CASES = 20  # below 19, no error is the 95% bound
_FLOOR_AS_SIZE_MM = 60.0  # errors grow with size, but not from zero


def conformal_bound(errors: Array) -> float:
    """Split conformal prediction: a new case's error stays below this with a chance of 95%."""
    return float(np.sort(errors)[math.ceil(0.95 * (len(errors) + 1)) - 1])


def fit_tolerance(measured_mm: Array, true_mm: Array) -> Tolerance:
    share = conformal_bound(np.abs(measured_mm - true_mm) / (measured_mm + _FLOOR_AS_SIZE_MM))
    return Tolerance(share * _FLOOR_AS_SIZE_MM, share)
