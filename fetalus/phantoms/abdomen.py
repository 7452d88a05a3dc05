"""Simulated cuts across the trunk."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fetalus.arrays import Array, Gray, Point
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.phantoms.scanner import Fan, Rng, scan, smooth_noise, soft_step
from fetalus.phantoms.surroundings import womb_around

Level = Literal["standard", "kidneys", "heart"]
_FLUID, _BONE = 0.012, 0.9
_SPINE = ((-0.58, 0.0, 0.08, 0.07, 90), (-0.78, 0.12, 0.07, 0.04, -30), (-0.78, -0.12, 0.07, 0.04, 30))


@dataclass(frozen=True)
class AbdomenPhantom:
    pixels: Gray
    pixel_size_mm: float
    ellipse_px: Ellipse
    stomach_px: Point | None
    vein_px: Point | None

    @property
    def ac_mm(self) -> float:
        return self.ellipse_px.perimeter * self.pixel_size_mm


class _Trunk:
    """Tissue on the unit circle, whose -x is the spine."""

    def __init__(self, points: Array, surroundings: Array, rng: Rng) -> None:
        self._points, self.echo, self.bone = points, surroundings, np.zeros_like(surroundings)
        self._inner = points + 0.035 * np.stack(
            [smooth_noise(surroundings.shape, len(points) / 6, rng) for _ in "xy"], -1
        )

    def paint(self, part: Ellipse, echo: float | Array, is_exact: bool = False) -> None:
        inside = soft_step(part.signed_distance(self._points if is_exact else self._inner), 0.025)
        self.echo = self.echo + (echo - self.echo) * inside
        self.bone += inside * (np.mean(echo) >= _BONE)


def abdomen_phantom(
    seed: int,
    ac_mm: float = 150.0,
    size: tuple[int, int] = (800, 540),
    level: Level = "standard",
    has_stomach: bool = True,
    has_vein: bool = True,
    roundness: float | None = None,
) -> AbdomenPhantom:
    """`roundness` is the short axis over the long one. Stomach and vein lie at the standard level only."""
    rng = np.random.default_rng(seed)
    fan, radius_px = Fan.random(size, rng), size[1] * rng.uniform(0.24, 0.34)
    x, y = np.multiply(size, (rng.uniform(0.44, 0.56), rng.uniform(0.5, 0.56)))
    skin = Ellipse(x, y, radius_px, radius_px * (roundness or rng.uniform(0.86, 1)), rng.uniform(-40, 40))
    to_image = (
        skin.matrix @ affine.rotation(rng.normal(0, 35) + rng.choice([0, 180])) @ affine.scaling(1, rng.choice([-1, 1]))
    )
    echo, loss_per_px = womb_around(skin, fan, rng), np.zeros(size[::-1], np.float32)
    window = tuple(slice(max(int(middle - 1.1 * radius_px), 0), int(middle + 1.1 * radius_px)) for middle in (y, x))
    points = affine.apply(np.linalg.inv(to_image), pixel_grid(size)[window])
    trunk, liver = _Trunk(points, echo[window], rng), rng.uniform(0.1, 0.2)
    wall = rng.uniform(0.84, 0.91)
    mottled = np.exp(0.25 * smooth_noise(trunk.echo.shape, radius_px / 7, rng))
    for radius, strength in (
        (1, liver * rng.uniform(1.3, 2.6)),
        (0.955, liver * rng.uniform(0.4, 1)),
        (wall, liver * mottled),
    ):
        trunk.paint(Ellipse(0, 0, radius, radius, 0), strength, is_exact=True)
    landmarks: dict[str, Ellipse] = {}
    if level == "standard":
        if has_stomach:
            landmarks["stomach"] = _about(rng, 0.05, 0.48, 0.24, 0.15, 10)
        if has_vein:
            landmarks["vein"] = vein = _about(rng, 0.33, -0.03, 0.2, 0.04, 0)
            trunk.paint(_about(rng, vein.cx - vein.a, vein.cy - 0.12, 0.14, 0.04, 65, shift=0.01), _FLUID)
        for part in landmarks.values():
            trunk.paint(part, _FLUID)
    else:
        (_paint_kidneys if level == "kidneys" else _paint_heart)(trunk, liver * mottled, rng)
    trunk.paint(_about(rng, -0.38, 0.1, 0.05, 0.05, 0), _FLUID)  # the aorta
    for vertebra in _SPINE:
        trunk.paint(_about(rng, *vertebra, shift=0.01), _BONE)
    for side in (-1, 1) if level != "kidneys" else ():
        for middle_deg in side * (rng.uniform(75, 115) + np.arange(-3, 4) * rng.uniform(5, 10)):
            at = (wall + 0.01) * np.array([np.cos(np.radians(middle_deg)), np.sin(np.radians(middle_deg))])
            trunk.paint(Ellipse(at[0], at[1], 0.11, 0.025, middle_deg + 90), _BONE, is_exact=True)
    echo[window], loss_per_px[window] = trunk.echo, np.minimum(trunk.bone, 1) * rng.uniform(2, 10) / radius_px
    pixels = scan(echo, loss_per_px, fan, rng)
    places = {name: tuple(affine.apply(to_image, (part.cx, part.cy)).tolist()) for name, part in landmarks.items()}
    return AbdomenPhantom(pixels, ac_mm / skin.perimeter, skin, places.get("stomach"), places.get("vein"))


def _about(rng: Rng, x: float, y: float, a: float, b: float, angle_deg: float, shift: float = 0.05) -> Ellipse:
    dx, dy = rng.normal(0, shift, 2)
    return Ellipse(x + dx, y + dy, a * rng.uniform(0.7, 1.25), b * rng.uniform(0.75, 1.25), rng.normal(angle_deg, 15))


def _paint_kidneys(trunk: _Trunk, tissue: Array, rng: Rng) -> None:
    bowel = np.exp(0.55 * smooth_noise(tissue.shape, len(tissue) / 26, rng))
    trunk.paint(_about(rng, 0.25, 0, 0.5, 0.58, 0), 1.3 * tissue * bowel)
    for side in (-1, 1):
        kidney = _about(rng, -0.42, 0.4 * side, 0.25, 0.22, 0, shift=0.02)
        for share, echo in ((1.1, 1.9 * tissue), (1, 0.6 * tissue), (0.22, _FLUID)):
            trunk.paint(Ellipse(kidney.cx, kidney.cy, share * kidney.a, share * kidney.b, kidney.angle_deg), echo)


def _paint_heart(trunk: _Trunk, tissue: Array, rng: Rng) -> None:
    trunk.paint(Ellipse(0, 0, 0.82, 0.82, 0), 1.5 * tissue)
    heart = _about(rng, 0.22, 0.12, 0.6, 0.48, 45)
    trunk.paint(heart, 0.8 * tissue)
    for along, across in ((0.3, 0.42), (0.3, -0.42), (-0.52, 0.38), (-0.52, -0.38)):
        chamber = Ellipse(along, across, 0.45 if along > 0 else 0.3, 0.3, 0)
        trunk.paint(chamber.transformed(heart.matrix), _FLUID)
