"""The simulated samples of the demo, of Slicer's Sample Data and of the self-tests."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fetalus.arrays import Array, Gray
from fetalus.images.headers import write_volume
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.phantoms.head import head_phantom


@dataclass(frozen=True)
class Sample:
    name: str
    task: str
    pixels: Gray
    pixel_size_mm: float
    true_mm: float

    @property
    def ijk_to_ras(self) -> Array:
        return np.diag([-self.pixel_size_mm, -self.pixel_size_mm, 1, 1])

    def save(self, path: Path) -> None:
        """As NRRD, which keeps the scale."""
        write_volume(self.pixels[None], self.ijk_to_ras, path)


def head_sample() -> Sample:
    phantom = head_phantom(1, hc_mm=175)
    return Sample("SimulatedHead", "hc", phantom.pixels, phantom.pixel_size_mm, phantom.hc_mm)


def fetus_sample() -> Sample:
    phantom = fetus_phantom(6, Pose(flexion_deg=8))  # real neutral necks are bent this much more than the simulator's
    return Sample("SimulatedFetus", "crl", phantom.pixels, phantom.pixel_size_mm, Pose().crl_mm)


def abdomen_sample() -> Sample:
    phantom = abdomen_phantom(1)
    return Sample("SimulatedAbdomen", "ac", phantom.pixels, phantom.pixel_size_mm, phantom.ac_mm)
