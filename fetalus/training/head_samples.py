"""Random training views for the head network."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Affine, Array, Gray
from fetalus.datasets.head import HeadCase, View
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.geometry.ellipse import Ellipse
from fetalus.head.views import CLOSE_VIEW_TO_CIRCLE, EDGE_SOFTNESS_PX, MAP_STRIDE, MAP_TO_VIEW, VIEW_SIZE
from fetalus.images.files import read_gray
from fetalus.images.views import Pyramid
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.phantoms.head import abdomen_phantom, head_phantom
from fetalus.phantoms.organs import organ_phantom
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment
from fetalus.training.framing import Framing

_SHARES = {
    "outlined": 0.47,
    "planes standard": 0.11,
    "planes nonstandard": 0.08,
    "planes head": 0.015,
    "planes other": 0.17,
    "sagittal other": 0.06,
    "simulated": 0.06,
    "no anatomy": 0.015,
    "organs": 0.04,
}
_FRAMING = Framing(VIEW_SIZE, smallest_zoom=0.22, upside_down_share=0.2)
_CLOSE_SHARE = 0.7
_MAP_POINTS = affine.apply(MAP_TO_VIEW, pixel_grid((VIEW_SIZE[0] // MAP_STRIDE, VIEW_SIZE[1] // MAP_STRIDE)))


@dataclass
class Picture:
    pyramid: Pyramid
    view: View
    truth: Ellipse | None = None
    # The network's own outline: a label for a head that has none, and the hardest place to look in any other view.
    proposal: Ellipse | None = None


class HeadSamples:
    def __init__(self, cases: list[HeadCase], simulated: int) -> None:
        self.groups: dict[str, list[Picture]] = defaultdict(list)
        for case in cases:
            group = "outlined" if case.ellipse_px else f"{case.source} {case.view}"
            self.groups[group].append(Picture(Pyramid(read_gray(case.path)), case.view, case.ellipse_px))
        rng = np.random.default_rng(0)
        for index in range(simulated):
            self.groups["simulated"].append(_simulated_picture(augment.TRAINING_SEEDS_FROM + index, rng))
            self.groups["organs"].append(_organ_or_fetus(augment.TRAINING_SEEDS_FROM + index, rng))
            self.groups["no anatomy"].append(Picture(Pyramid(augment.no_anatomy((400, 300), rng)), "other"))
        self.pictures = [picture for group in self.groups.values() for picture in group]
        self.has_proposals = False
        self._others = [picture.pyramid for picture in self.pictures if picture.view == "other"]

    def draw(self, rng: Rng) -> dict[str, Array]:
        shares = np.array([_SHARES[name] for name in self.groups])
        group = list(self.groups.values())[rng.choice(len(shares), p=shares / shares.sum())]
        picture = group[rng.integers(len(group))]
        known = picture.truth or picture.proposal
        is_head = picture.view != "other"
        is_close = rng.random() < _CLOSE_SHARE and (known is not None or not is_head)
        view_to_image = _close_view(picture, rng) if is_close else _FRAMING.wide_view(picture.pyramid, rng)
        pixels = augment.vary_look(picture.pyramid.view(view_to_image, VIEW_SIZE), rng)
        outline = known.transformed(np.linalg.inv(view_to_image)) if known else None
        if not is_close:
            keep = outline.outline(12) if outline and outline.a < 50 else None
            _FRAMING.fill_screen(pixels, picture.pyramid, view_to_image, self._others, keep, rng)
        if outline and rng.random() < 0.2:
            draw_measurement(pixels, outline, rng)
        if rng.random() < 0.2:
            pixels = augment.compress_as_jpeg(pixels, rng)

        target = np.zeros(_MAP_POINTS.shape[:2])
        if outline and is_head:
            target = 0.5 - 0.5 * np.tanh(outline.signed_distance(_MAP_POINTS) / (2 * EDGE_SOFTNESS_PX))
        # Until the network has proposed outlines, other views teach no map: it should first show what it mistakes.
        teaches_map = known is not None if is_head else self.has_proposals and not is_close
        map_weight = 1.0 if picture.truth else 0.3 * teaches_map
        knows_plane = picture.view in ("standard", "nonstandard") and (
            is_close or (outline is not None and outline.a > 60)
        )
        return {
            "image": pixels[None],
            "map": target[None],
            "map_weight": np.array(map_weight),
            "area_weight": np.array(map_weight * (is_head and is_close)),
            "verdicts": np.array([is_head, picture.view == "nonstandard"]),
            "verdict_weights": np.array([1.0 if is_close else 0.4, knows_plane]),
        }


def _simulated_picture(seed: int, rng: Rng) -> Picture:
    size, kind = (480, 340), rng.random()
    if kind < 0.2:
        return Picture(Pyramid(abdomen_phantom(seed, size)), "other")
    if kind < 0.65:
        view: View = "standard"
        nod_deg, roll_deg = rng.uniform(-7, 7, 2)
    else:
        view = "nonstandard"
        nod_deg, roll_deg = rng.permutation([rng.uniform(22, 45) * rng.choice([-1, 1, 1]), rng.uniform(-20, 20)])
    phantom = head_phantom(seed, 175, size, nod_deg, roll_deg)
    return Picture(Pyramid(phantom.pixels), view, phantom.ellipse_px)


def _organ_or_fetus(seed: int, rng: Rng) -> Picture:
    pixels = organ_phantom(seed) if rng.random() < 0.8 else fetus_phantom(seed, Pose.random(rng), (400, 300)).pixels
    return Picture(Pyramid(pixels), "other")


def _close_view(picture: Picture, rng: Rng) -> Affine:
    guess = picture.truth or picture.proposal
    if guess is None or (picture.view == "other" and rng.random() < 0.4):
        width, height = picture.pyramid.size
        a = height * augment.log_uniform(0.12, 0.5, rng)
        guess = Ellipse(width * rng.normal(0.5, 0.12), height * rng.normal(0.5, 0.1), a, a * 0.85, rng.normal(0, 30))
    spread = 0.07 if rng.random() < 0.25 else 0.03
    turn = affine.rotation(
        rng.uniform(-90, 90) if guess.b > 0.93 * guess.a or rng.random() < 0.05 else rng.normal(0, 8)
    )
    return np.asarray(
        guess.matrix @ augment.small_warp(spread, spread, rng) @ turn @ CLOSE_VIEW_TO_CIRCLE @ _FRAMING.flips(rng)
    )


def draw_measurement(pixels: Gray, outline: Ellipse, rng: Rng) -> None:
    # Drawn a little off, so that the network never learns to copy a sonographer's calipers.
    drawn = Ellipse.from_matrix(outline.matrix @ augment.small_warp(0.025, 0.035, rng))
    ends = drawn.outline(4)
    dots = [
        drawn.outline(int(drawn.perimeter / rng.uniform(2, 7)) + 4),
        np.linspace(ends[1], ends[3], rng.integers(15, 50)),
    ]
    augment.draw_calipers(pixels, np.concatenate(dots[: rng.integers(1, 3)]), ends, rng)
