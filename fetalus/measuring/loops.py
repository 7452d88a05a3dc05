"""A cine loop: score every frame and keep the best."""

import math
import statistics
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from fetalus import InputError
from fetalus.growth.dating import undated
from fetalus.images.scan import Image
from fetalus.inference import core_count
from fetalus.measurements.protocol import DEFAULT_METHOD
from fetalus.measuring.agreement import agreed_range
from fetalus.measuring.job import Job, Measured
from fetalus.measuring.ordered import submitted_ahead
from fetalus.measuring.stills import checked_correction, measure_frame, measure_image, with_view_named
from fetalus.result import LoopSummary, Result

_MOST_THREADS = 8
_SIZE_STEP = 1.03


def measure_frames(images: Iterable[Image], job: Job) -> Generator[Measured, None, None]:
    """Every frame in order. Decoding goes on beside the networks, which run one frame to a core."""
    threads = job.threads or min(_MOST_THREADS, core_count())
    scoring = replace(job.for_scoring(), threads=1)
    with ThreadPoolExecutor(threads) as pool:
        for frame, (_, future) in enumerate(
            submitted_ahead(images, lambda i: pool.submit(measure_frame, i, scoring), 2 * threads)
        ):
            measured = future.result()
            yield replace(measured, result=replace(measured.result, frame=frame))


class BestFrame:
    """Takes the frames one by one, and holds the pixels only of the best of each size."""

    def __init__(self, job: Job) -> None:
        self._job, self._task = job, job.task
        self._best: Measured | None = None
        self._best_by_size: dict[tuple[bool, int], Measured] = {}
        self._good: list[tuple[_Size, float]] = []
        self.scores: list[float] = []  # 0 for a frame that cannot be chosen

    def add(self, measured: Measured) -> None:
        result = measured.result
        self.scores.append((result.quality or 0.0) * result.usable)
        if result.usable and not self._is_of_first_task(result):
            return
        self._best = _better(self._best, measured)
        if result.usable:
            size = _size_of(measured)
            self._good.append((size, self.scores[-1]))
            step = size.is_mm, round(math.log(size.value, _SIZE_STEP))
            self._best_by_size[step] = _better(self._best_by_size.get(step), measured)

    def choice(self) -> Measured:
        if self._best is None:
            raise InputError("The loop has no frame that can be read.")
        if not self._best.result.usable:
            return self._refusal(self._best, self._why_none_is_good(self._best.result))
        is_mm = _size_of(self._best).is_mm
        sizes, qualities = zip(*((size.value, q) for size, q in self._good if size.is_mm == is_mm), strict=True)
        agreed = agreed_range(sizes, qualities)
        if agreed is None:
            reason = (
                f"The good frames disagree, from {min(sizes):.0f} to {max(sizes):.0f} {'mm' if is_mm else 'pixels'}, "
                "as when the zoom changes or a second fetus comes into view. Choose a frame whose scale you know "
                "(--frame, or go to it in Slicer and measure)."
            )
            return self._refusal(self._best, reason)
        low, high = (round(math.log(size, _SIZE_STEP)) for size in agreed)
        agreeing = (m for (in_mm, step), m in self._best_by_size.items() if in_mm == is_mm and low <= step <= high)
        best = max(agreeing, key=lambda measured: (_rank(measured.result), -(measured.result.frame or 0)))
        frame = best.result.frame
        if self._job.method != DEFAULT_METHOD and best.image:
            best = measure_image(best.image, self._job)
        return replace(best, result=replace(best.result, frame=frame, loop=self._summary()))

    def _is_of_first_task(self, result: Result) -> bool:
        """Without a task, frames may show different views. The first good one decides."""
        self._task = self._task or result.task
        return result.task == self._task

    def _summary(self) -> LoopSummary:
        sizes_mm = [size.value for size, _ in self._good if size.is_mm]
        range_mm = (min(sizes_mm), max(sizes_mm)) if sizes_mm else None
        sd_mm = statistics.stdev(sizes_mm) if len(sizes_mm) > 1 else None
        return LoopSummary(len(self.scores), len(self._good), range_mm, sd_mm)

    def _why_none_is_good(self, nearest: Result) -> str:
        wanted = nearest.measurement.good_view if nearest.measurement else "a view that can be measured"
        reason = f"None of the {len(self.scores)} frames shows {wanted}."
        return reason + f" The nearest is frame {nearest.frame}: {nearest.reason}" * bool(nearest.quality)

    def _refusal(self, shown: Measured, reason: str) -> Measured:
        nearest = shown.result
        refusal = Result(
            task=nearest.task,
            status="refused",
            view=nearest.view,
            dating=undated(self._job.pregnancy),
            reason=reason,
            loop=self._summary(),
            method=nearest.method,
            model_version=nearest.model_version,
            pixel_size_mm=nearest.pixel_size_mm,
            scale_source=nearest.scale_source,
        )
        return with_view_named(Measured(refusal, shown.image, audit=shown.audit), self._job)


class _Size(NamedTuple):
    value: float
    is_mm: bool  # or else pixels


def _size_of(measured: Measured) -> _Size:
    result = measured.result
    if result.size_mm:
        return _Size(result.size_mm, True)
    aspect = measured.image.calibration.pixel_aspect if measured.image else 1.0
    assert result.measurement is not None
    kind = result.measurement.shape
    return _Size(kind.extent(kind.scaled(result.shape, (1, aspect))), False)


def _better(so_far: Measured | None, new: Measured) -> Measured:
    return new if so_far is None or _rank(new.result) > _rank(so_far.result) else so_far


def _rank(result: Result) -> tuple[bool, bool, float, bool]:
    return result.usable, result.status == "measured", result.quality or 0.0, result.task is not None


def measure_loop(images: Iterable[Image], job: Job) -> Measured:
    """Measure the best frame of any iterable of images, which is read as a stream.

    The result has its `frame`, counted from 0, and the `loop`'s spread in millimeters. A loop whose good frames
    disagree is refused. Raises InputError for no frames, or for bare arrays.
    """
    checked_correction(job, None)
    best = BestFrame(job)
    for measured in measure_frames(images, job):
        best.add(measured)
    return best.choice()
