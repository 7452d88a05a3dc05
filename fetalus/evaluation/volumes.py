"""Scores the head plane search on simulated volumes."""

import math
import time

import numpy as np

from fetalus.evaluation.tables import percent_errors, rate, table
from fetalus.measuring import Job, measure_volume
from fetalus.phantoms.head_volume import head_volume_phantom

_FIRST_SEED = 500_000


def volume_table(count: int) -> str:
    angles_deg, errors, seconds = [], [], []
    for seed in range(_FIRST_SEED, _FIRST_SEED + count):
        phantom = head_volume_phantom(seed, np.random.default_rng(seed).uniform(110, 320))
        start = time.perf_counter()
        result = measure_volume(phantom.volume, Job("hc")).result
        seconds.append(time.perf_counter() - start)
        if result.volume_plane and result.size_mm:
            angles_deg.append(
                math.degrees(math.acos(min(1, abs(np.dot(result.volume_plane.normal_ras, phantom.plane.normal_ras)))))
            )
            errors.append(result.size_mm / phantom.hc_mm - 1)
    hits = [angle <= 5 and abs(error) <= 0.02 for angle, error in zip(angles_deg, errors, strict=True)]
    rows = {
        "Plane within 5 degrees and HC within 2%": rate(hits + [False] * (count - len(hits))),
        "Refused": count - len(hits),
        "Plane error": f"median {np.median(angles_deg):.1f}, worst {max(angles_deg):.1f} degrees" if errors else "-",
        "HC error": percent_errors(errors),
        "Time": f"median {np.median(seconds):.2f}, worst {max(seconds):.2f} s",
    }
    return table(f"{count} simulated volumes of 200 x 200 x 200 voxels", ["What", "Result"], list(rows.items()))
