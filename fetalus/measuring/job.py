"""What to measure, what a user changed, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fetalus import InputError
from fetalus.arrays import Gray, Point
from fetalus.choices import HC_METHODS
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.images.scan import Image
from fetalus.images.volume import Cut
from fetalus.result import Result, Task, Tolerance

if TYPE_CHECKING:
    from fetalus.classic.pipeline import Steps


@dataclass(frozen=True)
class Job:
    task: Task
    method: str = "neural"  # for the HC
    model: Path | str | None = None  # a file, or for the CRL "unet" or "transunet"
    pregnancy: Pregnancy = field(default_factory=Pregnancy)
    frame: int | None = None  # None chooses the best
    plane: Plane | None = None  # in a volume; None searches for the head's
    mask: Path | None = None  # for the CRL, in place of the network's
    threads: int = 0  # 0 uses the cores that there are

    def __post_init__(self) -> None:
        if self.task not in ("hc", "crl") or self.method not in HC_METHODS:
            raise InputError(f"The tasks are hc and crl, and the HC methods {', '.join(HC_METHODS)}.")

    def for_scoring(self) -> "Job":
        """For choosing a frame or a plane. The classic method is slow, and has no opinion of its own on the view."""
        return self if self.method == "neural" else replace(self, method="neural", model=None)


@dataclass(frozen=True)
class Correction:
    """What a person changed. Whatever is None stays automatic."""

    ellipse_px: Ellipse | None = None
    plane: Literal["standard", "nonstandard"] | None = None
    ends_px: tuple[Point, Point] | None = None  # crown and rump
    labels: Gray | None = None
    overrides: Mapping[str, bool] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.ellipse_px or self.plane or self.ends_px or self.overrides) or self.labels is not None


@dataclass(frozen=True)
class Finding:
    """What a method found in the pixels, before any scale or date. Corrections are laid over it."""

    result: Result
    tolerance: Tolerance
    labels: Gray | None = None
    ends_seen: tuple[bool, bool] = (True, True)
    steps: "Steps | None" = None


@dataclass(frozen=True)
class Measured:
    result: Result
    image: Image | None = None
    finding: Finding | None = None
    labels: Gray | None = None  # the mask that was audited
    cut: Cut | None = None  # where the image lies in its volume
