"""Crops at crowns and rumps, clear, unclear and hidden, each taken where the outline network puts the end."""

import logging
import math
from collections import defaultdict
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fetalus.arrays import Array, Gray, Network, Points
from fetalus.datasets.crl import CrlCase
from fetalus.geometry import affine
from fetalus.images.crops import Pyramid
from fetalus.images.files import read_gray
from fetalus.images.masks import read_structures
from fetalus.images.scan import Image
from fetalus.measurements.crl.detect import find_fetus
from fetalus.measurements.crl.ends import END_CROP_SIZE, HEAD_SHARE_OF_LENGTH, end_crops
from fetalus.measurements.crl.field import ends_in_view, scanned_field
from fetalus.measurements.crl.outline import Outline, outline_of
from fetalus.measurements.crl.structures import STRUCTURES
from fetalus.phantoms.fetus_shadows import covered, random_cover
from fetalus.phantoms.scanner import Rng, smooth_noise
from fetalus.training import augment
from fetalus.training.crl.composites import donor_of
from fetalus.training.crl.pictures import Picture, composite_picture, simulated_picture

log = logging.getLogger(__name__)
_SHARES = {
    "labelled crown": 0.32,
    "real end": 0.07,
    "real trunk end": 0.02,
    "real cut trunk": 0.05,
    "covered real end": 0.17,
    "generated end": 0.21,
    "covered generated end": 0.16,
}
_PATCH_SIZE = (192, 192)  # a crop with room around it, and finer
_CROP_TO_PATCH = (
    affine.from_center(_PATCH_SIZE) @ affine.scaling(1.5, 1.5) @ np.linalg.inv(affine.from_center(END_CROP_SIZE))
)
_COARSE_SHARE = 0.15  # blurred, as an embryo is once it is zoomed
_ALONE_SHARE = 0.15  # with only black around, which must not pass for a shadow
_COVERS_OF_REAL, _COVERS_OF_GENERATED = 4, 2
_COVER_DEPTHS = (-0.1, 0.22)  # of the length; a cover that stops short of the end hides nothing
_WELL_PLACED, _MISPLACED = 0.02, 0.035  # of the length
_DARK, _BRIGHT = 0.2, 0.7  # of the brightness that is left at the true end


@dataclass(frozen=True)
class Truth:
    """None where nobody knows."""

    is_clear: bool | None
    is_hidden: bool | None


_HIDDEN = Truth(False, True)
_CROWN_TRUTHS = {
    "fluid": Truth(True, False),
    "touching": Truth(True, False),
    "unclear": Truth(False, False),
    "out": _HIDDEN,
}


class EndSamples:
    def __init__(self, cases: list[CrlCase], outline_network: Network, generated: int) -> None:
        self._network, self._rng = outline_network, np.random.default_rng(0)
        self._groups: dict[str, list[tuple[Gray, Truth]]] = defaultdict(list)
        textures = [Pyramid(read_gray(case.path)) for case in cases if case.extent == "other"]
        donors = []
        for case in cases:
            if case.extent != "other":
                pyramid = Pyramid(read_gray(case.path))
                self._add_real(case, pyramid)
                if case.mask and (donor := donor_of(pyramid, read_structures(case.mask, pyramid.size, STRUCTURES))):
                    donors.append(donor)
        for number in range(generated):
            is_composite = donors and number % 2
            rng = self._rng
            if (
                picture := composite_picture(donors, textures, rng)
                if is_composite
                else simulated_picture(textures, rng)
            ):
                self._add_generated(picture)
        log.info("Crops: %s", ", ".join(f"{len(group)} {name}" for name, group in self._groups.items()))

    def draw(self, rng: Rng) -> dict[str, Array]:
        shares = np.array([_SHARES[name] for name in self._groups])
        name = list(self._groups)[rng.choice(len(shares), p=shares / shares.sum())]
        patch, truth = self._groups[name][rng.integers(len(self._groups[name]))]
        if rng.random() < _COARSE_SHARE:
            patch = cv2.GaussianBlur(patch, (0, 0), rng.uniform(1.5, 4), sigmaY=rng.uniform(1, 3.5))
            truth = Truth(None, False) if truth.is_clear and "generated" not in name else truth
        center = affine.from_center(END_CROP_SIZE)
        flip = affine.scaling(1, -1 if rng.random() < 0.35 else 1)
        jitter = center @ affine.rotation(rng.normal(0, 9)) @ augment.small_warp(1.2, 0.1, rng) @ flip
        crop_to_patch = _CROP_TO_PATCH @ jitter @ np.linalg.inv(center)
        crop = _vary_gray(Pyramid(patch).crop(crop_to_patch, END_CROP_SIZE), rng)
        if rng.random() < 0.4:
            _draw_false_caliper(crop, rng)
        if rng.random() < 0.1:
            augment.draw_text(crop, rng)
        answers = (truth.is_clear, truth.is_hidden)
        return {
            "image": crop[None],
            "verdicts": np.array([bool(answer) for answer in answers]),
            "weights": np.array([answer is not None for answer in answers]),
        }

    def _add_real(self, case: CrlCase, pyramid: Pyramid) -> None:
        if (outline := self._outline(pyramid)) is None:
            return
        image = Image(pyramid.pixels)
        crown_in_view, rump_in_view = ends_in_view(image, outline, scanned_field(image, outline))
        crown = _CROWN_TRUTHS.get(case.crown or "") or Truth(None, False if crown_in_view else None)
        self._add("labelled crown" if case.crown else "real end", pyramid, outline, 0, crown)
        rump = None
        if case.extent == "whole" or (case.extent != "partial" and rump_in_view):
            rump = Truth(True if case.extent == "whole" else None, False)
            self._add("real trunk end", pyramid, outline, 1, rump)
        elif case.extent == "partial" and not rump_in_view:
            self._add("real cut trunk", pyramid, outline, 1, _HIDDEN)
        length_px = max(outline.length, outline.head_diameter / HEAD_SHARE_OF_LENGTH)
        truths = [crown if crown.is_hidden is False else None, rump]
        for index, truth in enumerate(truths):
            if truth and (index or (truth.is_clear and self._rng.random() < 0.5)):
                self._add(
                    "real trunk end" if index else "real end",
                    _alone(pyramid, outline, self._rng),
                    outline,
                    index,
                    truth,
                )
        for _ in range(_COVERS_OF_REAL if any(truths) else 0):
            self._add_covered("covered real end", pyramid, outline.ends, length_px, truths)

    def _add_generated(self, picture: Picture) -> None:
        if picture.outline and self._rng.random() < _ALONE_SHARE:
            picture = replace(picture, pyramid=_alone(picture.pyramid, picture.outline, self._rng))
        if picture.ends_px is None or (outline := self._outline(picture.pyramid)) is None:
            return
        length_px, truths = math.dist(*picture.ends_px), list[Truth | None]()
        for index, error in enumerate(np.abs(_shortfalls(outline.ends, picture.ends_px)) / length_px):
            is_clear = True if error < _WELL_PLACED else False if error > _MISPLACED else None
            truths.append(Truth(is_clear, False) if picture.ends_seen[index] else None)
            self._add("generated end", picture.pyramid, outline, index, truths[-1] or _HIDDEN)
        for _ in range(_COVERS_OF_GENERATED):
            self._add_covered("covered generated end", picture.pyramid, outline.ends, length_px, truths)

    def _add_covered(
        self, group: str, pyramid: Pyramid, ends: Points, length_px: float, truths: list[Truth | None]
    ) -> None:
        """Covers each end that has a truth. It is then hidden if it is dark, or if the outline now stops short."""
        rng, cover = self._rng, np.ones(pyramid.pixels.shape, np.float32)
        for end, other, truth in zip(ends, ends[::-1], truths, strict=True):
            if truth:
                outward = (end - other) * length_px / math.dist(end, other)
                cover *= random_cover(pyramid.size, end, outward, rng.uniform(*_COVER_DEPTHS), rng)
        spoiled = Pyramid(covered(pyramid.pixels, cover, rng))
        if (outline := self._outline(spoiled)) is None:
            return
        for index, shortfall in enumerate(_shortfalls(outline.ends, ends) / length_px):
            if truth := truths[index]:
                x, y = np.clip(ends[index], 0, np.subtract(pyramid.size, 1)).astype(int)
                if cover[y, x] < _BRIGHT and shortfall > _WELL_PLACED:
                    truth = _HIDDEN
                elif cover[y, x] < _BRIGHT:
                    truth = Truth(False, None) if cover[y, x] < _DARK else Truth(None, False)
                elif abs(shortfall) > _WELL_PLACED:
                    truth = Truth(False, None)
                self._add(group, spoiled, outline, index, truth)

    def _outline(self, pyramid: Pyramid) -> Outline | None:
        seen = find_fetus(self._network, pyramid)
        return outline_of(seen.labels(pyramid.size)) if seen else None

    def _add(self, group: str, pyramid: Pyramid, outline: Outline, index: int, truth: Truth) -> None:
        patch_to_image = end_crops(outline.ends, outline)[index] @ np.linalg.inv(_CROP_TO_PATCH)
        self._groups[group].append((pyramid.crop(patch_to_image, _PATCH_SIZE), truth))


def _alone(pyramid: Pyramid, outline: Outline, rng: Rng) -> Pyramid:
    """The fetus in black fluid. Some lose their speckle too, as under strong smoothing."""
    inside, flat = np.zeros((2, *pyramid.pixels.shape), np.float32)
    for edge in outline.edges:
        polygon = [np.rint(edge).astype(np.int32)]
        cv2.fillPoly(inside, polygon, (1,))
        cv2.fillPoly(flat, polygon, (rng.uniform(70, 220),))
    level = pyramid.pixels * inside
    level += rng.choice([0, rng.random(), 1], p=(0.5, 0.2, 0.3)) * (flat - level)
    return Pyramid(level.astype(np.uint8))


def _shortfalls(found: Points, true: Points) -> Array:
    """How far each found end lies inside the true one, along the true line."""
    outward = (true - true[::-1]) / math.dist(*true)
    return np.asarray(((true - found) * outward).sum(axis=1))


def _vary_gray(crop: Gray, rng: Rng) -> Gray:
    """Gain and sharpness only. `augment.vary_look` also casts shadows, which would change the answer."""
    level = (crop / np.float32(255)) ** np.float32(augment.log_uniform(0.7, 1.4, rng))
    level *= np.exp(rng.uniform(0, 0.15) * smooth_noise(crop.shape, 50, rng))
    level *= 1 + rng.uniform(0, 0.12) * smooth_noise(crop.shape, rng.uniform(1, 3), rng)
    level += np.float32(rng.uniform(-0.7, 1)) * (cv2.GaussianBlur(level, (0, 0), rng.uniform(0.4, 1.1)) - level)
    floor = rng.uniform(-0.03, 0.1) * (rng.random() < 0.3)
    return np.clip(255 * (augment.log_uniform(0.75, 1.4, rng) * level + floor), 0, 255).astype(np.uint8)


def _draw_false_caliper(crop: Gray, rng: Rng) -> None:
    """Near the end, and as often on a hidden one as on a clear one."""
    width, height = END_CROP_SIZE
    cross = np.array([0.6 * width, 0.5 * height]) + rng.normal(0, rng.choice([2, 8]), 2)
    dots = np.linspace(cross, (0, rng.normal(height / 2, 6)), int(rng.integers(8, 50)))
    augment.draw_calipers(crop, dots, cross[None], rng)
