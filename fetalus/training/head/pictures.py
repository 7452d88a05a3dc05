"""The real and generated pictures from which the head's training crops are drawn."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from fetalus.arrays import Gray
from fetalus.datasets.head import HeadCase
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.plane import Plane
from fetalus.images.crops import Pyramid
from fetalus.images.files import read_gray
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.head import head_phantom
from fetalus.phantoms.head_volume import head_volume_phantom
from fetalus.phantoms.scanner import Rng
from fetalus.training.ellipses.pictures import Picture
from fetalus.training.head.levels import repainted

_SIMULATED_SIZE = (480, 340)
_REPAINTED_RADIUS_PX = 130
_HEIGHT_PER_HC = 0.12  # from the standard plane to the top of the skull
_RISES = {"high": (0.35, 0.8), "low": (-0.55, -0.32), "beneath": (-0.75, -0.55)}


def real_picture(case: HeadCase) -> Picture:
    picture = Picture(Pyramid(read_gray(case.path)), case.view, case.ellipse_px)
    if case.view == "standard":
        picture.signs["high"] = False
    if case.source == "outlined":  # a plane in which someone measured
        picture.signs["cerebellum"], picture.points["cerebellum"] = False, None
    if seen := case.landmarks:
        picture.points = {"cavum": seen.cavum_px, "cerebellum": seen.cerebellum_px}
        picture.signs = {"symmetric": seen.symmetric, "thalami": seen.thalami, "high": seen.level == "high"}
        picture.signs |= {name: point is not None for name, point in picture.points.items()}
        picture.is_whole = seen.whole_skull
        # Where the clinician and the labeller differ, the plane is a borderline one and teaches neither verdict.
        if case.source == "planes" and case.view == "standard" and seen.level in ("low", "high"):
            picture.view = "unjudged"
        elif case.view == "unjudged" and seen.level != "other":
            picture.view = "standard" if seen.level == "standard" else "nonstandard"
    return picture


def repainted_picture(picture: Picture, rng: Rng) -> Picture:
    assert picture.truth is not None
    step_px = picture.truth.a / _REPAINTED_RADIUS_PX
    to_image = affine.resizing(step_px, step_px)
    width, height = (int(side / step_px) for side in picture.pyramid.size)
    skull, is_high = picture.truth.transformed(np.linalg.inv(to_image)), rng.random() < 0.6
    pixels = repainted(picture.pyramid.crop(to_image, (width, height)), skull, is_high, rng)
    signs = {"high": True, "cavum": False, "thalami": False, "cerebellum": False} if is_high else {"high": False}
    return Picture(Pyramid(pixels), "nonstandard" if is_high else "standard", skull, signs=signs)


def simulated_picture(seed: int, rng: Rng) -> Picture:
    kind = rng.choice(["abdomen", "standard", "oblique", "high", "low"], p=(0.15, 0.37, 0.2, 0.18, 0.1))
    if kind == "abdomen":
        return Picture(Pyramid(abdomen_phantom(seed, size=_SIMULATED_SIZE).pixels), "other")
    phantom = head_phantom(seed, 175, _SIMULATED_SIZE, *_pose_of_plane(kind, rng))
    picture = _of_kind(kind, phantom.pixels, phantom.ellipse_px)
    if kind == "standard":
        picture.points = {"cavum": phantom.cavum_px, "cerebellum": None}
    return picture


def volume_pictures(seed: int, rng: Rng) -> Iterator[Picture]:
    """Cuts through a volume look unlike a still: the beam comes from any side, and the skull is thick and soft."""
    phantom = head_volume_phantom(seed, voxels=int(rng.integers(90, 140)))
    plane, height_mm = phantom.plane, _HEIGHT_PER_HC * phantom.hc_mm
    axes = np.array([plane.right_ras, plane.down_ras, plane.normal_ras])
    for kind in ("standard",) * 4 + ("oblique", "high", "high", "low", "beneath"):
        nod_deg, roll_deg, rise = _pose_of_plane(kind, rng)
        turn = Rotation.from_euler("zyx", (rng.normal(0, 25), nod_deg, roll_deg), degrees=True)
        right, down, _ = turn.as_matrix().T @ axes
        cut = phantom.volume.cut(Plane.from_axes(plane.origin_ras + rise * height_mm * axes[2], right, down))
        picture = _of_kind(kind, cut.image.pixels, None)
        picture.is_whole = False  # it has shadows of its own
        yield picture


def _pose_of_plane(kind: str, rng: Rng) -> tuple[float, float, float]:
    """Nod and roll in degrees, and the rise as a share of the way to the top of the skull."""
    nod_deg, roll_deg = rng.uniform(-7, 7, 2)
    if kind == "oblique":
        nod_deg, roll_deg = rng.permutation([rng.uniform(22, 45) * rng.choice([-1, 1, 1]), rng.uniform(-20, 20)])
    return nod_deg, roll_deg, rng.uniform(*_RISES.get(kind, (-0.06, 0.1)))


def _of_kind(kind: str, pixels: Gray, skull: Ellipse | None) -> Picture:
    signs = {"high": kind == "high"}
    if kind != "oblique":
        signs |= {"cavum": kind == "standard", "thalami": kind == "standard"}
    if kind not in ("oblique", "beneath"):
        signs |= {"symmetric": True, "cerebellum": kind == "low"}
    return Picture(Pyramid(pixels), "standard" if kind == "standard" else "nonstandard", skull, signs=signs)
