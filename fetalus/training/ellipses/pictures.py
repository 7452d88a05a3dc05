"""A picture from which training crops are drawn."""

from dataclasses import dataclass, field

from fetalus.arrays import Gray, Point
from fetalus.datasets.folds import View
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.crops import Pyramid
from fetalus.training.framing import scanned_area


@dataclass
class Picture:
    pyramid: Pyramid
    view: View
    truth: Ellipse | None = None
    # The network's own outline: a label for a view that has none, and the hardest place to look in any other view.
    proposal: Ellipse | None = None
    signs: dict[str, bool] = field(default_factory=dict)  # those that are known
    points: dict[str, Point | None] = field(default_factory=dict)  # None: known not to be seen
    is_whole: bool = True
    weight: float = 1.0  # of its outline
    scanned: Gray = field(init=False)  # 1 inside the fan

    def __post_init__(self) -> None:
        self.scanned = scanned_area(self.pyramid.pixels)

    @property
    def outline(self) -> Ellipse | None:
        return self.truth or self.proposal
