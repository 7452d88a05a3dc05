"""Changes of look that say nothing about anatomy: gain, shadows, compression, and what scanners draw on top."""

import string
from collections.abc import Mapping, Sequence
from typing import TypeVar

import cv2
import numpy as np

from fetalus.arrays import Affine, Array, Gray, Points
from fetalus.geometry import affine
from fetalus.phantoms.scanner import Rng, smooth_noise

Member = TypeVar("Member")
TRAINING_SEEDS_FROM = 1_000_000  # of phantoms; tests, samples and evaluation use smaller ones
_CHARACTERS = list(string.ascii_uppercase + string.digits * 3 + "   ./cm")


def log_uniform(low: float, high: float, rng: Rng) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def small_warp(shift: float, stretch: float, rng: Rng) -> Affine:
    """A random map near the identity, with these spreads."""
    matrix = affine.translation(*rng.normal(0, shift, 2))
    matrix[:2, :2] = np.exp(rng.normal(0, stretch)) * (np.eye(2) + rng.normal(0, 0.6 * stretch, (2, 2)))
    return matrix


def vary_look(crop: Gray, rng: Rng) -> Gray:
    height, width = crop.shape
    level = (crop * np.float32(1 / 255)) ** np.float32(log_uniform(0.6, 1.6, rng))
    if rng.random() < 0.6:
        level *= np.exp(rng.uniform(0.1, 0.4) * smooth_noise(crop.shape, rng.uniform(40, 130), rng))
    if rng.random() < 0.3:
        x = np.arange(width, dtype=np.float32) - rng.uniform(0, width)
        y = np.arange(height, dtype=np.float32)[:, None] - rng.uniform(-0.3, 0.6) * height
        band = np.exp(-(((x - rng.uniform(-0.4, 0.4) * y) / rng.uniform(5, 25)) ** 2))
        level *= 1 - rng.uniform(0.4, 0.95) * band * np.clip(y / 15, 0, 1)
    if rng.random() < 0.35:
        level *= 1 + rng.uniform(0.05, 0.22) * smooth_noise(crop.shape, (rng.uniform(1, 4), rng.uniform(1, 2)), rng)
    if rng.random() < 0.4:
        blurred = cv2.GaussianBlur(level, (0, 0), rng.uniform(0.5, 1.3))
        level += np.float32(rng.uniform(-1.0, 1.0)) * (blurred - level)
    if rng.random() < 0.15:
        level += rng.uniform(0.005, 0.03) * rng.standard_normal(crop.shape, dtype=np.float32)
    gain = log_uniform(0.6, 1.4, rng) / max(float(level.max()), 0.3) ** 0.7
    floor = rng.uniform(-0.06, 0.12) * (rng.random() < 0.3)
    return np.clip(255 * (gain * level + floor), 0, 255).astype(np.uint8)


def vary_scanner(crop: Gray, rng: Rng) -> Gray:
    """What another hospital's machine does: a wider beam, less penetration, haze, and far less or more gain."""
    level = crop * np.float32(1 / 255)
    if rng.random() < 0.4:
        level = cv2.GaussianBlur(level, (0, 0), rng.uniform(0.5, 2.2), sigmaY=rng.uniform(0.4, 1.1))
        grain_px = (rng.uniform(2, 7), rng.uniform(1, 2.5))
        level *= 1 + rng.uniform(0, 0.15) * smooth_noise(crop.shape, grain_px, rng)
    if rng.random() < 0.3:
        haze = np.exp(0.6 * smooth_noise(crop.shape, (rng.uniform(40, 150), rng.uniform(15, 60)), rng))
        level += rng.uniform(0.02, 0.15) * haze * (cv2.blur(level, (9, 9)) > 0.004)
    if rng.random() < 0.3:
        level *= np.linspace(1, log_uniform(0.15, 1.5, rng), len(crop), dtype=np.float32)[:, None]
    if rng.random() < 0.3:
        level = np.maximum(level, 0) ** np.float32(log_uniform(0.7, 1.6, rng)) * log_uniform(0.35, 1.6, rng)
    return np.clip(255 * level, 0, 255).astype(np.uint8)


def darkened(crop: Gray, light: Array, rng: Rng) -> Gray:
    """With this share of each pixel's echo, and at times the haze that fills a real shadow."""
    haze = rng.uniform(0, 25) * (rng.random() < 0.25) * (1 - light)
    if rng.random() < 0.6:
        haze *= rng.uniform(0.5, 1.5, light.shape)
    return np.asarray(np.minimum(crop * light + haze, 255), dtype=np.uint8)


def compress_as_jpeg(crop: Gray, rng: Rng) -> Gray:
    _, data = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


def draw_screen_clutter(crop: Gray, rng: Rng) -> None:
    """Text, bars and blanked corners along the edges."""
    height, width = crop.shape
    for _ in range(rng.integers(0, 3)):
        x, y = rng.choice([0, width]), rng.choice([0, height])
        dx, dy = rng.permutation([rng.uniform(0.02, 0.14), rng.uniform(0.15, 1)]) * (width, height)
        shade = rng.choice([0, rng.uniform(0, 200)])
        cv2.rectangle(crop, (int(x - dx), int(y - dy)), (int(x + dx), int(y + dy)), (float(shade),), cv2.FILLED)
    draw_text(crop, rng)


def draw_text(crop: Gray, rng: Rng) -> None:
    height, width = crop.shape
    for _ in range(rng.integers(0, 4)):
        x, y = rng.permutation([rng.choice([0.02, 0.85]), rng.uniform(0, 1)]) * (width, height)
        size, shade = rng.uniform(0.15, 0.32), rng.uniform(120, 255)
        for line in range(rng.integers(1, 6)):
            text, origin = "".join(rng.choice(_CHARACTERS, rng.integers(3, 14))), (int(x), int(y + line * size * 36))
            cv2.putText(crop, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, (shade,), 1, cv2.LINE_AA)


def draw_calipers(crop: Gray, dots: Points, crosses: Points, rng: Rng) -> None:
    """A burned-in measurement: a dotted line and its end marks."""
    ink = np.zeros_like(crop)
    for x, y in np.rint(dots).astype(int).tolist():
        if 0 <= x < ink.shape[1] and 0 <= y < ink.shape[0]:
            ink[y, x] = 255
    marker, size = int(rng.choice([cv2.MARKER_CROSS, cv2.MARKER_TILTED_CROSS])), int(rng.integers(3, 9))
    for x, y in np.rint(crosses).astype(int).tolist():
        cv2.drawMarker(ink, (x, y), (255,), marker, size)
    cv2.addWeighted(crop, 1, cv2.GaussianBlur(ink, (3, 3), rng.uniform(0.3, 0.7)), rng.uniform(0.3, 1.1), 0, crop)


def no_anatomy(size: tuple[int, int], rng: Rng) -> Gray:
    """Noise, a blank, or drawn rings."""
    shape = (size[1], size[0])
    level = rng.uniform(-20, 200) + rng.choice([0, 20, 70]) * smooth_noise(shape, log_uniform(1, 80, rng), rng)
    pixels = np.clip(level * (rng.random() < 0.8), 0, 255).astype(np.uint8)
    for _ in range(rng.integers(0, 3)):
        center, a = np.multiply(size, rng.uniform(0.35, 0.65, 2)), size[1] * rng.uniform(0.15, 0.5)
        box = (tuple(center), (2 * a, 2 * a * rng.uniform(0.65, 1)), rng.uniform(-40, 40))
        cv2.ellipse(pixels, box, (rng.uniform(100, 255),), int(rng.choice([-1, 2, 5, 9, 14])))
    return pixels


def drawn_from(groups: Mapping[str, Sequence[Member]], shares: Mapping[str, float], rng: Rng) -> Member:
    """A group by its share, and then any of its members."""
    chances = np.array([shares[name] for name in groups])
    group = list(groups.values())[rng.choice(len(chances), p=chances / chances.sum())]
    return group[int(rng.integers(len(group)))]
