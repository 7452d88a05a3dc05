"""Simulated first-trimester scans whose length, masks and seven verdicts are known."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fetalus.arrays import Array, Gray, Points
from fetalus.geometry import affine
from fetalus.geometry.lines import as_complex, longest_chord
from fetalus.phantoms.fetus_anatomy import random_fetus, youth_of
from fetalus.phantoms.scanner import Fan, Rng
from fetalus.phantoms.womb import scan_womb

NEUTRAL_FLEXION_DEG = 15.0


@dataclass(frozen=True)
class Pose:
    """The defaults pass most criteria. Their neck is straighter than a real one, and may be judged extended."""

    crl_mm: float = 62.0
    width_share: float = 0.68  # the CRL over the image's width
    tilt_deg: float = 4.0
    flexion_deg: float = 0.0
    head_left: bool = True
    face_up: bool = True
    has_palate: bool = True
    crown_touches: bool = False
    rump_touches: bool = False
    shift_share: float = 0.0  # sideways, of the width; enough of it pushes an end out of view

    @classmethod
    def random(cls, rng: Rng) -> "Pose":
        """From 7 to 14 weeks. Embryos are curled. Later postures keep clear of the border between neutral and not."""
        crl_mm = rng.uniform(8, 45) if rng.random() < 0.45 else rng.uniform(45, 84)
        youth = youth_of(crl_mm)
        postures = [rng.uniform(-8, 8), rng.uniform(22, 38), rng.uniform(-36, -22)]
        flexion_deg = rng.uniform(5, 30 + 25 * youth) if youth > 0.3 else rng.choice(postures, p=(0.6, 0.22, 0.18))
        return cls(
            crl_mm,
            rng.uniform(0.3, 0.88) * min(1, 0.4 + crl_mm / 40),
            rng.normal(0, 17) if rng.random() < 0.85 else rng.uniform(-80, 80),
            flexion_deg,
            head_left=rng.random() < 0.5,
            face_up=rng.random() < 0.75,
            has_palate=crl_mm > 38 and rng.random() < 0.7,
            crown_touches=rng.random() < 0.3,
            rump_touches=rng.random() < 0.4,
        )


@dataclass(frozen=True)
class FetusPhantom:
    pixels: Gray
    labels: Gray
    pixel_size_mm: float
    ends_px: Points  # crown and rump
    ends_in_view: tuple[bool, bool]
    verdicts: dict[str, bool]
    wall: Array


def fetus_phantom(seed: int, pose: Pose | None = None, size: tuple[int, int] = (800, 540)) -> FetusPhantom:
    rng, pose = np.random.default_rng(seed), pose or Pose()
    shape = random_fetus(pose.crl_mm, pose.flexion_deg, pose.has_palate, rng)
    crown, rump = longest_chord(shape.head, shape.body)
    tilt = np.radians(pose.tilt_deg)
    length_px = min(pose.width_share * size[0], 0.8 * size[1] / (abs(np.sin(tilt)) + 0.15))
    room = np.array([max(0.0, 0.4 * size[0] - length_px / 2) * 0.6, 0.04 * size[1]])
    center = np.multiply(size, (0.5 + pose.shift_share, 0.52)) + rng.uniform(-room, room)
    zoom = length_px / np.hypot(*(rump - crown))
    placement = (
        affine.translation(*center)
        @ affine.rotation(pose.tilt_deg)
        @ affine.scaling(zoom if pose.head_left else -zoom, zoom if pose.face_up else -zoom)
        @ affine.rotation(-float(np.angle(as_complex(rump - crown), deg=True)))
        @ affine.translation(*-(crown + rump) / 2)
    )
    fan, touches = Fan.random(size, rng), (pose.crown_touches, pose.rump_touches)
    womb = scan_womb(shape.moved(partial(affine.apply, placement)), fan, pose.crl_mm, touches, rng)
    in_view = ends_in_field(womb.ends_px, fan.field())
    clear = [is_seen and is_bare for is_seen, is_bare in zip(in_view, womb.ends_bare, strict=True)]
    left_clear, right_clear = clear if pose.head_left else clear[::-1]
    verdicts = {
        "neutral_position": abs(pose.flexion_deg) < NEUTRAL_FLEXION_DEG,
        "horizontal": abs(pose.tilt_deg) <= 15,
        "palate": pose.has_palate,
        "magnification": bool(length_px * np.cos(tilt) > 0.6 * size[0]),
        "left_caliper": left_clear,
        "right_caliper": right_clear,
        "face_up": pose.face_up,
    }
    return FetusPhantom(womb.pixels, womb.labels, pose.crl_mm / length_px, womb.ends_px, in_view, verdicts, womb.wall)


def ends_in_field(ends_px: Points, field: Array) -> tuple[bool, bool]:
    """Whether each end, and a little beyond it, lies where `field` is true."""
    beyond = np.rint(ends_px + 0.01 * (ends_px - ends_px[::-1])).astype(int)
    crown, rump = (0 <= x < field.shape[1] and 0 <= y < field.shape[0] and field[y, x] for x, y in beyond)
    return bool(crown), bool(rump)
