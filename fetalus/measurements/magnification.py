"""The criterion that a structure fills enough of its pane."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Points
from fetalus.images.scan import Image
from fetalus.measurements.parts import Criterion, Evidence, Verdict

MAGNIFICATION = Criterion("magnification", "Magnification", "share", "{:.0%}")


@dataclass(frozen=True)
class Magnification:
    subject: str
    smallest_span: float  # of the pane's width or height

    def verdict(self, image: Image, points_px: Points) -> Verdict:
        span = max(_spans(image, points_px))
        spans = f"The {self.subject} spans {span:.0%} of the scan"
        if span > self.smallest_span:
            return Verdict(True, span, f"{spans}.")
        return Verdict(False, span, f"{spans}; zoom in to over {self.smallest_span:.0%}.")

    def evidence(self, image: Image, points_px: Points) -> Evidence:
        (x0, y0), (x1, y1) = points_px.min(axis=0), points_px.max(axis=0)
        across, down = _spans(image, points_px)
        box = np.array([(x0, y1), (x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        return Evidence((box,), f"{max(across, down):.0%} of the {'width' if across >= down else 'height'}")


def _spans(image: Image, points_px: Points) -> tuple[float, float]:
    x0, y0, x1, y1 = image.calibration.pane_around(image.clip(points_px)) or (0, 0, *np.subtract(image.size, 1))
    across, down = np.minimum(np.ptp(points_px, axis=0) / (x1 - x0 + 1, y1 - y0 + 1), 1).tolist()
    return across, down
