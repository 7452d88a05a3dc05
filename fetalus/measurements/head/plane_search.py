"""Finds the HC plane in a volume: the skull as an ellipsoid, and the midline inside it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Array, Network, Progress
from fetalus.geometry.plane import Plane, unit
from fetalus.images.crops import Pyramid
from fetalus.images.volume import Volume
from fetalus.measurements.ellipses.detect import first_candidate

_SEED_NORMALS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (1, -1, 1), (-1, 1, 1), (1, 1, -1)]
_SEED_OFFSETS = (0, -0.12, 0.12, -0.24, 0.24)  # of the volume's extent
_SEED_CUT_PX = 190
_SEEDS_TRIED = 6
_RAYS = 900
_ON_SURFACE = 0.035  # of the radius
_SMALLEST_SUPPORT = 0.4  # share of the rays that meet bone on the ellipsoid
_LONGEST_ELLIPSOID = 1.8  # a stack of like frames makes a tube, which is no head


@dataclass(frozen=True)
class Ellipsoid:
    center: Array
    axes: Array  # one semi-axis a row, the longest first
    support: float = 0.0

    def points(self, unit_points: Array) -> Array:
        return np.asarray(self.center + unit_points @ self.axes)


def head_planes(network: Network, volume: Volume, progress: Progress) -> Iterator[Plane]:
    """The likeliest axial plane, then its near neighbors. Nothing, if the volume holds no skull."""
    seeds = _seeds(volume, network, progress)
    skulls = [skull for seed in seeds[:_SEEDS_TRIED] if (skull := _fit_skull(volume, seed))]
    progress(0.85)
    if not skulls:
        return
    skull = max(skulls, key=lambda skull: skull.support)
    aside = _midline_normal(volume, skull)
    forward = unit(skull.axes[0] - aside * (aside @ skull.axes[0]))
    up, radius = np.cross(forward, aside), np.linalg.norm(skull.axes[-1])
    for rise, nod in ((0, 0), (0.1, 0), (-0.1, 0), (0, 0.15), (0, -0.15), (0.2, 0), (-0.2, 0)):
        yield Plane.from_axes(skull.center + rise * radius * up, forward + nod * up, aside)


def _seeds(volume: Volume, network: Network, progress: Progress) -> list[Ellipsoid]:
    """Spheres around whatever looks like a head in a few dozen cuts, the most convincing first."""
    counts = np.array(volume.voxels.shape[::-1])
    center, extent = (volume.ijk_to_ras @ (*(counts - 1) / 2, 1))[:3], counts * volume.spacing
    found = []
    for index, direction in enumerate(_SEED_NORMALS):
        progress(0.7 * index / len(_SEED_NORMALS))
        local = unit(direction)
        normal = (volume.ijk_to_ras[:3, :3] / volume.spacing) @ local
        for offset in _SEED_OFFSETS:
            plane = Plane.from_normal(center + offset * np.linalg.norm(extent * local) * normal, normal)
            cut = volume.cut(plane, float(extent.max()) / _SEED_CUT_PX)
            if seen := first_candidate(network, Pyramid(cut.image.pixels)):
                ellipse = seen.ellipse_px
                radius = (ellipse.a + ellipse.b) / 2 * np.linalg.norm(cut.pixel_to_ras[:3, 0])
                found.append(
                    (seen.view_logit, Ellipsoid(cut.to_ras(np.array([ellipse.cx, ellipse.cy])), radius * np.eye(3)))
                )
    return [seed for _, seed in sorted(found, key=lambda pair: -pair[0])]


def _fit_skull(volume: Volume, guess: Ellipsoid) -> Ellipsoid | None:
    """Follow the thin bright ridge of bone along rays, in an ever narrower shell."""
    index = np.arange(_RAYS) + 0.5
    height, around = 1 - 2 * index / _RAYS, np.pi * (1 + 5**0.5) * index
    rays = np.column_stack([np.sqrt(1 - height**2) * np.cos(around), np.sqrt(1 - height**2) * np.sin(around), height])
    for reach in (0.55, 0.4, 0.3, 0.2, 0.12, 0.08):
        radii = np.arange(1 - reach - 0.1, 1 + reach + 0.1, 0.02)
        profiles = volume.sample(guess.points(rays[:, None] * radii[:, None])).astype(np.float32)
        smooth = profiles[:, :-2] + profiles[:, 1:-1] + profiles[:, 2:]
        ridge = smooth[:, 4:-4] - 0.7 * smooth[:, :-8] - 0.3 * smooth[:, 8:]
        fitted = _robust_ellipsoid(rays * radii[5 + ridge.argmax(axis=1), None], ridge.max(axis=1).clip(0))
        if fitted is None:
            return None
        _, lengths, directions = np.linalg.svd(fitted.axes @ guess.axes)
        guess = Ellipsoid(guess.points(fitted.center), lengths[:, None] * directions, fitted.support)
        if lengths[0] > _LONGEST_ELLIPSOID * lengths[2]:
            return None
    return guess if guess.support > _SMALLEST_SUPPORT else None


def _robust_ellipsoid(points: Array, strengths: Array) -> Ellipsoid | None:
    x, y, z = points.T
    terms = np.column_stack([x * x, y * y, z * z, 2 * x * y, 2 * x * z, 2 * y * z, 2 * x, 2 * y, 2 * z])
    weights = np.sqrt(strengths)
    for tolerance in (0.3, 0.2, 0.1, 0.06, 0.04, 0.03, 0.02):
        quadric = np.linalg.lstsq(terms * weights[:, None], weights, rcond=None)[0]
        off_surface = np.abs(terms @ quadric - 1) / 2
        weights = np.sqrt(strengths) / (1 + (off_surface / tolerance) ** 2)
    form = quadric[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]
    values, vectors = np.linalg.eigh(form)
    if values[0] < 1e-3:
        return None
    center = -np.linalg.solve(form, quadric[6:])
    axes = (vectors * np.sqrt((1 + center @ form @ center) / values)).T
    return Ellipsoid(center, axes, float(np.mean((off_surface < _ON_SURFACE) & (strengths > 0))))


def _midline_normal(volume: Volume, skull: Ellipsoid) -> Array:
    """A head is about as tall as wide, so only the falx, a thin bright sheet along its length, tells which."""
    forward, second, third = (unit(axis) for axis in skull.axes)
    length, _, radius = np.linalg.norm(skull.axes, axis=1)
    grid = np.stack(np.meshgrid(*[np.linspace(-0.8, 0.8, 29)] * 2), axis=-1).reshape(-1, 2)
    disk = grid[np.hypot(*grid.T) <= 0.8]

    def normal(roll: float, yaw: float) -> Array:
        return unit(np.cos(roll) * second + np.sin(roll) * third + yaw * forward)

    def sheet_contrast(roll: float, yaw: float, shift: float) -> float:
        aside = normal(roll, yaw)
        up = np.cross(forward, aside)
        sheet = skull.center + disk @ np.stack([length * np.cross(aside, unit(up)), radius * unit(up)])
        before, on, behind = volume.sample(sheet + radius * (shift + np.array([-0.08, 0, 0.08]))[:, None, None] * aside)
        return float(np.mean(on - np.maximum(before, behind).astype(np.float32)))

    starts = [(roll, 0.0, shift) for roll in np.radians(np.arange(0, 180, 3)) for shift in (-0.03, 0.0, 0.03)]
    best = np.array(max(starts, key=lambda start: sheet_contrast(*start)))
    for step in (0.04, 0.04, 0.02, 0.02, 0.01, 0.01, 0.005):
        best = max(
            [best, *(best + step * np.eye(3)), *(best - step * np.eye(3))], key=lambda trial: sheet_contrast(*trial)
        )
    return normal(best[0], best[1])
