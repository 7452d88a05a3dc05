"""Scores a CRL model with the two tables of Cengiz et al. (2022), and its lengths and refusals."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fetalus.arrays import Gray
from fetalus.datasets.crl import CrlCase
from fetalus.evaluation.tables import mean_sd, percent_errors, rate, table, verdict_tables
from fetalus.geometry.overlap import overlap_scores
from fetalus.images.files import read_image
from fetalus.images.masks import read_structures
from fetalus.images.scan import Image
from fetalus.measurements.crl.criteria import CALIPERS, CRITERIA, CRITERION_NAMES, PASS_MARK, end_of
from fetalus.measurements.crl.structures import PALATE, STRUCTURES
from fetalus.measuring import Job, measure_image
from fetalus.phantoms.fetus import Pose, fetus_phantom
from fetalus.result import Result

Verdicts = Mapping[str, bool]
Labelled = tuple[CrlCase, Image, Gray | None]
EVALUATION_SEEDS_FROM = 500_000  # apart from the seeds of training, and from those used to set thresholds


@dataclass(frozen=True)
class Outcome:
    case: CrlCase
    result: Result
    overlaps: dict[str, dict[str, float]]  # by structure, for those in the true mask
    palate_in_box: bool | None


def read_cases(cases: Sequence[CrlCase]) -> Iterator[Labelled]:
    for case in cases:
        image = read_image(case.path)
        yield case, image, read_structures(case.mask, image.size, STRUCTURES) if case.mask else None


def simulated_cases(
    count: int, first_seed: int = EVALUATION_SEEDS_FROM, size: tuple[int, int] = (800, 540)
) -> Iterator[Labelled]:
    for seed in range(first_seed, first_seed + count):
        phantom = fetus_phantom(seed, Pose.random(np.random.default_rng([seed, 1])), size)
        crown, rump = map(tuple, phantom.ends_px.tolist())
        if all(phantom.ends_in_view):
            case = CrlCase(
                Path(str(seed)), str(seed), "simulated", "whole", ends_px=(crown, rump), verdicts=phantom.verdicts
            )
            yield case, Image.from_array(phantom.pixels, phantom.pixel_size_mm), phantom.labels


def measure_cases(cases: Sequence[CrlCase], job: Job) -> list[Outcome]:
    return [outcome_of(labelled, job) for labelled in read_cases(cases)]


def outcome_of(labelled: Labelled, job: Job) -> Outcome:
    case, image, truth = labelled
    measured = measure_image(image, job)
    found = np.zeros_like(image.pixels) if measured.labels is None else measured.labels
    overlaps = {
        structure.name: overlap_scores(structure.within(found), structure.within(truth))
        for structure in STRUCTURES
        if truth is not None and (truth == structure.label).any()
    }
    in_box = None
    if case.palate_box:
        palate = np.argwhere(found == PALATE)[:, ::-1]
        in_box = len(palate) > 0 and bool(
            np.all((case.palate_box[:2] <= palate.mean(0)) & (palate.mean(0) <= case.palate_box[2:]))
        )
    return Outcome(case, measured.result, overlaps, in_box)


def crl_tables(outcomes: Sequence[Outcome]) -> list[str]:
    tables, scores = [], ("dice", "jaccard", "precision", "recall")
    groups = {name: [o.overlaps[name] for o in outcomes if name in o.overlaps] for name in (s.name for s in STRUCTURES)}
    if rows := [
        [name, len(group), *(mean_sd([g[s] for g in group], 3) for s in scores)]
        for name, group in groups.items()
        if group
    ]:
        tables.append(
            table(
                "Masks, mean ± SD over the images that hold the structure",
                ["Structure", "Images", *map(str.title, scores)],
                rows,
            )
        )
    judged = [(o.case.verdicts, o.result.criteria) for o in outcomes if o.case.verdicts]
    # An image in which no fetus is found fails everything.
    if pairs := [
        (truth, {name: bool(found and found[name].passed) for name in CRITERION_NAMES}) for truth, found in judged
    ]:
        tables.append(verdict_table(pairs))
    return [*tables, *_labelled_verdicts(outcomes), _rates(outcomes)]


def _labelled_verdicts(outcomes: Sequence[Outcome]) -> list[str]:
    """Crown and posture against the public images' labels, which a view without a rump has too."""
    pairs: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for case, criteria in ((o.case, o.result.criteria or {}) for o in outcomes):
        if case.crown:
            calipers = [criteria[name] for name in CALIPERS if name in criteria]
            passed = any(verdict.passed for verdict in calipers if end_of(verdict) == "crown")
            pairs["Crown"].append((case.crown in ("fluid", "touching"), passed))
        is_neutral = bool(criteria) and criteria["neutral_position"].passed
        for labelling, posture in case.postures.items():
            pairs[f"Posture, as in {labelling}"].append((posture == "neutral", is_neutral))
    return verdict_tables(pairs)


def verdict_table(pairs: Sequence[tuple[Verdicts, Verdicts]]) -> str:
    """From the true and the given verdicts of each image. A pass counts as positive."""
    rows = []
    for name, title in {**{c.name: c.title for c in CRITERIA}, "acceptable": "Acceptable"}.items():
        both = [
            [v.get(name, sum(v.values()) >= PASS_MARK) for v in pair]
            for pair in pairs
            if name in (*pair[0], "acceptable")
        ]
        truth, given = np.array(both, dtype=bool).reshape(-1, 2).T
        if len(truth):
            scores = overlap_scores(given, truth)
            balanced = np.mean([np.mean(given[truth == side] == side) for side in set(truth.tolist())])
            shares = (
                np.mean(given == truth),
                scores["recall"],
                scores["precision"],
                scores["dice"],
                balanced,
                truth.mean(),
            )
            rows.append([title, *(f"{100 * share:.1f}" for share in shares)])
    return table(
        f"Verdicts on {len(pairs)} images, in %",
        ["Criterion", "Accuracy", "Recall", "Precision", "F1", "Balanced accuracy", "True passes"],
        rows,
    )


def _rates(outcomes: Sequence[Outcome]) -> str:
    partial = [o for o in outcomes if o.case.extent in ("partial", "other")]
    errors = [
        math.dist(*o.result.shape) / math.dist(*o.case.ends_px) - 1
        for o in outcomes
        if o.case.ends_px and o.result.shape
    ]
    rows = {
        "Palate's center inside the expert's box": rate(
            [o.palate_in_box for o in outcomes if o.palate_in_box is not None]
        ),
        "Views without a whole fetus refused": rate([o.result.status == "refused" for o in partial]),
        **{
            f"- {kind}": rate([o.result.status == "refused" for o in partial if o.case.note == kind])
            for kind in sorted({o.case.note for o in partial})
        },
        "Whole fetuses measured": rate([o.result.status != "refused" for o in outcomes if o.case.extent == "whole"]),
        "CRLs dated": rate([bool(o.result.dating.ga_days) for o in outcomes if o.result.size_mm]),
        "CRL error": percent_errors(errors),
        "95% interval holds the true CRL": rate(
            [
                interval[0] <= math.dist(*np.multiply(o.case.ends_px, o.result.pixel_size_mm)) <= interval[1]
                for o in outcomes
                if o.case.ends_px and o.result.pixel_size_mm and (interval := o.result.interval_mm)
            ]
        ),
    }
    return table("Views and rates", ["What", "Result"], [row for row in rows.items() if row[1] != "-"])
