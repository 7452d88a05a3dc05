"""Random training crops for the CRL networks."""

import numpy as np

from fetalus.arrays import Affine, Array, Gray, Network, Points
from fetalus.datasets.crl import CrlCase
from fetalus.geometry import affine
from fetalus.geometry.contour import pixel_grid
from fetalus.images.crops import Pyramid, warp_labels
from fetalus.images.files import read_gray
from fetalus.images.masks import read_structures
from fetalus.measurements.crl.crops import CROP_SIZE, LANDMARK_STRIDE, close_crop
from fetalus.measurements.crl.detect import find_fetus
from fetalus.measurements.crl.outline import outline_of
from fetalus.measurements.crl.structures import HEAD, PALATE, STRUCTURES
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.head import head_phantom
from fetalus.phantoms.organs import organ_phantom
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment
from fetalus.training.crl.composites import Donor, donor_of
from fetalus.training.crl.pictures import UNKNOWN_LABEL, Picture, composite_picture, real_picture, simulated_picture
from fetalus.training.framing import Framing

_SHARES = {
    "own": 0.6,
    "masked": 0.24,
    "unmasked": 0.08,
    "composite": 0.31,
    "simulated": 0.25,
    "other": 0.11,
    "no fetus": 0.025,
}
_FRAMING = Framing(CROP_SIZE, smallest_zoom=0.35, upside_down_share=0.35)
_CLOSE_SHARE = 0.66
_POOL_SIZES = (60, 1500)  # generated pictures of each kind: at the start, and at most
_RENEWAL_CHANCE = 0.05  # generating costs as much as training on four crops
_LANDMARK_SPREAD_PX = 7.0
_LANDMARK_POINTS = affine.apply(
    affine.resizing(LANDMARK_STRIDE, LANDMARK_STRIDE),
    pixel_grid((CROP_SIZE[0] // LANDMARK_STRIDE, CROP_SIZE[1] // LANDMARK_STRIDE)),
)


class CrlSamples:
    def __init__(self, cases: list[CrlCase]) -> None:
        self._groups: dict[str, list[Picture]] = {name: [] for name in _SHARES}
        self._unmasked: list[tuple[CrlCase, Pyramid]] = []
        self._donors: list[Donor] = []
        for case in cases:
            pyramid = Pyramid(read_gray(case.path))
            if case.mask:
                picture = real_picture(case, pyramid, read_structures(case.mask, pyramid.size, STRUCTURES))
                self._groups["own" if case.source == "own" else "masked"] += [picture] * (
                    1 if case.extent == "partial" else 3
                )
                self._donors += _donors_among([picture] if case.source != "own" else [])
            elif case.extent == "other":
                self._groups["other"].append(Picture(pyramid, False))
            else:
                self._unmasked.append((case, pyramid))
        self._masked_donors = len(self._donors)
        self._textures = [picture.pyramid for picture in self._groups["other"]]
        rng = np.random.default_rng(0)
        for seed in range(augment.TRAINING_SEEDS_FROM, augment.TRAINING_SEEDS_FROM + _POOL_SIZES[0] // 2):
            views = (
                head_phantom(seed, size=(400, 300)).pixels,
                abdomen_phantom(seed, size=(400, 300)).pixels,
                augment.no_anatomy((400, 300), rng),
            )
            self._groups["no fetus"] += [
                Picture(Pyramid(view), False) for view in (*views, organ_phantom(seed), organ_phantom(2 * seed))
            ]
        for _ in range(_POOL_SIZES[0]):
            self._renew("simulated", rng)
            self._renew("composite", rng)

    def self_label(self, network: Network) -> None:
        """Outline the real images that have no mask, and note where the network mistakes other views."""
        self._groups["unmasked"] = [
            real_picture(case, pyramid, _with_expert_palate(seen.labels(pyramid.size), case), label_weight=0.5)
            for case, pyramid in self._unmasked
            if (seen := find_fetus(network, pyramid)) and seen.unsteadiness < 0.1
        ]
        self._donors[self._masked_donors :] = _donors_among(self._groups["unmasked"])
        for index, picture in enumerate(self._groups["other"]):
            if seen := find_fetus(network, picture.pyramid):
                self._groups["other"][index] = Picture(
                    picture.pyramid, False, outline=outline_of(seen.labels(picture.pyramid.size))
                )

    def draw(self, rng: Rng) -> dict[str, Array]:
        shares = np.array([share * bool(self._groups[name]) for name, share in _SHARES.items()])
        name = list(_SHARES)[rng.choice(len(shares), p=shares / shares.sum())]
        if name in ("composite", "simulated") and rng.random() < _RENEWAL_CHANCE:
            self._renew(name, rng)
        picture = self._groups[name][rng.integers(len(self._groups[name]))]
        is_close = rng.random() < _CLOSE_SHARE and (picture.outline is not None or not picture.is_fetus)
        crop_to_image = _close_crop(picture, rng) if is_close else _FRAMING.wide_crop(picture.pyramid, rng)
        image_to_crop = np.linalg.inv(crop_to_image)
        pixels = augment.vary_look(picture.pyramid.crop(crop_to_image, CROP_SIZE), rng)
        labels = (
            np.zeros_like(pixels) if picture.labels is None else warp_labels(picture.labels, crop_to_image, CROP_SIZE)
        )
        if not is_close:
            others = self._textures or [other.pyramid for other in self._groups["no fetus"]]
            keep = affine.apply(image_to_crop, np.vstack(picture.outline.edges)[::8]) if picture.outline else None
            _FRAMING.fill_screen(pixels, picture.pyramid, crop_to_image, others, keep, rng)
        elif rng.random() < 0.15:
            augment.draw_text(pixels, rng)
        if rng.random() < 0.3:
            ends = (
                affine.apply(image_to_crop, picture.outline.ends)
                if picture.outline
                else rng.uniform(0, CROP_SIZE, (2, 2))
            )
            _draw_measurement(pixels, ends, rng)
        if rng.random() < 0.2:
            pixels = augment.compress_as_jpeg(pixels, rng)

        landmarks = np.zeros((2, *_LANDMARK_POINTS.shape[:2]))
        for index, end in enumerate([] if picture.ends_px is None else affine.apply(image_to_crop, picture.ends_px)):
            if picture.ends_seen[index]:
                landmarks[index] = np.exp(-((_LANDMARK_POINTS - end) ** 2).sum(-1) / (2 * _LANDMARK_SPREAD_PX**2))
        return {
            "image": pixels[None],
            "labels": labels[None],
            "label_weight": np.array(picture.label_weight),
            "landmarks": landmarks,
            "landmark_weights": np.array(
                [is_close and (seen is not None or not picture.is_fetus) for seen in picture.ends_seen]
            ),
            "verdicts": np.array([picture.is_fetus]),
        }

    def _renew(self, name: str, rng: Rng) -> None:
        pool, picture = self._groups[name], None
        if name == "simulated":
            picture = simulated_picture(self._textures, rng)
        elif self._donors:
            picture = composite_picture(self._donors, self._textures, rng)
        if picture:
            pool[:] = [*pool[1 - _POOL_SIZES[1] :], picture]


def _donors_among(pictures: list[Picture]) -> list[Donor]:
    known = [(p.pyramid, p.labels) for p in pictures if p.labels is not None and p.labels.max() != UNKNOWN_LABEL]
    return [donor for pyramid, labels in known if (donor := donor_of(pyramid, labels))]


def _with_expert_palate(labels: Gray, case: CrlCase) -> Gray:
    """A palate counts only inside the expert's box, and a box in which none was found teaches nothing.

    Many images have a palate but no boxes at all, so there the network's own answer stands.
    """
    if case.palate_box:
        x0, y0, x1, y1 = case.palate_box
        in_box = np.zeros(labels.shape, bool)
        in_box[y0 : y1 + 1, x0 : x1 + 1] = True
        labels[(labels == PALATE) & ~in_box] = HEAD
        if not (labels == PALATE).any():
            labels[in_box] = UNKNOWN_LABEL
    return labels


def _close_crop(picture: Picture, rng: Rng) -> Affine:
    center = affine.from_center(CROP_SIZE)
    if picture.outline is None or (not picture.is_fetus and rng.random() < 0.4):
        zoom = picture.pyramid.size[0] / CROP_SIZE[0] * rng.uniform(0.4, 1)
        middle = np.multiply(picture.pyramid.size, rng.normal(0.5, 0.08, 2))
        return np.asarray(
            affine.translation(*middle)
            @ affine.rotation(rng.normal(0, 25))
            @ affine.scaling(zoom, zoom)
            @ np.linalg.inv(center)
        )
    spread = 2.2 if rng.random() < 0.3 else 1.0
    jitter = affine.rotation(rng.normal(0, 5 * spread)) @ augment.small_warp(5 * spread, 0.06 * spread, rng)
    flips = affine.scaling(-1 if rng.random() < 0.04 else 1, -1 if rng.random() < 0.1 else 1)
    return np.asarray(close_crop(picture.outline) @ center @ jitter @ flips @ np.linalg.inv(center))


def _draw_measurement(pixels: Gray, ends: Points, rng: Rng) -> None:
    # Sonographers differ by a few percent, and some lines measure something else, so a line is never the answer.
    length_px = np.hypot(*(ends[1] - ends[0]))
    ends = ends + rng.normal(0, length_px * (0.025 if rng.random() < 0.8 else 0.15), (2, 2))
    augment.draw_calipers(pixels, np.linspace(ends[0], ends[1], int(length_px / rng.uniform(1, 7)) + 2), ends, rng)
