"""A simulated 3D scan of a head in any pose, with neck, face and shadows."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from fetalus.geometry.plane import Plane
from fetalus.images.volume import Volume
from fetalus.phantoms.head_anatomy import HeadShape
from fetalus.phantoms.scanner import compress, soft_step


@dataclass(frozen=True)
class VolumePhantom:
    volume: Volume
    plane: Plane
    hc_mm: float


def head_volume_phantom(seed: int, hc_mm: float = 175.0, voxels: int = 200) -> VolumePhantom:
    """A cube. The sound travels along j."""
    rng = np.random.default_rng(seed)
    shape = HeadShape.random(hc_mm, rng)
    radius_mm = shape.semi_axes_mm[0]
    voxel_mm = radius_mm * rng.uniform(2.8, 3.6) / voxels
    ijk_to_ras = np.diag([-voxel_mm, -voxel_mm, voxel_mm, 1.0])
    center = ijk_to_ras[:3, :3] @ (voxels * rng.uniform(0.44, 0.56, 3))
    head_axes = Rotation.from_quat(rng.standard_normal(4)).as_matrix()  # forward, aside and up, one a row
    steps = (head_axes @ ijk_to_ras[:3, :3]).T[:, None] * np.arange(voxels)[:, None]
    along_i, along_j, along_k = steps.astype(np.float32)
    points_mm = along_i + along_j[:, None] + (along_k - (head_axes @ center).astype(np.float32))[:, None, None]

    def cloud(cells: int) -> np.ndarray:
        return np.asarray(ndimage.zoom(rng.standard_normal((cells,) * 3, dtype=np.float32), voxels / cells, order=1))

    from_sac = np.linalg.norm((points_mm - rng.normal(0, 0.2 * radius_mm, 3).astype(np.float32)) / radius_mm, axis=-1)
    fluid = soft_step(from_sac + 0.25 * cloud(5) - 1.3, 0.06)
    around = 0.15 * np.exp(0.4 * cloud(10)) * (1 - fluid) + 0.006
    echo, loss_per_mm = shape.paint(points_mm, (head_axes @ (0, -1, 0)).astype(np.float32), around, rng)
    shade = np.exp(-ndimage.uniform_filter(np.cumsum(loss_per_mm, axis=1) * np.float32(voxel_mm), (3, 1, 3)))
    speckle = ndimage.uniform_filter(rng.standard_exponential(echo.shape, dtype=np.float32), (2, 1, 2)) ** np.float32(
        0.6
    )
    amplitude = (ndimage.gaussian_filter(echo, (0.7, 0.5, 0.7)) * shade + np.float32(0.004)) * speckle
    return VolumePhantom(Volume(compress(amplitude, rng), ijk_to_ras), Plane.from_axes(center, *head_axes[:2]), hc_mm)
