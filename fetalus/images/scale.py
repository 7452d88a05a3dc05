"""Which pixel size to trust."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from fetalus import InputError
from fetalus.arrays import Points
from fetalus.images.spacing import agree, decimals, is_calibrated

Box = tuple[int, int, int, int]  # x0, y0, x1, y1, all inside
SizeMm = tuple[float, float]  # of a pixel: x, y

REGION_SLACK_PX = 4  # scanners often count a region's last pixel one too far
GIVEN, FOR_ALL_FILES = "user", "user, for all files"
_REGION = "DICOM ultrasound region"
_MOST = 0.75  # of a measurement. A shape that straddles two panes is no one thing.
_SAME_ASPECT_WITHIN = 0.02


def as_size_mm(given: object) -> SizeMm | None:
    """A user's pixel size: one number, or width and height."""
    if given is None:
        return None
    try:
        x_mm, y_mm = np.broadcast_to(np.asarray(given, dtype=float), 2).tolist()
    except (TypeError, ValueError) as error:
        raise InputError(f"A pixel size is one or two numbers of millimeters, not {given!r}.") from error
    return Scale((x_mm, y_mm), GIVEN).size_mm


@dataclass(frozen=True)
class Scale:
    size_mm: SizeMm
    source: str
    note: str | None = None  # for the result: this is the user's scale, and the file states another

    def __post_init__(self) -> None:
        if not all(0 < size < math.inf for size in self.size_mm):
            raise InputError(f"A pixel size must be positive, not {self.size_mm}.")

    def __str__(self) -> str:
        return " x ".join(dict.fromkeys(f"{size:.4g}" for size in self.size_mm)) + f" mm ({self.source})"

    def against(self, stated: Iterable["Scale"]) -> "Scale":
        """With a note, if the file states otherwise."""
        others = dict.fromkeys(str(scale) for scale in stated if not agree(scale.size_mm, self.size_mm))
        note = f"The pixel size used is {self}, but the file states {' and '.join(others)}."
        return replace(self, note=note) if others else self


@dataclass(frozen=True)
class Region:
    """A DICOM ultrasound region. Only 2D tissue or color flow in centimeters has a pixel size."""

    box_px: Box
    kind: str
    pixel_size_mm: SizeMm | None
    fits_picture: bool

    def share_of(self, points: Points) -> float:
        """How much of an outline lies inside, or of the line between two ends."""
        path = np.linspace(points[0], points[1], 64) if len(points) == 2 else points
        low, high = np.subtract(self.box_px[:2], REGION_SLACK_PX), np.add(self.box_px[2:], REGION_SLACK_PX)
        return float(((path >= low) & (path <= high)).all(axis=1).mean())


@dataclass(frozen=True)
class Calibration:
    """All that is known of an image's scale, in order of precedence."""

    given: Scale | None = None  # by the user, for this image
    regions: tuple[Region, ...] = ()
    spacings: tuple[Scale, ...] = ()  # each that the file states for the patient
    fallback: Scale | None = None  # by the user, for many images
    stated_aspect: float = 1.0  # a pixel's height over its width, where there is no scale
    doubt: str | None = None  # why the reader passed over a spacing
    can_be_given: bool = True  # False where the user's pixel size would not remove the doubt

    @classmethod
    def of_spacings(cls, stated: Iterable[tuple[SizeMm, str]], slice_distance_mm: float | None = None) -> "Calibration":
        """From sizes with their sources, without those that say nothing of the patient."""
        stated = list(stated)
        spacings = tuple(
            Scale(size_mm, source) for size_mm, source in stated if is_calibrated(size_mm, slice_distance_mm)
        )
        idle = [
            Scale(size, source) for size, source in stated if all(0 < s < math.inf for s in size) and size != (1, 1)
        ]
        doubt = (
            idle and not spacings and f"A spacing of {idle[0]} is a program's default, or that of paper or a screen."
        )
        return cls(spacings=spacings, doubt=doubt or None)

    @property
    def header(self) -> Scale | None:
        """The first spacing, trusted or not."""
        return self.spacings[0] if self.spacings else None

    @property
    def panes(self) -> list[Region]:
        """The 2D regions. If one overruns the picture, the picture was resized or cut and none can be trusted."""
        return [] if self._overruns else [region for region in self.regions if region.pixel_size_mm]

    @property
    def pixel_aspect(self) -> float:
        scales = [scale] if (scale := self.scale()) else _scales_of(self.panes)
        return scales[0].size_mm[1] / scales[0].size_mm[0] if scales else self.stated_aspect

    def with_user_scales(self, given_mm: SizeMm | None, fallback_mm: SizeMm | None) -> "Calibration":
        """One for this very image beats the file's own, and one for many images only fills in."""
        own_aspect = replace(self, given=None, fallback=None).pixel_aspect

        def scale(size_mm: SizeMm | None, source: str) -> Scale | None:
            if size_mm and size_mm[0] == size_mm[1] and not math.isclose(own_aspect, 1, rel_tol=0.002):
                # One number cannot mean square pixels in a file that says they are not.
                size_mm = size_mm[0], size_mm[0] * own_aspect
            return Scale(size_mm, source) if size_mm else None

        return replace(self, given=scale(given_mm, GIVEN), fallback=scale(fallback_mm, FOR_ALL_FILES))

    def scale(self, points: Points | None = None) -> Scale | None:
        """The scale of a measurement through these points, or with None, of the whole image."""
        own = self._own_scale(points)
        if own and not self.given:
            return own
        if not self.given and points is None and self.panes and not self._contradiction:
            return None  # each pane has its own
        users = self.given or self.fallback
        return users and users.against([own] if own else [*_scales_of(self.regions), *self.spacings])

    def pane_around(self, points: Points | None) -> Box | None:
        """The box around the panes that hold these points, or with None, around all panes."""
        boxes = np.array([pane.box_px for pane in self._panes_holding(points)])
        if not len(boxes):
            return None
        (x0, y0), (x1, y1) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
        return x0, y0, x1, y1

    def advice(self) -> str:
        """Why there is no scale, and what to do."""
        how = "Give the pixel size in millimeters (--pixel-size or --pixel-sizes, or Scale in the panel)."
        return f"{self.why_unscaled()} {how}" if self.can_be_given else self.why_unscaled()

    def why_unscaled(self) -> str:
        if self._overruns:
            return "The DICOM ultrasound region overruns the picture, so its scale may be wrong."
        if contradiction := self._contradiction:
            return f"The file contradicts itself: it states {contradiction}."
        if self.panes:
            return "No single DICOM ultrasound region holds most of the measurement."
        return self.doubt or "The image has no trusted scale."

    @property
    def is_contradictory(self) -> bool:
        return self._contradiction is not None

    @property
    def _overruns(self) -> bool:
        pictures = (r for r in self.regions if r.pixel_size_mm or r.kind in ("M-mode", "spectral"))
        return bool(_scales_of(self.regions)) and not all(region.fits_picture for region in pictures)

    @property
    def _contradiction(self) -> str | None:
        """Panes may differ from each other, and a spacing may be that of any one of them."""
        of_panes = _scales_of(self.panes)
        for spacing in self.spacings:
            if not agree(spacing.size_mm, self.spacings[0].size_mm):
                return f"{self.spacings[0]} and {spacing}"
            if of_panes and not any(agree(spacing.size_mm, pane.size_mm) for pane in of_panes):
                return f"{of_panes[0]} and {spacing}"
        # A ratio of 1:1 is written by default, and says nothing.
        if self.stated_aspect != 1 and (scales := of_panes or self.spacings):
            aspects = (scale.size_mm[1] / scale.size_mm[0] for scale in scales)
            if not any(math.isclose(aspect, self.stated_aspect, rel_tol=_SAME_ASPECT_WITHIN) for aspect in aspects):
                return f"{scales[0]} and pixels {self.stated_aspect:.3g} times as high as wide"
        return None

    def _own_scale(self, points: Points | None) -> Scale | None:
        if self._overruns or self._contradiction:
            return None
        if holding := _scales_of(self._panes_holding(points)):
            return holding[0] if _all_agree(holding) else None
        if not self.spacings or not _all_agree(_scales_of(self.panes)):
            return None
        return max(self.spacings, key=lambda spacing: decimals(spacing.size_mm[0]))

    def _panes_holding(self, points: Points | None) -> list[Region]:
        """Where panes of different scale overlap, an inset may cover the other, so each that holds most counts."""
        return [pane for pane in self.panes if points is None or pane.share_of(points) >= _MOST]


def _scales_of(regions: Iterable[Region]) -> list[Scale]:
    return [Scale(region.pixel_size_mm, _REGION) for region in regions if region.pixel_size_mm]


def _all_agree(scales: list[Scale]) -> bool:
    return all(np.allclose(scale.size_mm, scales[0].size_mm, rtol=0.005, atol=0) for scale in scales)
