"""One pipeline: likelihood, center, two paths and the fit."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Points
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse, fit_ellipse
from fetalus.images.scale import SizeMm
from fetalus.measurements.head.classic.haar import haar_features
from fetalus.measurements.head.classic.hough import hough_center
from fetalus.measurements.head.classic.paths import best_closed_path
from fetalus.measurements.head.classic.systems import Pipeline

Forest = Callable[[Array], Array]  # features, one pixel a row, to likelihoods

_SMALLEST_HC_MM = 38.6
_EDGE_REACH_MM = 2.0
_FITTED_PERCENTILE = 95
# Our choices, made on validation data (docs/classic.md).
_MOST_WORKING_PIXELS = 130_000
_RAY_LENGTH = 1.15  # of r_max, since the center is never exact
_MIDLINE_STEP_COST = 0.1  # likelihood
_EDGE_STEP_COST = 0.8  # of the mean strongest edge on a ray
_EDGE_BLUR_MM = 0.3


@dataclass(frozen=True)
class Steps:
    """What each stage found. Points are in the image's pixels, and paths in mm from the center, one a ray."""

    name: str
    likelihood: Array
    likelihood_to_image: Affine
    center_px: Array
    rays_px: Points  # one millimeter along each
    radii_mm: Array
    midline_mm: Array
    edge_mm: Array
    is_fitted: Array
    score: float  # the median likelihood on the midline
    ellipse_px: Ellipse | None

    def points(self, along_mm: Array) -> Points:
        return self.center_px + self.rays_px * along_mm[:, None]

    def polar(self, pixels: Array) -> Array:
        """The image with one ray a row."""
        return _sample(pixels, self.center_px + self.rays_px[:, None] * self.radii_mm[:, None])


def working_features(pixels: Gray, size_mm: SizeMm, pipeline: Pipeline) -> tuple[Array, Affine, float]:
    """Features on square pixels, the map from those to the image's, and their size in mm."""
    extent_mm = np.multiply(pixels.shape[::-1], size_mm)
    working_mm = max(pipeline.working_mm, float(np.sqrt(extent_mm.prod() / _MOST_WORKING_PIXELS)))
    size = np.maximum(np.rint(extent_mm / working_mm), 1).astype(int)
    small = cv2.resize(pixels, tuple(size.tolist()), interpolation=cv2.INTER_AREA)
    features = haar_features(small, [size_mm / working_mm for size_mm in pipeline.feature_sizes_mm])
    return features, affine.resizing(*(pixels.shape[::-1] / size)), working_mm


def run_pipeline(pixels: Gray, size_mm: SizeMm, name: str, pipeline: Pipeline, forest: Forest) -> Steps:
    features, to_image, working_mm = working_features(pixels, size_mm, pipeline)
    likelihood = forest(features.reshape(-1, features.shape[2])).reshape(features.shape[:2]).astype(np.float32)
    to_working = np.linalg.inv(to_image)
    center = affine.apply(
        to_image, hough_center(likelihood, (pipeline.radii_mm[0] / working_mm, pipeline.radii_mm[1] / working_mm))
    )
    angles = np.arange(pipeline.rays) * 2 * np.pi / pipeline.rays
    rays = np.column_stack([np.cos(angles), np.sin(angles)]) / size_mm

    radii_mm = np.arange(pipeline.skipped_mm, _RAY_LENGTH * pipeline.radii_mm[1], pipeline.radial_step_mm)
    polar = _sample(likelihood, affine.apply(to_working, center + rays[:, None] * radii_mm[:, None]))
    midline = best_closed_path(polar, _MIDLINE_STEP_COST)
    edge_mm = _outer_edge(pixels, center, rays, radii_mm[midline], min(size_mm))

    edge_px = center + rays * edge_mm[:, None]
    on_midline = polar[np.arange(pipeline.rays), midline]
    is_fitted = on_midline >= max(np.percentile(likelihood, _FITTED_PERCENTILE), 1e-6)
    in_mm = fit_ellipse(edge_px[is_fitted] * size_mm)
    ellipse = (
        in_mm.transformed(affine.scaling(1 / size_mm[0], 1 / size_mm[1]))
        if in_mm and in_mm.perimeter >= _SMALLEST_HC_MM
        else None
    )
    score = float(np.median(on_midline))
    return Steps(
        name, likelihood, to_image, center, rays, radii_mm, radii_mm[midline], edge_mm, is_fitted, score, ellipse
    )


def _outer_edge(pixels: Gray, center: Array, rays: Points, midline_mm: Array, pixel_mm: float) -> Array:
    """Where the image darkens most on the way out, near the first path, at the image's own resolution."""
    step_mm = max(pixel_mm, 0.04)
    reach, blur = max(1, round(_EDGE_REACH_MM / step_mm)), _EDGE_BLUR_MM / step_mm
    spare = int(3 * blur) + 1
    along_mm = midline_mm[:, None] + step_mm * np.arange(-reach - spare, reach + spare + 1)
    band = cv2.GaussianBlur(
        _sample(pixels, center + rays[:, None] * along_mm[..., None]).astype(np.float32), (2 * spare + 1, 1), blur
    )
    darkening = -np.gradient(band, axis=1)[:, spare:-spare]
    path = best_closed_path(darkening, _EDGE_STEP_COST * float(darkening.max(axis=1).mean()))
    return along_mm[np.arange(len(rays)), path + spare]


def _sample(values: Array, points: Array) -> Array:
    return cv2.remap(values, points.astype(np.float32), None, cv2.INTER_LINEAR)


def best_of(steps: list[Steps]) -> Steps:
    """A system keeps the ellipse whose first path has the highest median likelihood."""
    return max(steps, key=lambda one: (one.ellipse_px is not None, one.score))
