"""Random ways for a scan to sit on a screen."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Points
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import Pyramid, whole_crop
from fetalus.phantoms.scanner import Rng
from fetalus.training import augment


@dataclass(frozen=True)
class Framing:
    size: tuple[int, int]
    smallest_zoom: float
    upside_down_share: float

    def flips(self, rng: Rng) -> Affine:
        center = affine.from_center(self.size)
        flip = affine.scaling(-1 if rng.random() < 0.5 else 1, -1 if rng.random() < self.upside_down_share else 1)
        return np.asarray(center @ flip @ np.linalg.inv(center))

    def wide_crop(self, pyramid: Pyramid, rng: Rng) -> Affine:
        """Crop to image, with the scan anywhere from small to a little cropped."""
        zoom = augment.log_uniform(self.smallest_zoom, 0.8, rng) if rng.random() < 0.4 else rng.uniform(0.8, 1.3)
        room = np.multiply(self.size, 0.06 + max(0.0, 1 - zoom) / 2)
        stretch = augment.log_uniform(0.65, 1.5, rng) if rng.random() < 0.1 else rng.uniform(0.93, 1.07)
        angle_deg = rng.uniform(-180, 180) if rng.random() < 0.1 else rng.normal(0, 10)
        center = affine.from_center(self.size)
        placed = (
            affine.translation(*rng.uniform(-room, room))
            @ affine.scaling(zoom, zoom * stretch)
            @ affine.rotation(angle_deg)
        )
        return np.asarray(
            whole_crop(pyramid.size, self.size) @ center @ np.linalg.inv(center @ placed) @ self.flips(rng)
        )

    def fill_screen(
        self, crop: Gray, pyramid: Pyramid, crop_to_image: Affine, others: list[Pyramid], keep: Points | None, rng: Rng
    ) -> None:
        """Put a second pane or a gray desktop around a small scan, and text over all but the polygon `keep`."""
        corners = np.multiply([(0, 0), (1, 0), (1, 1), (0, 1)], pyramid.size)
        outside = ~self._inside(affine.apply(np.linalg.inv(crop_to_image), corners))
        if outside.mean() > 0.45 and rng.random() < 0.4:
            other = others[rng.integers(len(others))]
            crop[outside] = augment.vary_look(other.crop(self.wide_crop(other, rng), self.size), rng)[outside]
        elif rng.random() < 0.25:
            crop[outside] = rng.integers(256)
        if rng.random() < 0.6:
            clean = crop.copy()
            augment.draw_screen_clutter(crop, rng)
            if keep is not None:
                np.copyto(crop, clean, where=self._inside(keep))

    def among_other_tissue(self, crop: Gray, keep: Ellipse, others: list[Pyramid], rng: Rng) -> Gray:
        """Replace what lies well outside `keep` with part of another scan."""
        other = others[rng.integers(len(others))]
        closer = affine.from_center(self.size) @ affine.scaling(*[rng.uniform(0.3, 0.7)] * 2)
        tissue = other.crop(
            self.wide_crop(other, rng) @ closer @ np.linalg.inv(affine.from_center(self.size)), self.size
        )
        margin_px = rng.uniform(0.08, 0.4) * keep.b
        around = replace(keep, a=keep.a + margin_px, b=keep.b + margin_px).outline(32)
        kept = cv2.GaussianBlur(self._inside(around).astype(np.float32), (0, 0), max(margin_px / 3, 0.5))
        gain = rng.uniform(0.4, 1.3) * min((crop.mean() + 1) / (tissue.mean() + 1), 2)
        return np.clip(kept * crop + (1 - kept) * gain * tissue, 0, 255).astype(np.uint8)

    def _inside(self, polygon: Points) -> Array:
        return cv2.fillPoly(
            np.zeros(self.size[::-1], np.uint8), [cv2.convexHull(np.rint(polygon).astype(np.int32))], (1,)
        ).view(bool)


def scanned_area(pixels: Gray) -> Gray:
    """1 inside the fan."""
    tissue = cv2.morphologyEx((pixels > 3).view(np.uint8), cv2.MORPH_OPEN, np.ones((15, 15), np.uint8))
    scanned = np.zeros_like(pixels)
    return cv2.fillConvexPoly(scanned, cv2.convexHull(cv2.findNonZero(tissue)), (1,)) if tissue.any() else scanned
