"""A first-trimester fetus in profile, as polygons: face up, from the crown at (0, 0) to the rump near (1, 0)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fetalus.arrays import Array, Points
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.lines import as_complex
from fetalus.phantoms.scanner import Rng

EIGHT_WEEKS_MM = 18.0
NAPE, THROAT, CHIN = (0.42, 0.19), (0.46, 0.0), (0.485, -0.06)
# fmt: off
_HEAD = [
    NAPE, (0.33, 0.195), (0.21, 0.19), (0.1, 0.15), (0.025, 0.08), (-0.005, -0.01), (0.015, -0.105), (0.08, -0.185),
    (0.17, -0.23), (0.26, -0.23), (0.32, -0.2), (0.345, -0.165), (0.395, -0.205), (0.405, -0.155), (0.445, -0.155),
    (0.445, -0.115), (0.475, -0.11), (0.495, -0.06), (0.47, -0.025), THROAT,
]
_BODY = [
    THROAT, (0.52, -0.015), (0.59, -0.065), (0.67, -0.1), (0.75, -0.11), (0.83, -0.095), (0.89, -0.065), (0.95, -0.055),
    (0.99, -0.025), (1.005, 0.025), (0.99, 0.08), (0.935, 0.13), (0.84, 0.17), (0.72, 0.195), (0.57, 0.2), NAPE,
]
# fmt: on
_SPINE = [(0.36, 0.12), (0.47, 0.14), (0.6, 0.15), (0.73, 0.145), (0.85, 0.12), (0.95, 0.07)]

Part = tuple[Points, float]  # a polygon, and its echo as a multiple of the body's


@dataclass(frozen=True)
class FetusShape:
    head: Points  # from the nape over the crown to the throat
    body: Points  # from the throat around the rump to the nape
    chin: Points
    palate: Points | None
    inside: list[Part]
    attached: list[Part]  # limbs and cord, which are neither head nor body

    def moved(self, move: Callable[[Points], Points]) -> "FetusShape":
        return FetusShape(
            move(self.head),
            move(self.body),
            move(self.chin),
            None if self.palate is None else move(self.palate),
            [(move(polygon), echo) for polygon, echo in self.inside],
            [(move(polygon), echo) for polygon, echo in self.attached],
        )


def youth_of(crl_mm: float) -> float:
    """From 0 at 11 weeks and on to 1 at 8 weeks and before."""
    return float(np.interp(crl_mm, (EIGHT_WEEKS_MM, 46), (1, 0)))


def random_fetus(crl_mm: float, flexion_deg: float, has_palate: bool, rng: Rng) -> FetusShape:
    """Negative flexion extends the neck."""
    head, youth = np.array(_HEAD), youth_of(crl_mm)
    # A cut beside the midline, or a young face, has no nose and lips.
    for _ in range(int(6 * youth) + (0 if has_palate else rng.integers(0, 3))):
        head[10:-2] = (head[9:-3] + 2 * head[10:-2] + head[11:-1]) / 4
    body = np.array(_BODY)
    body[6:12] += rng.normal(0, 0.009, (6, 2))
    palate = _tube([(0.325, -0.05), (0.36, -0.085 + rng.normal(0, 0.005)), (0.41, -0.12)], rng.uniform(0.011, 0.017))
    inside = _head_parts(head, youth, rng) + _trunk_parts(youth, rng)
    shape = FetusShape(_rounded(head), _rounded(body), np.array([CHIN]), None, inside, _limbs_and_cord(youth, rng))
    if has_palate:
        shape = replace(shape, palate=palate, inside=[*inside, (palate, rng.uniform(3, 7))])
    if crl_mm < EIGHT_WEEKS_MM:
        shape = _before_limbs(shape, rng.uniform(0.5, 1) * (1 - crl_mm / EIGHT_WEEKS_MM))
    return shape.moved(_build(youth, rng)).moved(_posture(flexion_deg, rng))


def _before_limbs(shape: FetusShape, slimming: float) -> FetusShape:
    """At 7 weeks an embryo is a slim bean: its head is hardly deeper than its trunk, and its limbs are not seen."""

    def move(points: Points) -> Points:
        x, y = points.T
        back = NAPE[1]
        return np.column_stack([x, back + (y - back) * (1 - slimming * (0.5 - 0.35 * _ramp(x, 0.35, 0.6)))])

    return replace(shape, attached=[]).moved(move)


def _build(youth: float, rng: Rng) -> Callable[[Points], Points]:
    head_size, trunk_depth = rng.uniform(0.86, 1.04) + 0.06 * youth, rng.uniform(0.88, 1.15) + 0.2 * youth
    taper, waist = rng.uniform(-0.3, 0.12) + 0.15 * youth, youth * rng.uniform(0, 0.07)
    centers, pushes = rng.uniform((0, -0.25), (1, 0.25), (8, 2)), rng.normal(0, 0.013 + 0.008 * youth, (8, 2))
    neck = np.array([0.44, 0.12])

    def move(points: Points) -> Points:
        x, y = points.T
        in_trunk = _ramp(x, 0.42, 0.62)
        depth = head_size + in_trunk * (trunk_depth * (1 - taper * _ramp(x, 0.75, 1.0)) - head_size)
        sized = neck + (points - neck) * np.column_stack([np.where(x < neck[0], head_size, 1), depth])
        sized[:, 1] -= waist * np.exp(-(((x - 0.44) / 0.07) ** 2)) * _ramp(y, 0.05, 0.2)
        return np.asarray(sized + np.exp(-((points[:, None] - centers) ** 2).sum(-1) / 0.04) @ pushes)

    return move


def _posture(flexion_deg: float, rng: Rng) -> Callable[[Points], Points]:
    nod, curl = np.radians(0.55 * flexion_deg), np.radians(0.8 * flexion_deg + rng.normal(3, 6))

    def move(points: Points) -> Points:
        z = as_complex(points)
        # The border between head and trunk leans, so that the chin turns with the head.
        along = points[:, 0] + 0.45 * np.minimum(points[:, 1], 0)
        for pivot, turn in (
            (0.66 + 0.1j, -0.8 * curl * _ramp(along, 0.5, 0.86)),
            (0.42 + 0.13j, nod * (1 - _ramp(along, 0.46, 0.51))),
        ):
            z = pivot + (z - pivot) * np.exp(1j * turn)
        return np.column_stack([z.real, z.imag])

    return move


def _head_parts(head: Points, youth: float, rng: Rng) -> list[Part]:
    middle = np.array([0.22, -0.02])
    skull = middle + (head - middle) * rng.uniform(0.9, 0.95)
    bone = 1 + (1 - youth) * rng.uniform(1.5, 6)
    brain = _rounded(np.vstack([skull[1:11], [(0.3, -0.05), (0.35, 0.08)], skull[1:2]]))
    parts = [(brain, rng.uniform(0.15, 0.6) + 0.4 * youth)]
    parts += _ovals(
        [(0.17, -0.1, 0.08, 0.045, 0.3, 2.2), (0.19, 0.02, 0.05, 0.04, 0.1, 0.5), (0.1, 0.05, 0.04, 0.03, 0.05, 0.6)],
        rng,
    )
    parts += [
        (_tube([(0.2, y), (0.27, y + 0.025), (0.34, y + 0.025)], 0.004), rng.uniform(0.6, 2.5))
        for y in (0.06, 0.1, 0.125)
    ]
    parts += [(_tube(skull[7:11], 0.009), bone), (_tube(skull[1:4], 0.007), bone * rng.uniform(0.4, 1))]
    parts += [(_tube(skull[3:8], 0.006), rng.uniform(0.4, 1.8))]
    parts += _ovals(
        [
            (0.45, -0.06, 0.016, 0.012, 1, bone),
            (0.365, -0.16, 0.02, 0.006, 1, bone),
            (0.39, -0.03, 0.04, 0.012, 0.2, 1),
        ],
        rng,
    )
    if youth > 0.3:
        vesicles = [
            (0.12, 0.08, 0.07, 0.04, 0.03, 0.2),
            (0.08, -0.05, 0.04, 0.035, 0.03, 0.5),
            (0.21, -0.13, 0.05, 0.04, 0.05, 0.8),
        ]
        parts += _ovals(vesicles, rng)
    return parts


def _trunk_parts(youth: float, rng: Rng) -> list[Part]:
    organs = [
        (0.57, 0.08, 0.08, 0.04, 1.0, 1.6),  # lung
        (0.58, 0.01, 0.045, 0.035, 0.3, 1.1),  # heart
        (0.71, 0.0, 0.07, 0.08, 0.6, 1.1),  # liver
        (0.82, 0.03, 0.05, 0.05, 1.0, 2.4),  # bowel
        (0.71, 0.06, 0.025, 0.016, 0.05, 1.2),  # stomach
        (0.9, 0.0, 0.022, 0.016, 0.03, 1.0),  # bladder
        (0.95, 0.04, 0.02, 0.012, 0.7, 3.0 - 2 * youth),  # pelvis
    ]
    parts = _ovals(organs, rng)
    parts.append(
        (_tube([(0.27, 0.175), (0.4, 0.17), (0.55, 0.182)], rng.uniform(0.004, 0.011)), rng.uniform(0.05, 0.6))
    )
    spine = _rounded(np.array(_SPINE))
    parts.append((_tube(spine + (0, 0.02), 0.008), rng.uniform(0.3, 1)))
    bone = 1 + (1 - youth) * rng.uniform(0.2, 3.5)
    along = np.linspace(0.38, 0.95, 22)
    return parts + [(Ellipse(x, np.interp(x, *spine.T), 0.009, 0.008, 0).outline(6), bone) for x in along]


def _limbs_and_cord(youth: float, rng: Rng) -> list[Part]:
    parts: list[Part] = []
    size = 1 - 0.5 * youth
    for _ in range(rng.choice(3, p=(0.25, 0.55, 0.2))):
        hip, thigh = np.array([0.92, -0.01]) + rng.normal(0, 0.015, 2), np.radians(rng.uniform(-130, -10))
        shin = thigh + np.radians(rng.uniform(20, 130))
        knee = hip + size * rng.uniform(0.1, 0.22) * np.array([np.cos(thigh), np.sin(thigh)])
        heel = knee + size * rng.uniform(0.1, 0.2) * np.array([np.cos(shin), np.sin(shin)])
        start = hip + (knee - hip) * rng.choice([0, 0, 0.65])
        for ends, radius, chance in (((start, knee), 0.048, 0.85), ((knee, heel), 0.03, 0.6)):
            if rng.random() < chance:
                parts.append((_tube(np.array(ends), radius * rng.uniform(0.75, 1.2)), rng.uniform(0.55, 1.3)))
                shaft = np.array([[0.7, 0.3], [0.15, 0.85]]) @ ends
                parts.append((_tube(shaft, 0.007), 1 + (1 - youth) * rng.uniform(0, 5)))
    if rng.random() < 0.6 * (1 - youth):
        parts.append((_tube([(0.94, -0.04), (0.97, -0.075) + rng.normal(0, 0.008, 2)], 0.011), rng.uniform(1, 2.5)))
    for _ in range(rng.integers(0, 3)):
        hand = rng.uniform((0.42, -0.3), (0.68, -0.15 + 0.08 * youth))
        parts.append((_tube([hand, hand + rng.normal(0, 0.04, 2)], rng.uniform(0.014, 0.03)), rng.uniform(0.7, 3)))
    if youth > 0.5 and rng.random() < 0.35:  # seen from the front, an embryo has limb buds on both sides
        parts += _ovals([(0.57, 0.23, 0.04, 0.05, 0.8, 1.6), (0.9, 0.17, 0.045, 0.05, 0.8, 1.6)], rng)
    if rng.random() < 0.55:
        path = (0.81, -0.07) + np.cumsum(
            np.vstack([(0, 0), (0.01, -0.08), rng.normal((0.04, -0.04), 0.06, (3, 2))]), axis=0
        )
        parts.append((_tube(_rounded(path), rng.uniform(0.014, 0.026) + 0.015 * youth), rng.uniform(0.5, 1.6)))
    return parts


def _ovals(specs: Sequence[tuple[float, ...]], rng: Rng) -> list[Part]:
    """From center, semi-axes, and the lowest and highest echo."""
    parts = []
    for x, y, a, b, low, high in specs:
        (cx, cy), (along, across) = rng.normal((x, y), 0.01), np.multiply((a, b), rng.uniform(0.7, 1.25, 2))
        parts.append((Ellipse.from_axes(cx, cy, along, across, rng.normal(0, 20)).outline(14), rng.uniform(low, high)))
    return parts


def _tube(path: Points | Sequence[Any], radius: float) -> Points:
    z = as_complex(np.asarray(path))
    heading = np.exp(1j * np.angle(np.gradient(z))) * radius
    cap = np.exp(1j * np.linspace(-1.1, 1.1, 4))
    outline = np.concatenate(
        [z - 1j * heading, z[-1] + heading[-1] * cap, (z + 1j * heading)[::-1], z[0] - heading[0] * cap]
    )
    return np.column_stack([outline.real, outline.imag])


def _rounded(path: Points) -> Points:
    """Chaikin's corner cutting. The ends stay."""
    for _ in range(2):
        cuts = np.stack([0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]], axis=1)
        path = np.vstack([path[:1], cuts.reshape(-1, 2), path[-1:]])
    return path


def _ramp(values: Array, start: float, end: float) -> Array:
    share = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))
