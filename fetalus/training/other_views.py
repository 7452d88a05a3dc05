"""Generated pictures that no measurement of the growth scan may take for its own."""

from fetalus.arrays import Gray
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.phantoms.organs import organ_phantom
from fetalus.phantoms.scanner import Rng


def organ_or_fetus(seed: int, rng: Rng) -> Gray:
    return organ_phantom(seed) if rng.random() < 0.8 else fetus_phantom(seed, Pose.random(rng), (400, 300)).pixels
