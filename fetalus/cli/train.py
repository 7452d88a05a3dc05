"""`fetalus train`."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from fetalus import InputError
from fetalus.cli.values import data_folders
from fetalus.training.loop import Schedule
from fetalus.training.plan import Plan


def head(arguments: Namespace) -> int:
    from fetalus.datasets.head import head_cases
    from fetalus.head.neural import SHIPPED_HEAD_MODEL
    from fetalus.training.head import train_head

    cases = [case for folder in data_folders(arguments) for case in head_cases(folder, "train")]
    trained = [(plan.out, train_head(cases, plan)) for plan in _plans(arguments, SHIPPED_HEAD_MODEL)]
    from fetalus.evaluation.head import head_tables, measure_heads
    from fetalus.measuring import Job

    outcomes = [outcome for path, held_out in trained for outcome in measure_heads(held_out, Job("hc", model=path))]
    print("On the held-out patients:", *head_tables(outcomes), *(f"Wrote {path}" for path, _ in trained), sep="\n\n")
    return 0


def crl(arguments: Namespace) -> int:
    from fetalus.crl.neural import crl_model_path
    from fetalus.datasets.crl import crl_cases
    from fetalus.training.crl import train_crl

    cases = [case for folder in data_folders(arguments) for case in crl_cases(folder, "train")]
    plans = _plans(arguments, crl_model_path(arguments.architecture))
    trained = [(plan.out, train_crl(cases, plan, arguments.architecture, arguments.preset)) for plan in plans]
    from fetalus.evaluation.crl import crl_tables, measure_cases
    from fetalus.measuring import Job

    outcomes = [outcome for path, held_out in trained for outcome in measure_cases(held_out, Job("crl", model=path))]
    print("On the held-out patients:", *crl_tables(outcomes), *(f"Wrote {path}" for path, _ in trained), sep="\n\n")
    return 0


def classic(arguments: Namespace) -> int:
    from fetalus.datasets.head import head_cases
    from fetalus.training.classic import train_classic

    cases = [case for folder in data_folders(arguments) for case in head_cases(folder, "train")]
    train_classic(cases, arguments.out, arguments.search)
    print(f"Wrote {arguments.out}")
    return 0


def baseline(arguments: Namespace) -> int:
    from fetalus.datasets.crl import crl_cases
    from fetalus.evaluation.crl import read_cases, simulated_cases
    from fetalus.training.augment import TRAINING_SEEDS_FROM
    from fetalus.training.baselines import train_baseline

    plan = Plan(arguments.out, Schedule(arguments.steps, 16, 1e-3), None)
    simulated = simulated_cases(min(4 * arguments.steps, 5000), TRAINING_SEEDS_FROM, (400, 270))
    train_baseline(
        arguments.network, read_cases(crl_cases(arguments.data, "train")) if arguments.data else simulated, plan
    )
    print(f"Wrote {arguments.out}")
    return 0


def _plans(arguments: Namespace, shipped: Path) -> Iterator[Plan]:
    start = {"shipped": shipped, "imagenet": None}.get(arguments.start, Path(arguments.start))
    if min(arguments.steps, arguments.batch_size - 1) < 1:
        raise InputError("--steps must be at least 1, and --batch-size at least 2.")
    schedule = Schedule(arguments.steps, arguments.batch_size, arguments.learning_rate or (5e-4 if start else 2e-3))
    for fold in range(arguments.folds) if arguments.cross_validate else [arguments.fold]:
        out = arguments.out.with_stem(f"{arguments.out.stem}-fold{fold}") if arguments.cross_validate else arguments.out
        yield Plan(out, schedule, start, fold, arguments.folds)
