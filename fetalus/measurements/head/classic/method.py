"""A classic system with its forests, behind the same safety rules as the network."""

import functools
import json
import zipfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.geometry import affine
from fetalus.geometry.overlap import ellipse_dice
from fetalus.images.scale import SizeMm
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, check_format, open_session, version_of
from fetalus.measurements.findings import Finding
from fetalus.measurements.head.classic.hough import require_itk
from fetalus.measurements.head.classic.pictures import ShownSteps
from fetalus.measurements.head.classic.pipeline import Forest, Steps, best_of, run_pipeline
from fetalus.measurements.head.classic.systems import SYSTEMS, Pipeline
from fetalus.measurements.parts import Tolerance
from fetalus.measurements.protocol import Measurement

SHIPPED_FORESTS = SHIPPED_MODELS / "classic.npz"
_LARGEST_DISAGREEMENT = 0.1  # of the HC
_SMALLEST_DICE = 0.8
_FAR_FROM_THE_SKULL = (
    "The classic pipeline's ellipse is far from the skull that the network sees. Use the default method."
)


@dataclass(frozen=True)
class System:
    name: str
    pipelines: dict[str, tuple[Pipeline, Forest]]
    tolerance: Tolerance
    version: str

    def run(self, pixels: Gray, size_mm: SizeMm) -> Steps:
        return best_of([run_pipeline(pixels, size_mm, name, *parts) for name, parts in self.pipelines.items()])


def load_system(method: str, model: Path | str | None = None, threads: int = 0) -> System:
    require_itk()
    path = Path(model or SHIPPED_FORESTS)
    try:
        return _cached_system(method, path, path.stat().st_mtime_ns, threads)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: holds no forests for {method}. `fetalus train classic` writes them.") from error


@functools.lru_cache(maxsize=4)
def _cached_system(method: str, path: Path, _modified_ns: int, threads: int) -> System:
    with np.load(path, allow_pickle=False) as stored:
        card = json.loads(str(stored["card"]))
        check_format(card, path)
        pipelines = {
            name: (Pipeline(**card["pipelines"][name]), forest_from(stored[name].tobytes(), threads))
            for name in SYSTEMS[method]
        }
    return System(method, pipelines, Tolerance(**card["tolerances"][method]), version_of(path, path.read_bytes()))


def forest_from(onnx_bytes: bytes, threads: int = 0) -> Forest:
    session = open_session(onnx_bytes, threads)
    return lambda features: session.run(None, {"features": features})[0]


def find_classic(head: Measurement, system: System, image: Image, by_network: Finding) -> Finding:
    """The pipeline outlines anything, so the network says whether this is a head, in which plane, and in which pane."""
    found = replace(by_network, method=system.name, model_version=system.version, shapes={})
    if by_network.refusal:
        return found
    seen = by_network.shapes[head.shape.key]
    scale = image.scale_at(head.shape.points(seen))
    if scale is None:
        needs = image.calibration.advice()
        return replace(found, refusal=f"The classic methods work in millimeters, so they need a scale. {needs}")
    to_mm = affine.scaling(*scale.size_mm)
    expected = seen.transformed(to_mm)
    if impossible := head.why_impossible(expected.perimeter):
        return replace(found, refusal=impossible)
    steps = system.run(image.pixels, scale.size_mm)
    found = replace(found, steps=ShownSteps(steps), details=found.details | {"tolerance": asdict(system.tolerance)})
    if steps.ellipse_px is None:
        return replace(found, refusal="The classic pipeline found no ellipse. Use the default method.")
    fitted = steps.ellipse_px.transformed(to_mm)
    is_far = abs(fitted.perimeter / expected.perimeter - 1) > _LARGEST_DISAGREEMENT
    if is_far or ellipse_dice(fitted, expected) < _SMALLEST_DICE:
        found = replace(found, refusal=_FAR_FROM_THE_SKULL)
    return replace(found, shapes={head.shape.key: steps.ellipse_px})
