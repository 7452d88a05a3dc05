"""Fetal biometry on ultrasound. Start with `measure` and `measure_exams`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fetalus.exams.exam import Exam
    from fetalus.front_door import measure, measure_exams
    from fetalus.images.input import Input
    from fetalus.measurements.findings import Correction
    from fetalus.result import Result

__version__ = "0.2.0"
__all__ = ["Correction", "Exam", "Input", "InputError", "Result", "measure", "measure_exams"]

NOTICE = "Research software, not a certified medical device."
# These are loaded when they are first used, so that `import fetalus` is instant.
_MODULE_OF = {
    "Correction": "measurements.findings",
    "Exam": "exams.exam",
    "Input": "images.input",
    "Result": "result",
    "measure": "front_door",
    "measure_exams": "front_door",
}


class InputError(ValueError):
    """Something the user gave cannot be used. The message says why, in plain words."""


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'fetalus' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fetalus.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
