"""`fetalus evaluate`."""

import itertools
from argparse import Namespace
from collections.abc import Iterator

from fetalus import InputError
from fetalus.cli.values import data_folders
from fetalus.datasets.crl import crl_cases
from fetalus.datasets.head import head_cases
from fetalus.evaluation import crl as crl_scores
from fetalus.evaluation import head as head_scores
from fetalus.evaluation.baselines import baseline_verdicts
from fetalus.evaluation.spoiled_heads import spoiled_table
from fetalus.measuring import Job


def head(arguments: Namespace) -> int:
    from fetalus.evaluation.bland_altman import draw_bland_altman

    jobs: dict[str, Job] = {}
    for method in arguments.method:
        models = [path for path in arguments.model if (path.suffix == ".npz") == (method != "neural")]
        jobs |= {f"{method} {path.name}": Job("hc", method, path) for path in models} or {method: Job("hc", method)}
    if unused := set(arguments.model) - {job.model for job in jobs.values()}:
        raise InputError(
            f"{unused.pop()} fits none of the methods. Forests (.npz) go with a classic --method, networks with neural."
        )
    scored = {}
    for split in arguments.split:
        cases = [case for folder in data_folders(arguments) for case in head_cases(folder, split)]
        scored[split] = {name: head_scores.measure_heads(cases, job) for name, job in jobs.items()}
        for name, outcomes in scored[split].items():
            print(f"## {name}, {split}", *head_scores.head_tables(outcomes), sep="\n\n", end="\n\n", flush=True)
            if arguments.spoiled:
                print(spoiled_table(cases, jobs[name]), end="\n\n", flush=True)
        if len(jobs) > 1:
            print(head_scores.paired_tests(scored[split]), end="\n\n")
    for name in jobs if len(scored) > 1 else ():
        print(head_scores.split_test(name, scored["train"][name], scored["test"][name]), end="\n\n")
    numbered = (arguments.plot.with_stem(f"{arguments.plot.stem}-{number}") for number in itertools.count(2))
    plot = next(path for path in itertools.chain([arguments.plot], numbered) if not path.exists())
    draw_bland_altman(scored[arguments.split[0]], plot)
    print(f"Wrote {plot}")
    return 0


def growth(arguments: Namespace) -> int:
    from fetalus.datasets.growth import CASES_OF
    from fetalus.evaluation import growth as scores

    for split, model in itertools.product(arguments.split, arguments.model or [None]):
        cases = [case for folder in data_folders(arguments) for case in CASES_OF[arguments.task](folder, split)]
        job = Job(arguments.task, model=model)
        tables = scores.growth_tables(scores.measure_cases(cases, job))
        tables += [scores.spoiled_table(cases, job)] if arguments.spoiled else []
        print(f"## {model or 'shipped'}, {split}", *tables, sep="\n\n", end="\n\n", flush=True)
    return 0


def crl(arguments: Namespace) -> int:
    for title, cases in _crl_sets(arguments):
        outcomes: dict[str, list[crl_scores.Outcome]] = {model: [] for model in arguments.model}
        verdicts: dict[object, list[tuple[crl_scores.Verdicts, crl_scores.Verdicts]]] = {
            path: [] for path in arguments.baseline
        }
        for case, image, labels in cases:
            for model in arguments.model:
                outcomes[model].append(crl_scores.outcome_of((case, image, labels), Job("crl", model=model)))
            for path in arguments.baseline if case.verdicts else ():
                verdicts[path].append((case.verdicts or {}, baseline_verdicts(path, image.pixels)))
        for model, scored in outcomes.items():
            print(f"## {model}, {title}", *crl_scores.crl_tables(scored), sep="\n\n", end="\n\n", flush=True)
        for path, pairs in verdicts.items():
            print(f"## {path}, {title}", crl_scores.verdict_table(pairs), sep="\n\n", end="\n\n")
    return 0


def _crl_sets(arguments: Namespace) -> Iterator[tuple[str, Iterator[crl_scores.Labelled]]]:
    """Real and simulated images are never scored together."""
    if arguments.simulated:
        yield "simulated", crl_scores.simulated_cases(arguments.simulated)
    for split in arguments.split if arguments.data or not arguments.simulated else ():
        yield (
            f"real, {split}",
            crl_scores.read_cases([case for folder in data_folders(arguments) for case in crl_cases(folder, split)]),
        )


def volumes(arguments: Namespace) -> int:
    from fetalus.evaluation.volumes import volume_table

    print(volume_table(max(1, arguments.count)))
    return 0
