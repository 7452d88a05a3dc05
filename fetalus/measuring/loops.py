"""A cine loop: score every frame and keep the best."""

import statistics
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from fetalus import InputError
from fetalus.images.scan import Image
from fetalus.inference import core_count
from fetalus.measuring.job import Job, Measured
from fetalus.measuring.ordered import submitted_ahead
from fetalus.measuring.stills import measure_image
from fetalus.result import LoopSummary, Result

_MOST_THREADS = 8


def measure_frames(images: Iterable[Image], job: Job) -> Generator[Measured, None, None]:
    """Every frame in order. Decoding goes on beside the networks, which run one frame to a core."""
    threads = job.threads or min(_MOST_THREADS, core_count())
    scoring = replace(job.for_scoring(), threads=1)
    with ThreadPoolExecutor(threads) as pool:
        for frame, (_, future) in enumerate(
            submitted_ahead(images, lambda i: pool.submit(measure_image, i, scoring), 2 * threads)
        ):
            measured = future.result()
            yield replace(measured, result=replace(measured.result, frame=frame))


class BestFrame:
    """Takes the frames one by one, and holds only the best one's pixels."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._best: Measured | None = None
        self._good_frames = 0
        self._sizes_mm: list[float] = []
        self.scores: list[float] = []  # 0 for a frame that cannot be chosen

    def add(self, measured: Measured) -> None:
        result = measured.result
        self.scores.append((result.quality or 0.0) * result.is_good_view)
        self._good_frames += result.is_good_view
        if result.is_good_view and result.size_mm:
            self._sizes_mm.append(result.size_mm)
        if self._best is None or _rank(result) > _rank(self._best.result):
            self._best = measured

    def choice(self) -> Measured:
        if self._best is None or self._best.image is None:
            raise InputError("The loop has no frame that can be read.")
        best, sizes_mm = self._best, self._sizes_mm
        spread = (
            ((min(sizes_mm), max(sizes_mm)), statistics.stdev(sizes_mm) if len(sizes_mm) > 1 else None)
            if sizes_mm
            else ()
        )
        summary = LoopSummary(len(self.scores), self._good_frames, *spread)
        if not best.result.is_good_view:
            return Measured(self._refusal(best.result, summary), best.image, labels=best.labels)
        frame = best.result.frame
        if self._job.method != "neural":
            best = measure_image(self._best.image, self._job)
        return replace(best, result=replace(best.result, frame=frame, loop=summary))

    def _refusal(self, nearest: Result, summary: LoopSummary) -> Result:
        wanted = "the head in a standard plane" if nearest.task == "hc" else "the whole fetus well enough"
        reason = f"None of the {summary.frames} frames shows {wanted}."
        if nearest.quality:
            reason += f" The nearest is frame {nearest.frame}: {nearest.reason}"
        refusal = Result(
            task=nearest.task, status="refused", reason=reason, loop=summary, model_version=nearest.model_version
        )
        return replace(
            refusal, method=nearest.method, pixel_size_mm=nearest.pixel_size_mm, scale_source=nearest.scale_source
        )


def _rank(result: Result) -> tuple[bool, bool, float]:
    return result.is_good_view, result.status == "measured", result.quality or 0.0


def measure_loop(images: Iterable[Image], job: Job) -> Measured:
    best = BestFrame(job)
    for measured in measure_frames(images, job):
        best.add(measured)
    return best.choice()
