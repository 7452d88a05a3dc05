"""Which pixel size to trust."""

import math
from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Points

Box = tuple[int, int, int, int]  # x0, y0, x1, y1, all inside
SizeMm = tuple[float, float]  # of a pixel: x, y

REGION_SLACK_PX = 4  # scanners often count a region's last pixel one too far
_PRINT_DPI = (72, 96, 100, 120, 144, 150, 192, 200, 300, 600)


@dataclass(frozen=True)
class Scale:
    size_mm: SizeMm
    source: str

    def __post_init__(self) -> None:
        if not all(0 < size < math.inf for size in self.size_mm):
            raise ValueError(f"A pixel size must be positive, not {self.size_mm}.")


@dataclass(frozen=True)
class Region:
    """A DICOM ultrasound region. Only 2D tissue or color flow in centimeters has a pixel size."""

    box_px: Box
    kind: str
    pixel_size_mm: SizeMm | None
    fits_picture: bool

    def holds(self, points: Points) -> bool:
        x0, y0, x1, y1 = self.box_px
        low, high = points.min(axis=0) + REGION_SLACK_PX, points.max(axis=0) - REGION_SLACK_PX
        return bool(low[0] >= x0 and low[1] >= y0 and high[0] <= x1 and high[1] <= y1)


@dataclass(frozen=True)
class Calibration:
    """All that is known of an image's scale, in order of precedence."""

    given: Scale | None = None  # by the user, for this image
    regions: tuple[Region, ...] = ()
    header: Scale | None = None
    fallback: Scale | None = None  # by the user, for many images
    stated_aspect: float = 1.0  # a pixel's height over its width, where there is no scale

    @property
    def panes(self) -> list[Region]:
        """The 2D regions. If one overruns the picture, the picture was resized or cut and none can be trusted."""
        panes = [region for region in self.regions if region.pixel_size_mm]
        return panes if all(pane.fits_picture for pane in panes) else []

    @property
    def pixel_aspect(self) -> float:
        sizes = [scale.size_mm] if (scale := self.scale()) else [pane.pixel_size_mm for pane in self.panes]
        return sizes[0][1] / sizes[0][0] if sizes and sizes[0] else self.stated_aspect

    def scale(self, points: Points | None = None) -> Scale | None:
        """The scale of a measurement through these points, or with None, of the whole image."""
        if self.given:
            return self.given
        sizes = [
            pane.pixel_size_mm for pane in self.panes if pane.pixel_size_mm and (points is None or pane.holds(points))
        ]
        if sizes:
            return Scale(sizes[0], "DICOM ultrasound region") if all(_same(size, sizes[0]) for size in sizes) else None
        if self.header and not self._header_is_stale(self.header):
            return self.header
        return self.fallback

    def pane_around(self, points: Points | None) -> Box | None:
        """The largest pane that holds these points, or with None, the box around all panes."""
        boxes = np.array([pane.box_px for pane in self.panes if points is None or pane.holds(points)])
        if not len(boxes):
            return None
        (x0, y0), (x1, y1) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
        return x0, y0, x1, y1

    def why_unscaled(self) -> str:
        if self.panes:
            return "No single DICOM ultrasound region holds the whole measurement."
        if any(region.pixel_size_mm for region in self.regions):
            return "The DICOM ultrasound region overruns the picture, so its scale may be wrong."
        return "The image has no trusted scale."

    def _header_is_stale(self, header: Scale) -> bool:
        return any(
            r.pixel_size_mm and not r.fits_picture and _same(r.pixel_size_mm, header.size_mm) for r in self.regions
        )


def _same(first: SizeMm, second: SizeMm) -> bool:
    return all(math.isclose(a, b, rel_tol=0.002) for a, b in zip(first, second, strict=True))


def is_calibrated(spacing_mm: tuple[float, ...]) -> bool:
    """False for what software writes when it knows nothing: 1 mm, or a print resolution."""
    if not all(0 < size < math.inf for size in spacing_mm):
        return False
    if not math.isclose(spacing_mm[0], spacing_mm[1], rel_tol=1e-5):
        return True
    defaults = [1.0, 0.265, 0.353]
    for dpi in _PRINT_DPI:
        defaults += [25.4 / dpi, round(25.4 / dpi, 4), 1000 / round(dpi / 0.0254), 1000 / int(dpi / 0.0254)]
    return not any(abs(spacing_mm[0] - default) < 6e-6 for default in defaults)


def header_scale(spacing_mm: SizeMm, source: str) -> Scale | None:
    return Scale(spacing_mm, source) if is_calibrated(spacing_mm) else None
