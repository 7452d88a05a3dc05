"""A classic system with its forests, behind the same safety rules as the network."""

import functools
import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fetalus import InputError
from fetalus.arrays import Gray
from fetalus.classic.pipeline import Forest, Steps, best_of, run_pipeline
from fetalus.classic.systems import SYSTEMS, Pipeline
from fetalus.geometry import affine
from fetalus.geometry.overlap import ellipse_dice
from fetalus.head.biometry import POSSIBLE_HC_MM
from fetalus.images.scale import SizeMm
from fetalus.images.scan import Image
from fetalus.inference import SHIPPED_MODELS, check_format, open_session, version_of
from fetalus.result import Result, Tolerance

SHIPPED_FORESTS = SHIPPED_MODELS / "classic.npz"
_LARGEST_DISAGREEMENT = 0.1  # of the HC
_SMALLEST_DICE = 0.8


@dataclass(frozen=True)
class System:
    name: str
    pipelines: dict[str, tuple[Pipeline, Forest]]
    tolerance: Tolerance
    version: str

    def run(self, pixels: Gray, size_mm: SizeMm) -> Steps:
        return best_of([run_pipeline(pixels, size_mm, name, *parts) for name, parts in self.pipelines.items()])


def load_system(method: str, model: Path | str | None = None, threads: int = 0) -> System:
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


def find_classic(image: Image, system: System, by_network: Result) -> tuple[Result, Steps | None]:
    """The pipeline outlines anything, so the network says whether this is a head, in which plane, and in which pane."""
    result = replace(by_network, method=system.name, model_version=system.version, ellipse_px=None)
    if by_network.ellipse_px is None:
        return result, None
    scale = image.scale_at(by_network.ellipse_px.outline(64))
    if scale is None:
        needs = result.unscaled(image.calibration).reason
        return result.refused(f"The classic methods work in millimeters, so they need a scale. {needs}"), None
    to_mm, result = affine.scaling(*scale.size_mm), result.with_scale(scale)
    expected = by_network.ellipse_px.transformed(to_mm)
    if not POSSIBLE_HC_MM[0] <= expected.perimeter <= POSSIBLE_HC_MM[1]:
        return result.wrongly_scaled(expected.perimeter), None
    steps = system.run(image.pixels, scale.size_mm)
    if steps.ellipse_px is None:
        return result.refused("The classic pipeline found no ellipse. Use the default method."), steps
    result, found = replace(result, ellipse_px=steps.ellipse_px), steps.ellipse_px.transformed(to_mm)
    if (
        abs(found.perimeter / expected.perimeter - 1) > _LARGEST_DISAGREEMENT
        or ellipse_dice(found, expected) < _SMALLEST_DICE
    ):
        return result.refused(
            "The classic pipeline's ellipse is far from the skull that the network sees. Use the default method."
        ), steps
    return result, steps
