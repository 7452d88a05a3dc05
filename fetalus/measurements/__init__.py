"""One folder for each measurement, and the registry of them. Nothing heavy is imported here, so `--help` is quick."""

import importlib
from typing import TYPE_CHECKING, NamedTuple

from fetalus import InputError

if TYPE_CHECKING:
    from fetalus.measurements.protocol import Measurement


class Registered(NamedTuple):
    module: str  # which holds its MEASUREMENT
    summary: str  # for the command's help


# By task. An image of unknown view goes to the first that finds its shape in it.
REGISTRY = {
    "hc": Registered("fetalus.measurements.head.measurement", "measure the head circumference"),
    "ac": Registered("fetalus.measurements.abdomen.measurement", "measure the abdominal circumference"),
    "fl": Registered("fetalus.measurements.femur.measurement", "measure the femur length"),
    "crl": Registered("fetalus.measurements.crl.measurement", "measure and audit the crown-rump length"),
}


def measurement_of(task: str) -> "Measurement":
    if not isinstance(task, str) or task not in REGISTRY:
        raise InputError(f"There is no task {task!r}. The tasks are {', '.join(REGISTRY)}.")
    measurement: Measurement = importlib.import_module(REGISTRY[task].module).MEASUREMENT
    return measurement


def all_measurements() -> "list[Measurement]":
    return [measurement_of(task) for task in REGISTRY]
