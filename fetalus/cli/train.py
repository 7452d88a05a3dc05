"""`fetalus train`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from fetalus import InputError
from fetalus.cli.values import data_folders
from fetalus.datasets.folds import AnyImageCase, split_cases
from fetalus.evaluation.comparison import side_by_side
from fetalus.measurements.head.neural import SHIPPED_HEAD_MODEL
from fetalus.measuring import Job
from fetalus.training.loop import Schedule
from fetalus.training.plan import Plan
from fetalus.training.recipe import Recipe, train
from fetalus.training.seen_images import SeenImages

Outcome = TypeVar("Outcome")


def head(arguments: Namespace) -> int:
    from fetalus.datasets.head import head_cases
    from fetalus.evaluation.head import head_tables, measure_heads
    from fetalus.training.head.recipe import HeadRecipe

    cases = [case for folder in data_folders(arguments) for case in head_cases(folder, "train")]
    return _train(
        arguments,
        cases,
        SHIPPED_HEAD_MODEL,
        partial(HeadRecipe, has_landmarks=any(case.landmarks for case in cases)),
        lambda held_out, model: measure_heads(held_out, Job("hc", model=model)),
        head_tables,
    )


def growth(arguments: Namespace) -> int:
    from fetalus.datasets.growth import CASES_OF
    from fetalus.evaluation.growth import growth_tables, measure_cases
    from fetalus.measurements.abdomen.neural import SHIPPED_ABDOMEN_MODEL
    from fetalus.measurements.femur.neural import SHIPPED_FEMUR_MODEL
    from fetalus.training.abdomen import AbdomenRecipe
    from fetalus.training.femur.recipe import FemurRecipe

    task = arguments.task
    shipped, recipe = (SHIPPED_ABDOMEN_MODEL, AbdomenRecipe) if task == "ac" else (SHIPPED_FEMUR_MODEL, FemurRecipe)
    return _train(
        arguments,
        [case for folder in data_folders(arguments) for case in CASES_OF[task](folder, "train")],
        shipped,
        recipe,
        lambda held_out, model: measure_cases(held_out, Job(task, model=model)),
        growth_tables,
        may_start_from_head=True,
    )


def crl(arguments: Namespace) -> int:
    from fetalus.datasets.crl import crl_cases
    from fetalus.evaluation.crl import crl_tables, measure_cases
    from fetalus.measurements.crl.neural import crl_model_path
    from fetalus.training.crl.recipe import CrlRecipe

    cases = [case for folder in data_folders(arguments) for case in crl_cases(folder, "train")]
    return _train(
        arguments,
        cases,
        crl_model_path(arguments.architecture),
        partial(CrlRecipe, architecture=arguments.architecture, preset=arguments.preset),
        lambda held_out, model: measure_cases(held_out, Job("crl", model=model)),
        crl_tables,
    )


def ends(arguments: Namespace) -> int:
    from fetalus.datasets.crl import crl_cases
    from fetalus.measurements.crl.neural import crl_model_path
    from fetalus.training.crl.ends import EndsRecipe

    cases = [case for folder in data_folders(arguments) for case in crl_cases(folder, "train")]
    if not any(case.crown for case in cases):
        raise InputError("No image has a verdict on its crown. Give the public data folder with --data.")
    start = crl_model_path()
    plan = Plan(arguments.out, Schedule(arguments.steps, 48, 1e-3), start, _freshest_fold(cases, start, 8), 8)
    train(EndsRecipe(), cases, plan)
    print(f"Wrote {plan.out}")
    return 0


def classic(arguments: Namespace) -> int:
    from fetalus.datasets.head import head_cases
    from fetalus.training.head.classic import train_classic

    cases = [case for folder in data_folders(arguments) for case in head_cases(folder, "train")]
    train_classic(cases, arguments.out, arguments.search)
    print(f"Wrote {arguments.out}")
    return 0


def baseline(arguments: Namespace) -> int:
    from fetalus.datasets.crl import crl_cases
    from fetalus.evaluation.crl import read_cases, simulated_cases
    from fetalus.training.augment import TRAINING_SEEDS_FROM
    from fetalus.training.crl.baselines import train_baseline

    plan = Plan(arguments.out, Schedule(arguments.steps, 16, 1e-3), None)
    simulated = simulated_cases(min(4 * arguments.steps, 5000), TRAINING_SEEDS_FROM, (400, 270))
    train_baseline(
        arguments.network, read_cases(crl_cases(arguments.data, "train")) if arguments.data else simulated, plan
    )
    print(f"Wrote {arguments.out}")
    return 0


def _train(
    arguments: Namespace,
    cases: list[AnyImageCase],
    shipped: Path,
    recipe: Callable[[], Recipe[AnyImageCase]],
    measure: Callable[[list[AnyImageCase], Path], list[Outcome]],
    tables: Callable[[list[Outcome]], list[str]],
    may_start_from_head: bool = False,
) -> int:
    """Trains each fold's model. It and the starting model are scored on the patients that neither has seen."""
    is_transfer = may_start_from_head and arguments.start == "head"
    start = {"shipped": shipped, "imagenet": None}.get(arguments.start, Path(arguments.start))
    start = SHIPPED_HEAD_MODEL if is_transfer else start
    has_old = start is not None and not is_transfer
    if start and not start.is_file():
        raise InputError(f"{start}: no such model file.")
    outcomes: dict[str, list[Outcome]] = {"old": [], "new": []}
    written = []
    for plan in _plans(arguments, cases, start):
        held_out = train(recipe(), cases, replace(plan, is_transfer=is_transfer))
        unseen = SeenImages.of(start).unseen(held_out)
        outcomes["old"] += measure(unseen, start) if start and has_old else []
        outcomes["new"] += measure(unseen, plan.out)
        written.append(f"Wrote {plan.out}")
    if not outcomes["new"]:
        scores = ["No scores: --final holds nothing out." if arguments.final else _why_no_scores(start)]
    elif start and has_old:
        heading = f"On {len(outcomes['new'])} held-out images that neither model trained on (old is {start.name}):"
        scores = [heading, *side_by_side({name: tables(scored) for name, scored in outcomes.items()})]
    else:
        scores = ["On the held-out patients:", *tables(outcomes["new"])]
    print(*scores, *written, sep="\n\n")
    return 0


def _why_no_scores(start: Path | None) -> str:
    is_unknown = SeenImages.of(start).fingerprints is None
    cause = "does not list the images that it trained on" if is_unknown else "trained on every held-out patient"
    return f"No scores: {start} {cause}. Score both models on new patients with `fetalus evaluate`."


def _plans(arguments: Namespace, cases: list[AnyImageCase], start: Path | None) -> Iterator[Plan]:
    if min(arguments.steps, arguments.batch_size - 1) < 1:
        raise InputError("--steps must be at least 1, and --batch-size at least 2.")
    schedule = Schedule(arguments.steps, arguments.batch_size, arguments.learning_rate or (5e-4 if start else 2e-3))
    if arguments.cross_validate:
        for fold in range(max(arguments.folds, 1)):
            yield Plan(
                arguments.out.with_stem(f"{arguments.out.stem}-fold{fold}"), schedule, start, fold, arguments.folds
            )
    else:
        fold = _freshest_fold(cases, start, arguments.folds) if arguments.fold is None else arguments.fold
        yield Plan(arguments.out, schedule, start, fold, arguments.folds, arguments.final)


def _freshest_fold(cases: list[AnyImageCase], start: Path | None, folds: int) -> int:
    """The first fold of which the starting model has seen the smallest share."""
    history = SeenImages.of(start)
    held_out = [split_cases(cases, fold, folds)[1] for fold in range(folds)]
    return max(range(folds), key=lambda fold: len(history.unseen(held_out[fold])) / len(held_out[fold]), default=0)
