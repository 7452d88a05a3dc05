"""The commands and their options. Nothing heavy is imported here, so that `--help` is quick."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from fetalus import NOTICE, __version__
from fetalus.growth.charts import DATING_CHARTS, GROWTH_CHARTS
from fetalus.measurements import REGISTRY
from fetalus.measurements.crl.methods import CRL_MODELS
from fetalus.measurements.head.methods import METHODS as HC_METHODS

AddCommand = Callable[[str, str, str], ArgumentParser]
_GROWTH_VIEWS = {"ac": "abdomen", "fl": "femur"}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "fetalus",
        description="Measures the fetus on ultrasound, dates the pregnancy and follows growth.",
        epilog=NOTICE,
    )
    parser.add_argument("--version", action="version", version=f"fetalus {__version__}")
    add = _commands(parser, "command")
    demo = add("demo", "demo:run", "measure a simulated pregnancy and write its report")
    demo.add_argument("--out", type=Path, default=Path("fetalus-demo"), metavar="DIR", help="default: fetalus-demo")

    exam = add("exam", "exam:run", "recognize and measure every image, and report each pregnancy")
    _batch(exam, "exams.csv, results.csv, pictures and the reports", "each exam from DICOM")
    measuring = {task: _measuring(add(task, "measure:run", summary)) for task, (_, summary) in REGISTRY.items()}
    hc, crl = measuring["hc"], measuring["crl"]
    hc.add_argument(
        "--method", choices=HC_METHODS, default="neural", help="default: neural; classic is the published pipeline"
    )
    for task in ("hc", "ac", "fl"):
        measuring[task].add_argument("--model", type=Path, metavar="FILE", help="a model from `fetalus train`")
    hc.add_argument("--steps", action="store_true", help="with a classic method and --out: picture its steps")
    hc.add_argument(
        "--hc18-submission", action="store_true", help="with --out: write submission.csv for the HC18 challenge"
    )
    for task in ("hc", "ac"):
        measuring[task].add_argument(
            "--choose", type=int, metavar="N", help="which of several on a screen, from 1 at the left"
        )
    crl.add_argument("--model", metavar="|".join((*CRL_MODELS, "FILE")), help=f"default: {CRL_MODELS[0]}")
    crl.add_argument("--mask", type=Path, metavar="FILE", help="audit this mask: 1 head, 2 body, 3 palate, 4 gap")

    _inputs(add("info", "info:run", "size, frames, regions and scale, without measuring"))
    age = add("age", "age:run", "age, due date, weight and centiles from sizes")
    for name, meaning in (
        ("hc", "head circumference"),
        ("bpd", "biparietal diameter, outer to outer"),
        ("ac", "abdominal circumference"),
        ("fl", "femur length"),
        ("crl", "crown-rump length"),
    ):
        age.add_argument(f"--{name}", metavar="MM", help=meaning)
    age.add_argument("--outer-inner", action="store_true", help="the BPD was measured outer to inner")
    age.add_argument("--json", action="store_true", help="print one JSON object")
    _dating(age)
    _training(_commands(add("train", "", "train a model"), "task"))
    _evaluation(_commands(add("evaluate", "", "score models on labelled images"), "task"))
    benchmark = add("benchmark", "benchmark:run", "time each feature beside a U-Net pass")
    benchmark.add_argument(
        "--only", nargs="+", metavar="WORD", help="run the cases whose name holds one of these words"
    )
    benchmark.add_argument("--json", action="store_true", help="print one JSON object a line")
    return parser


def _commands(parser: ArgumentParser, name: str) -> AddCommand:
    commands = parser.add_subparsers(dest=name, required=True, metavar=name.upper())

    def add(word: str, handler: str, summary: str) -> ArgumentParser:
        command = commands.add_parser(
            word, help=summary, description=summary[0].upper() + summary[1:] + ".", epilog=NOTICE
        )
        command.set_defaults(handler=handler)
        return command

    return add


def _inputs(command: ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder with its subfolders")
    command.add_argument("--json", action="store_true", help="print one JSON object a line")


def _batch(command: ArgumentParser, outputs: str, reported: str) -> None:
    _inputs(command)
    scale = command.add_mutually_exclusive_group()
    scale.add_argument(
        "--pixel-size", metavar="MM", help="or XxY; for many files it fills in only where there is no scale"
    )
    scale.add_argument(
        "--pixel-sizes", type=Path, metavar="CSV", help="with the columns `filename` and `pixel size(mm)`"
    )
    command.add_argument(
        "--table",
        type=Path,
        metavar="FILE",
        help="CSV or .xlsx: each file's patient, fetus, dates, scale or manual sizes",
    )
    command.add_argument(
        "--group-by", metavar="COLUMN", help="with --out: a column of the table, or operator, machine or month"
    )
    command.add_argument("--out", type=Path, metavar="DIR", help=f"write {outputs}")
    command.add_argument("--sr", action="store_true", help=f"with --out: write a DICOM SR for {reported}")
    command.add_argument("--workers", type=int, default=0, metavar="N", help="default: all cores")
    _dating(command)


def _measuring(command: ArgumentParser) -> ArgumentParser:
    _batch(command, "results.csv, report.html, pictures and markups", "each measured DICOM input")
    place = command.add_mutually_exclusive_group()
    place.add_argument("--frame", type=int, metavar="N", help="of a loop, from 0; default: the best")
    place.add_argument(
        "--plane",
        nargs=6,
        type=float,
        metavar=("R", "A", "S", "NR", "NA", "NS"),
        help="in a volume: origin in mm, and normal",
    )
    command.set_defaults(method="neural", model=None, mask=None, choose=None, steps=False, hc18_submission=False)
    return command


def _dating(command: ArgumentParser) -> None:
    group = command.add_argument_group("dating (write dates as YYYY-MM-DD)")
    group.add_argument(
        "--chart",
        choices=DATING_CHARTS,
        help="for the age; default: intergrowth, which has no BPD equation (hadlock has)",
    )
    group.add_argument(
        "--growth-chart", choices=GROWTH_CHARTS, default="intergrowth", help="for the centile; default: intergrowth"
    )
    group.add_argument("--scan-date", metavar="DATE", help="default: the DICOM file's, never today")
    group.add_argument("--lmp", metavar="DATE", help="first day of the last menstrual period")
    known = group.add_mutually_exclusive_group()
    known.add_argument("--due-date", metavar="DATE", help="an established due date: gives a centile and no new date")
    known.add_argument("--known-age", metavar="20w3d", help="the age at the scan, likewise")


def _data(command: ArgumentParser) -> ArgumentParser:
    command.add_argument(
        "--data",
        type=Path,
        action="append",
        metavar="DIR",
        help="may be repeated; default: $FETALUS_DATA or ../shared/data",
    )
    return command


def _training(add: AddCommand) -> None:
    hc, crl = (
        _data(add("hc", "train:head", "train the head network")),
        _data(add("crl", "train:crl", "train a CRL network")),
    )
    growth = [_data(add(task, "train:growth", f"train the {view} network")) for task, view in _GROWTH_VIEWS.items()]
    for command, folds in ((hc, 7), *((command, 5) for command in growth), (crl, 8)):
        command.add_argument(
            "--out", type=Path, required=True, metavar="FILE", help="the model to write (.onnx); a stopped run goes on"
        )
        command.add_argument(
            "--start",
            default="shipped",
            metavar=f"shipped|{'head|' * (command in growth)}imagenet|FILE",
            help="default: fine-tune the shipped model",
        )
        command.add_argument("--steps", type=int, default=1500, help="default: 1500")
        command.add_argument("--batch-size", type=int, default=32, help="default: 32")
        command.add_argument("--learning-rate", type=float, help="default: 0.002 from ImageNet, 0.0005 otherwise")
        command.add_argument(
            "--folds", type=int, default=folds, help=f"patients are divided into these; default: {folds}"
        )
        command.add_argument(
            "--fold", type=int, help="the one to hold out; default: the one that the starting model saw least of"
        )
        command.add_argument("--cross-validate", action="store_true", help="train and score one model for each fold")
    hc.add_argument(
        "--final", action="store_true", help="cross-validate the rim and the interval, then fit the rim on every head"
    )
    for command in growth:
        command.add_argument(
            "--final", action="store_true", help="hold nothing out, and keep the starting model's interval"
        )
    crl.set_defaults(final=False)
    crl.add_argument("--architecture", choices=CRL_MODELS, default=CRL_MODELS[0], help=f"default: {CRL_MODELS[0]}")
    crl.add_argument(
        "--preset",
        choices=("compact", "paper"),
        default="compact",
        help="paper: ResNet-50 with 12 transformer layers of 768",
    )
    ends = _data(add("ends", "train:ends", "repeat the training of what judges the CRL's ends and posture"))
    ends.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model to write (.onnx)")
    ends.add_argument("--steps", type=int, default=2500, help="default: 2500")
    classic = _data(add("classic", "train:classic", "train the forests of the published HC pipeline"))
    classic.add_argument("--out", type=Path, required=True, metavar="FILE", help="the forests to write (.npz)")
    classic.add_argument("--search", action="store_true", help="first repeat the paper's three-fold parameter search")
    baseline = add("baseline", "train:baseline", "train a black-box classifier of the seven verdicts")
    baseline.add_argument("network", choices=("densenet121", "resnet34"))
    baseline.add_argument("--data", type=Path, metavar="DIR", help="cases with verdicts; default: simulated ones")
    baseline.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model to write (.onnx)")
    baseline.add_argument("--steps", type=int, default=300, help="default: 300")


def _evaluation(add: AddCommand) -> None:
    hc, crl = (
        _data(add("hc", "evaluate:head", "score HC methods")),
        _data(add("crl", "evaluate:crl", "score CRL models")),
    )
    hc.add_argument("--method", nargs="+", choices=HC_METHODS, default=["neural"], help="several are compared")
    hc.add_argument(
        "--model",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a network (.onnx) or forests (.npz); may be repeated",
    )
    hc.add_argument(
        "--plot", type=Path, default=Path("bland-altman.png"), metavar="FILE", help="default: bland-altman.png"
    )
    hc.add_argument("--spoiled", action="store_true", help="also score the heads cut off and shadowed on purpose")
    crl.add_argument("--model", nargs="+", default=[CRL_MODELS[0]], metavar="|".join((*CRL_MODELS, "FILE")))
    crl.add_argument(
        "--baseline", type=Path, nargs="+", default=[], metavar="FILE", help="models from `fetalus train baseline`"
    )
    crl.add_argument(
        "--simulated", type=int, default=0, metavar="N", help="score N simulated fetuses, in place of the default data"
    )
    growth = [_data(add(task, "evaluate:growth", f"score {view} models")) for task, view in _GROWTH_VIEWS.items()]
    for command in growth:
        command.add_argument("--model", type=Path, action="append", metavar="FILE", help="may be repeated")
        command.add_argument("--spoiled", action="store_true", help="also score them cut off and shadowed on purpose")
    for command in (hc, *growth, crl):
        command.add_argument(
            "--split", nargs="+", choices=("test", "train"), default=["test"], help="of the public data folder"
        )
    volumes = add("volumes", "evaluate:volumes", "score the head plane search on simulated volumes")
    volumes.add_argument("--count", type=int, default=50, help="default: 50")
