"""Trains the forests of the published pipeline, and repeats its parameter search."""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from onnx import TensorProto, helper
from sklearn.ensemble import RandomForestClassifier

from fetalus import InputError
from fetalus.arrays import Array, Gray
from fetalus.datasets.folds import split_cases
from fetalus.datasets.head import HeadCase, trimester
from fetalus.geometry import affine
from fetalus.geometry.ellipse import Ellipse
from fetalus.images.files import read_gray
from fetalus.images.scale import SizeMm
from fetalus.inference import MODEL_FORMAT
from fetalus.measurements.head.classic.method import forest_from, load_system
from fetalus.measurements.head.classic.pipeline import Steps, best_of, run_pipeline, working_features
from fetalus.measurements.head.classic.systems import PIPELINES, SYSTEMS, Pipeline
from fetalus.training.calibration import ENOUGH_CASES, fit_tolerance

log = logging.getLogger(__name__)
_MOST_SAMPLES = 400_000
_MOST_LEAVES = 1500
_SIZES_MM = (0.1, 0.5, 1, 2.5, 4, 6, 7, 9, 11, 12, 16, 20, 30, 50)
_SEARCHED = {
    "trees": (1, 5, 10, 25, 50, 100),
    "negative_distance_mm": (0, 0.1, 0.2, 0.3),
    "radial_step_mm": (0.1, 0.2, 0.3, 0.4, 0.5),
    "rays": (360, 270, 180),
}


@dataclass(frozen=True)
class Head:
    patient: str
    source: str
    pixels: Gray
    size_mm: SizeMm
    ellipse_px: Ellipse

    def hc_mm(self, ellipse_px: Ellipse | None) -> float:
        return ellipse_px.transformed(affine.scaling(*self.size_mm)).perimeter if ellipse_px else 0.0

    @property
    def true_mm(self) -> float:
        return self.hc_mm(self.ellipse_px)


def heads_of(cases: list[HeadCase]) -> list[Head]:
    return [
        Head(c.patient, c.source, read_gray(c.path), c.pixel_size_mm, c.ellipse_px)
        for c in cases
        if c.ellipse_px and c.pixel_size_mm
    ]


def train_classic(cases: list[HeadCase], out: Path, search: bool = False) -> None:
    """A system whose trimesters the data lacks is left out."""
    if out.exists():
        raise InputError(f"{out} exists already. Choose another --out.")
    if not (heads := heads_of(cases)):
        raise InputError("The classic pipeline needs each image's pixel size. Put pixel_sizes.csv into the folder.")
    training, validation = split_cases(heads, 0, 7)
    pipelines, forests = {}, {}
    for name, pipeline in PIPELINES.items():
        if own := [head for head in training if trimester(head.true_mm) in pipeline.trimesters]:
            log.info("Pipeline %s: %d heads", name, len(own))
            pipelines[name] = search_parameters(own, pipeline) if search else pipeline
            forests[name] = fit_forest(own, pipelines[name])
    found = {name: _run_all(validation, pipelines[name], forests[name]) for name in forests}
    tolerances = {}
    for method, names in SYSTEMS.items():
        if set(names) <= set(forests):
            chosen = [best_of([found[name][index] for name in names]) for index in range(len(validation))]
            sizes_mm = np.array(
                [(head.hc_mm(steps.ellipse_px), head.true_mm) for head, steps in zip(validation, chosen, strict=True)]
            )
            log.info("%s: ADF %.2f mm on %d held-out heads", method, np.abs(np.diff(sizes_mm)).mean(), len(sizes_mm))
            # Ellipses that are far off are refused when measuring, so they do not widen the interval.
            near = sizes_mm[np.abs(sizes_mm[:, 0] / sizes_mm[:, 1] - 1) < 0.12]
            tolerances[method] = asdict(
                fit_tolerance(*near.T) if len(near) >= ENOUGH_CASES else load_system(method).tolerance
            )
    card = {
        "format": MODEL_FORMAT,
        "pipelines": {name: asdict(p) for name, p in pipelines.items()},
        "tolerances": tolerances,
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    arrays: dict[str, Any] = {name: np.frombuffer(data, np.uint8) for name, data in forests.items()}
    with out.open("xb") as file:
        np.savez_compressed(file, card=json.dumps(card), **arrays)


def fit_forest(heads: list[Head], pipeline: Pipeline) -> bytes:
    rng = np.random.default_rng(0)
    pairs = [pair for head in heads for pair in _samples(head, pipeline, _MOST_SAMPLES // (4 * len(heads)), rng)]
    positives, negatives = (np.concatenate(side) for side in zip(*pairs, strict=True))
    forest = RandomForestClassifier(
        pipeline.trees, max_leaf_nodes=_MOST_LEAVES, min_samples_leaf=10, n_jobs=-1, random_state=0
    )
    return forest_as_onnx(
        forest.fit(np.vstack([positives, negatives]), np.repeat([1, 0], [len(positives), len(negatives)]))
    )


def _samples(head: Head, pipeline: Pipeline, most: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Features on the outline, and at as many random pixels off it, for the image and for its mirror image."""
    mirror = affine.mirroring(head.pixels.shape[1])
    for pixels, ellipse in (
        (head.pixels, head.ellipse_px),
        (cv2.flip(head.pixels, 1), head.ellipse_px.transformed(mirror)),
    ):
        features, to_image, working_mm = working_features(pixels, head.size_mm, pipeline)
        points = ellipse.transformed(np.linalg.inv(to_image)).outline(360)
        outline = cv2.polylines(
            np.zeros(features.shape[:2], np.uint8), [np.rint(16 * points).astype(np.int32)], True, (1,), shift=4
        )
        away_mm = cv2.distanceTransform(1 - outline, cv2.DIST_L2, 3) * working_mm
        count = min(most, int(outline.sum()))
        on, off = (
            rng.choice(np.flatnonzero(where), count, replace=False)
            for where in (outline, away_mm > pipeline.negative_distance_mm)
        )
        flat = features.reshape(-1, features.shape[2])
        yield flat[on], flat[off]


def forest_as_onnx(forest: RandomForestClassifier) -> bytes:
    """A graph whose output is the forest's probability of the second class."""
    trees = [estimator.tree_ for estimator in forest.estimators_]

    def joined(column: str) -> Array:
        return np.concatenate([getattr(tree, column) for tree in trees])

    tree_ids = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
    node_ids = np.concatenate([np.arange(tree.node_count) for tree in trees])
    is_leaf, votes = joined("children_left") < 0, joined("value")[:, 0]
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["features"],
        ["likelihood"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=joined("feature").clip(0).tolist(),
        nodes_values=joined("threshold").tolist(),
        nodes_truenodeids=joined("children_left").clip(0).tolist(),
        nodes_falsenodeids=joined("children_right").clip(0).tolist(),
        target_treeids=tree_ids[is_leaf].tolist(),
        target_nodeids=node_ids[is_leaf].tolist(),
        target_ids=[0] * int(is_leaf.sum()),
        target_weights=(votes[is_leaf, 1] / votes[is_leaf].sum(axis=1) / len(trees)).tolist(),
    )
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, forest.n_features_in_])
    graph = helper.make_graph(
        [node], "forest", [features], [helper.make_tensor_value_info("likelihood", TensorProto.FLOAT, [None, 1])]
    )
    return helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    ).SerializeToString()


def search_parameters(
    heads: list[Head],
    pipeline: Pipeline,
    sizes_mm: tuple[float, ...] = _SIZES_MM,
    searched: dict[str, tuple[float, ...]] | None = None,
) -> Pipeline:
    """By the mean ADF over three folds: add feature sizes while that helps, then set the other parameters in turn."""
    scores: dict[Pipeline, float] = {}

    def adf_mm(candidate: Pipeline) -> float:
        if candidate not in scores:
            errors = []
            for training, held_out in (split_cases(heads, fold, 3) for fold in range(3)):
                found = _run_all(held_out, candidate, fit_forest(training, candidate))
                errors += [
                    abs(head.hc_mm(steps.ellipse_px) - head.true_mm)
                    for head, steps in zip(held_out, found, strict=True)
                ]
            scores[candidate] = float(np.mean(errors))
            log.info("ADF %.2f mm: %s", scores[candidate], candidate)
        return scores[candidate]

    best = min((replace(pipeline, feature_sizes_mm=(size,)) for size in sizes_mm), key=adf_mm)
    while True:
        longer = [
            replace(best, feature_sizes_mm=(*best.feature_sizes_mm, size))
            for size in sizes_mm
            if size not in best.feature_sizes_mm
        ]
        best, before = min([best, *longer], key=adf_mm), best
        if best is before:
            break
    for name, values in (searched or _SEARCHED).items():
        best = min([best, *(replace(best, **{name: value}) for value in values)], key=adf_mm)  # type: ignore[arg-type]
    return best


def _run_all(heads: list[Head], pipeline: Pipeline, onnx_bytes: bytes) -> list[Steps]:
    forest = forest_from(onnx_bytes)
    return [run_pipeline(head.pixels, head.size_mm, "", pipeline, forest) for head in heads]
