"""Random training crops for a network that finds an ellipse."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Network
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import warp_labels
from fetalus.measurements.ellipses.crops import (
    CIRCLE_TO_CLOSE_CROP,
    CLOSE_CROP_TO_CIRCLE,
    CROP_SIZE,
    MAP_STRIDE,
    MAP_TO_CROP,
    MAPS_STRIDE,
    Layout,
    inside,
)
from fetalus.measurements.ellipses.detect import first_candidate, look_closely
from fetalus.phantoms.scanner import Rng
from fetalus.phantoms.shadows import in_unit_circle, is_hidden, random_light
from fetalus.training import augment
from fetalus.training.ellipses.pictures import Picture
from fetalus.training.framing import Framing

_FRAMING = Framing(CROP_SIZE, smallest_zoom=0.22, upside_down_share=0.2)
_CLOSE_SHARE = 0.74
_SPOILED_SHARE = 0.33
_MOVED_SHARE = 0.2
_TOO_WIDE_SHARE = 0.08  # of the guesses: a wide look may take in a limb or the placenta
_PAIR_SHARE = 0.2  # of the wide crops
_LANDMARK_SPREAD_PX = 9.0
_LANDMARK_WEIGHT = 25.0  # a landmark covers little of its map
_CROP_POINTS = pixel_grid(CROP_SIZE).astype(np.float32)
_MAP_POINTS = affine.apply(MAP_TO_CROP, pixel_grid((CROP_SIZE[0] // MAP_STRIDE, CROP_SIZE[1] // MAP_STRIDE)))
_MAPS_SIZE = (CROP_SIZE[0] // MAPS_STRIDE, CROP_SIZE[1] // MAPS_STRIDE)
_MAPS_POINTS = affine.apply(affine.resizing(MAPS_STRIDE, MAPS_STRIDE), pixel_grid(_MAPS_SIZE))


@dataclass
class EllipseSamples:
    groups: Mapping[str, list[Picture]]
    shares: Mapping[str, float]  # of the draws, by group
    layout: Layout
    is_small_set: bool = False  # whether to vary the scanner and the surroundings too

    def __post_init__(self) -> None:
        self._pictures = [picture for group in self.groups.values() for picture in group]
        self._outlined = [picture for picture in self._pictures if picture.truth and picture.view != "other"]
        self._others = [picture.pyramid for picture in self._pictures if picture.view == "other"]
        self._has_proposals = False

    def propose(self, network: Network) -> None:
        """A close look outlines what is most like the view, even where a wide one has learned to find nothing."""
        self._has_proposals = True
        for picture in (picture for picture in self._pictures if picture.truth is None):
            width, height = picture.pyramid.size
            middle = Ellipse(width / 2, height / 2, height / 2.8, height / 3.2, 0)
            if seen := first_candidate(network, picture.pyramid) or look_closely(network, picture.pyramid, middle):
                picture.proposal = seen.ellipse_px

    def draw(self, rng: Rng) -> dict[str, Array]:
        picture, layout = augment.drawn_from(self.groups, self.shares, rng), self.layout
        is_view = picture.view != "other"
        is_close = rng.random() < _CLOSE_SHARE and (picture.outline is not None or not is_view)
        is_spoiled = picture.is_whole and rng.random() < _SPOILED_SHARE
        if not is_close and is_view and picture.outline and rng.random() < _PAIR_SHARE:
            return _pair(layout, picture, self._outlined[rng.integers(len(self._outlined))], rng)
        crop_to_image = _close_crop(picture, is_spoiled, rng) if is_close else _FRAMING.wide_crop(picture.pyramid, rng)
        if self.is_small_set and is_close and picture.truth and rng.random() < _TOO_WIDE_SHARE:
            crop_to_image = crop_to_image @ _zoomed_out(rng)
        outline = picture.outline.transformed(np.linalg.inv(crop_to_image)) if picture.outline else None
        pixels = picture.pyramid.crop(crop_to_image, CROP_SIZE)
        light = warp_labels(picture.scanned, crop_to_image, CROP_SIZE).astype(np.float32)
        if self.is_small_set and outline and self._others and rng.random() < _MOVED_SHARE:
            pixels = _FRAMING.among_other_tissue(pixels, outline, self._others, rng)
        if is_spoiled:
            pixels, left = spoiled(pixels, outline, rng)
            light *= left
        pixels = augment.vary_look(pixels, rng)
        if self.is_small_set:
            pixels = augment.vary_scanner(pixels, rng)
        if not is_close:
            keep = outline.outline(12) if outline and outline.a < 50 else None
            _FRAMING.fill_screen(pixels, picture.pyramid, crop_to_image, self._others, keep, rng)
        elif rng.random() < 0.1:
            augment.draw_text(pixels, rng)
        if outline and rng.random() < 0.2:
            draw_measurement(pixels, outline, rng)
        if rng.random() < 0.2:
            pixels = augment.compress_as_jpeg(pixels, rng)

        # Until the network has proposed outlines, other views teach no map: it should first show what it mistakes.
        teaches_map = outline is not None if is_view else self._has_proposals and not is_close
        map_weight = picture.weight if picture.truth else (0.3 if picture.is_whole else 0.1) * teaches_map
        is_large = is_close or (outline is not None and outline.a > 60)
        plane_weight = is_large * (0.25 if is_spoiled else 1.0)
        sample = _sample(
            layout, pixels, [outline] if outline and is_view else [], map_weight * (0.5 if is_spoiled else 1)
        )
        sample["area_weight"] = sample["map_weight"] * (is_view and is_close)
        sample["verdicts"] = np.array([is_view, picture.view == "nonstandard"])
        knows_plane = picture.view in ("standard", "nonstandard")
        sample["verdict_weights"] = np.array([1.0 if is_close else 0.4, knows_plane * plane_weight])
        sample["signs"] = np.array([picture.signs.get(name, False) for name in layout.signs])
        sample["sign_weights"] = np.array([name in picture.signs for name in layout.signs]) * plane_weight
        if is_view and is_close:
            sample["maps"], sample["maps_weights"] = _maps(layout, picture, np.linalg.inv(crop_to_image), light)
            is_unplaced = [name in picture.signs and name not in picture.points for name in layout.maps]
            sample["peaks"] = np.array([picture.signs.get(name, False) for name in layout.maps])
            sample["peak_weights"] = np.array(is_unplaced) * plane_weight
        return sample


def _sample(layout: Layout, pixels: Gray, ellipses: list[Ellipse], map_weight: float) -> dict[str, Array]:
    """One that teaches only where the ellipses are."""
    target = np.zeros(_MAP_POINTS.shape[:2])
    for ellipse in ellipses:
        target = np.maximum(target, inside(ellipse, _MAP_POINTS))
    return {
        "image": pixels[None],
        "map": target[None],
        "map_weight": np.array(map_weight),
        "area_weight": np.array(0.0),
        "verdicts": np.array([bool(ellipses), False]),
        "verdict_weights": np.array([0.4, 0]),
        **dict.fromkeys(("signs", "sign_weights"), np.zeros(len(layout.signs))),
        **dict.fromkeys(("peaks", "peak_weights"), np.zeros(len(layout.maps))),
        **dict.fromkeys(("maps", "maps_weights"), np.zeros((len(layout.maps), *_MAPS_POINTS.shape[:2]))),
    }


def _maps(layout: Layout, picture: Picture, image_to_crop: Affine, light: Array) -> tuple[Array, Array]:
    targets, weights = np.zeros((2, len(layout.maps), *_MAPS_POINTS.shape[:2]))
    hidden = targets[0] = cv2.resize(is_hidden(light), _MAPS_SIZE, interpolation=cv2.INTER_AREA)
    # An outline that was partly hidden to begin with has shadows of its own, which nobody has outlined.
    weights[0] = 1.0 if picture.is_whole else hidden
    for name, point in picture.points.items():
        weights[layout.maps.index(name)] = _LANDMARK_WEIGHT
        if point:
            squared_px = ((_MAPS_POINTS - affine.apply(image_to_crop, point)) ** 2).sum(-1)
            targets[layout.maps.index(name)] = np.exp(-squared_px / (2 * _LANDMARK_SPREAD_PX**2)) * (1 - hidden)
    return targets, weights


def spoiled(pixels: Gray, outline: Ellipse | None, rng: Rng) -> tuple[Gray, Array]:
    """A crop with part of the outline hidden, and the share of the echo that is left."""
    points = outline.outline(16) if outline else np.multiply([(0.1, 0.1), (0.9, 0.9)], CROP_SIZE)
    light = random_light(in_unit_circle(_CROP_POINTS, points), rng)
    return augment.darkened(pixels, light, rng), light


def _pair(layout: Layout, first: Picture, second: Picture, rng: Rng) -> dict[str, Array]:
    """Two panes, side by side or one above the other, each with the view."""
    axis, pixels, ellipses = int(rng.random() < 0.15), np.zeros(CROP_SIZE[::-1], np.uint8), []
    pane = np.array(CROP_SIZE) // (1 + (np.arange(2) == axis))
    for index, picture in enumerate((first, second)[:: rng.choice([-1, 1])]):
        assert picture.outline is not None
        radius_px = pane[axis] / 2 * augment.log_uniform(0.25, 0.95, rng)
        room_px = np.maximum(pane / 2 - radius_px, 0) * 0.5
        step_px = picture.outline.a / radius_px
        pane_to_image = (
            affine.translation(picture.outline.cx, picture.outline.cy)
            @ affine.scaling(step_px * rng.choice([-1, 1]), step_px)
            @ affine.translation(*-(pane / 2 + rng.uniform(-room_px, room_px)))
        )
        x, y = index * (CROP_SIZE - pane)
        pixels[y : y + pane[1], x : x + pane[0]] = augment.vary_look(
            picture.pyramid.crop(pane_to_image, tuple(pane.tolist())), rng
        )
        ellipses.append(picture.outline.transformed(affine.translation(x, y) @ np.linalg.inv(pane_to_image)))
    augment.draw_text(pixels, rng)
    return _sample(layout, pixels, ellipses, 1.0)


def _close_crop(picture: Picture, is_spoiled: bool, rng: Rng) -> Affine:
    guess = picture.outline
    if guess is None or (picture.view == "other" and rng.random() < 0.4):
        width, height = picture.pyramid.size
        a = height * augment.log_uniform(0.12, 0.5, rng)
        guess = Ellipse(width * rng.normal(0.5, 0.12), height * rng.normal(0.5, 0.1), a, a * 0.85, rng.normal(0, 30))
    # The crop must not give away where a hidden outline ends.
    spread = 0.075 if rng.random() < (0.7 if is_spoiled else 0.25) else 0.03
    turn = affine.rotation(
        rng.uniform(-90, 90) if guess.b > 0.93 * guess.a or rng.random() < 0.05 else rng.normal(0, 8)
    )
    return np.asarray(
        guess.matrix @ augment.small_warp(spread, spread, rng) @ turn @ CLOSE_CROP_TO_CIRCLE @ _FRAMING.flips(rng)
    )


def _zoomed_out(rng: Rng) -> Affine:
    """About a point on the outline."""
    angle = rng.uniform(0, 2 * np.pi)
    pivot = CIRCLE_TO_CLOSE_CROP @ affine.translation(np.cos(angle), np.sin(angle))
    return np.asarray(pivot @ affine.scaling(*rng.uniform(1.1, 1.8, 2)) @ np.linalg.inv(pivot))


def draw_measurement(pixels: Gray, outline: Ellipse, rng: Rng) -> None:
    # Drawn a little off, so that the network never learns to copy a sonographer's calipers.
    drawn = Ellipse.from_matrix(outline.matrix @ augment.small_warp(0.025, 0.035, rng))
    ends = drawn.outline(4)
    dots = [
        drawn.outline(int(drawn.perimeter / rng.uniform(2, 7)) + 4),
        np.linspace(ends[1], ends[3], rng.integers(15, 50)),
    ]
    augment.draw_calipers(pixels, np.concatenate(dots[: rng.integers(1, 3)]), ends, rng)
