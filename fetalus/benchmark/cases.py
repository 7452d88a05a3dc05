"""What is timed. Each case gives seconds for one unit of work."""

import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fetalus.benchmark import inputs
from fetalus.front_door import measure_exams
from fetalus.images.headers import write_volume
from fetalus.measuring import Job, measure_image, measure_loop, measure_volume
from fetalus.phantoms.head_volume import head_volume_phantom
from fetalus.reports.page import Case as ReportCase
from fetalus.reports.page import Report

# As multiples of the baseline: one array, a frame of a loop, and a file.
_TARGETS_B = {**dict.fromkeys(("hc", "ac", "fl"), (1 / 40, 1 / 70, 1 / 45)), "crl": (1 / 15, 1 / 25, 1 / 18)}


@dataclass(frozen=True)
class Case:
    name: str
    seconds: Callable[[], float]
    target_b: float | None = None  # as a multiple of the baseline


def timed(work: Callable[[], object], repeats: int = 1, warm_ups: int = 0) -> float:
    """The median."""
    times = []
    for _ in range(warm_ups + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_ups:])


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "fetalus", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def all_cases(scratch: Path) -> Iterator[Case]:
    yield Case("fetalus --help", partial(timed, partial(command, "--help"), 5), 1 / 2)
    for task, (one_b, frame_b, file_b) in _TARGETS_B.items():
        name = task.upper()
        for size in ((320, 240), inputs.USUAL_SIZE, (1920, 1080), (3840, 2160)):
            target_b = one_b if size == inputs.USUAL_SIZE else None
            yield Case(f"{name}, one array of {size[0]}x{size[1]}", partial(_one_array, Job(task), size), target_b)
        for count in (30, 3000):
            yield Case(
                f"{name}, a frame of {count} arrays",
                partial(_many_arrays, task, count),
                frame_b if count > 30 else None,
            )
        yield Case(f"{name}, command, one PNG from a cold start", partial(_folder, scratch, task, 1), 2)
        yield Case(f"{name}, command, a file of 1000 PNGs to JSON", partial(_folder, scratch, task, 1000), file_b)
        yield Case(
            f"{name}, command, a file of 300 PNGs with --out",
            partial(_folder, scratch, task, 300, "--out", scratch / task),
        )
        yield Case(
            f"{name}, command, a frame of an MP4 of 3000",
            partial(_file, task, partial(inputs.video, scratch, task, 3000), 3000),
        )
        yield Case(f"{name}, Slicer logic, click to drawn result", partial(_in_scene, task, False), 1 / 3)
        yield Case(f"{name}, Slicer logic, a drag's update", partial(_in_scene, task, True), 1 / 20)
    yield Case("Exam, Python, 40 DICOM files once started", partial(_exams, scratch, 40), 1.5)
    for count, options in ((40, ()), (40, ("--out", scratch / "exam", "--sr")), (1000, ())):
        name = f"Exam, command, {count} DICOM files{' with --out and --sr' * bool(options)}"
        yield Case(name, partial(_file, "exam", partial(inputs.exam_folder, scratch, count), 1, *options))
    for count in (1, 30):
        yield Case(
            f"HC, command, a DICOM file of {count} frames",
            partial(_file, "hc", partial(inputs.dicom_loop, scratch, count), 1),
        )
    yield Case("HC, plane search in a volume of 200^3", _plane_search)
    yield Case("HC, command, a volume of 200^3", partial(_file, "hc", partial(_volume_file, scratch), 1))
    yield Case(
        "HC, classic-c, one array of 800x540", partial(_one_array, Job("hc", "classic-c"), inputs.USUAL_SIZE, 12), 2
    )
    yield Case("Report of 10,000 cases", _report)


def peak_memory_mb(scratch: Path, task: str) -> float | None:
    """Of the command on one image. Only Linux tells it reliably."""
    if sys.platform != "linux":
        return None
    script = (
        "import sys; from fetalus.cli.main import main; main(sys.argv[1:]); print(open('/proc/self/status').read())"
    )
    arguments = [task, str(inputs.png_folder(scratch, task, 1) / "00000.png")]
    status = subprocess.run(
        [sys.executable, "-c", script, *arguments], check=True, capture_output=True, text=True
    ).stdout
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def _one_array(job: Job, size: tuple[int, int], repeats: int = 96) -> float:
    images = itertools.cycle(inputs.images(str(job.task), size))
    return timed(lambda: measure_image(next(images), job), repeats, warm_ups=4)


def _many_arrays(task: str, count: int) -> float:
    measure_loop(inputs.repeated(task, 8), Job(task))
    return timed(partial(measure_loop, inputs.repeated(task, count), Job(task))) / count


def _folder(scratch: Path, task: str, count: int, *options: object) -> float:
    folder = inputs.png_folder(scratch, task, count)
    path = folder if count > 1 else folder / "00000.png"
    return timed(partial(command, task, path, "--pixel-size", 0.13, "--json", *options), 5 if count == 1 else 1) / count


def _file(task: str, make: Callable[[], Path], units: int, *options: object) -> float:
    return timed(partial(command, task, make(), "--json", *options)) / units


def _exams(scratch: Path, count: int) -> float:
    return timed(partial(measure_exams, inputs.exam_folder(scratch, count)), 5, warm_ups=1)


def _plane_search() -> float:
    return timed(partial(measure_volume, head_volume_phantom(700_000).volume, Job("hc")), 3)


def _volume_file(scratch: Path) -> Path:
    volume = head_volume_phantom(700_001).volume
    write_volume(volume.voxels, volume.ijk_to_ras, scratch / "head.nrrd")
    return scratch / "head.nrrd"


def _report() -> float:
    case = ReportCase(measure_image(inputs.images("crl")[0], Job("crl")).result, None)
    return timed(lambda: Report(itertools.repeat(case, 10_000)).html())


def _in_scene(task: str, is_drag: bool) -> float:
    from fetalus.benchmark.slicer_logic import click_and_drag

    return timed(click_and_drag(task)[is_drag], 36, warm_ups=4)
