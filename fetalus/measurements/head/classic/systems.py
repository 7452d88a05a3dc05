"""The paper's systems A, B and C, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pipeline:
    trimesters: tuple[int, ...]  # that its forest is trained on; never an input when measuring
    feature_sizes_mm: tuple[float, ...]
    negative_distance_mm: float  # d_min
    radii_mm: tuple[float, float]  # r_min and r_max
    radial_step_mm: float  # S_dis
    skipped_mm: float
    working_mm: float  # the forest's pixel size: our choice
    trees: int = 10
    rays: int = 270


PIPELINES = {
    "all": Pipeline((1, 2, 3), (6, 20), 0, (5, 61), 0.4, 0, 0.4),
    "first": Pipeline((1,), (2.5, 0.5, 11), 0.2, (5, 18), 0.2, 0, 0.2),
    "later": Pipeline((2, 3), (7, 11), 0.2, (12, 61), 0.4, 5, 0.4),
    "second": Pipeline((2,), (7,), 0.1, (12, 50), 0.3, 5, 0.3),
    "third": Pipeline((3,), (9, 12), 0.1, (34, 61), 0.5, 10, 0.5),
}
SYSTEMS = {"classic-a": ("all",), "classic-b": ("first", "later"), "classic-c": ("first", "second", "third")}
