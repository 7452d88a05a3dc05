"""What the head network learns from, and in what shares."""

from collections import defaultdict

import numpy as np

from fetalus.datasets.head import HeadCase
from fetalus.images.crops import Pyramid
from fetalus.measurements.head.layout import LAYOUT
from fetalus.training import augment
from fetalus.training.ellipses.pictures import Picture
from fetalus.training.ellipses.samples import EllipseSamples
from fetalus.training.head.pictures import real_picture, repainted_picture, simulated_picture, volume_pictures
from fetalus.training.other_views import organ_or_fetus

_SHARES = {
    "outlined": 0.3,
    "outlined with landmarks": 0.11,
    "planes standard": 0.16,
    "planes nonstandard": 0.1,
    "planes unjudged": 0.025,
    "planes other": 0.13,
    "sagittal other": 0.04,
    "repainted": 0.05,
    "simulated": 0.06,
    "volume cuts": 0.07,
    "no anatomy": 0.01,
    "organs": 0.03,
}
_SEEDS_A_VOLUME = 4  # one is slow to make, and gives many cuts


def head_samples(cases: list[HeadCase], generated: int) -> EllipseSamples:
    groups: dict[str, list[Picture]] = defaultdict(list)
    for case in cases:
        picture = real_picture(case)
        outlined = "outlined with landmarks" if case.landmarks else "outlined"
        groups[outlined if case.ellipse_px else f"{case.source} {picture.view}"].append(picture)
    # Only in a long head does the ellipse say where the midline is.
    long_heads = [p for group in groups.values() for p in group if p.truth and p.truth.b < 0.88 * p.truth.a]
    rng = np.random.default_rng(0)
    for seed in range(augment.TRAINING_SEEDS_FROM, augment.TRAINING_SEEDS_FROM + generated):
        groups["simulated"].append(simulated_picture(seed, rng))
        groups["organs"].append(Picture(Pyramid(organ_or_fetus(seed, rng)), "other"))
        groups["no anatomy"].append(Picture(Pyramid(augment.no_anatomy((400, 300), rng)), "other"))
        if seed % _SEEDS_A_VOLUME == 0:
            groups["volume cuts"] += volume_pictures(seed, rng)
        if long_heads:
            groups["repainted"].append(repainted_picture(long_heads[rng.integers(len(long_heads))], rng))
    return EllipseSamples(groups, _SHARES, LAYOUT)
