"""Installs the Python packages that Slicer lacks: once, after asking, and never at import."""

import importlib
import importlib.util
import subprocess
from pathlib import Path
from typing import Any

import slicer
import slicer.packaging
from slicer.i18n import tr as _

from fetalus import InputError

RESOURCES = Path(__file__).parent / "Resources"
CLASSIC = ["itk>=5.4"]


def engine_requirements() -> list[Any]:
    requirements = slicer.packaging.load_requirements(RESOURCES / "requirements.txt")
    # Another extension may have brought another build of OpenCV, which a second one would overwrite.
    has_opencv = importlib.util.find_spec("cv2") is not None
    return [r for r in requirements if not (has_opencv and r.name.startswith("opencv"))]


def are_installed(requirements: list[Any]) -> bool:
    return bool(slicer.packaging.pip_check(requirements))


def ensure(requirements: list[Any]) -> None:
    names = ", ".join(map(str, requirements))
    try:
        slicer.packaging.pip_ensure(requirements, requester="FetalUltrasound")
    except subprocess.CalledProcessError as error:
        message = _("The packages could not be installed. Connect to the internet and click again. They are: {names}")
        raise InputError(message.format(names=names)) from error
    except RuntimeError:  # declined
        pass
    importlib.invalidate_caches()
    if not are_installed(requirements):
        raise InputError(
            _("This needs Python packages that are not installed. Click again and choose OK. They are: {names}").format(
                names=names
            )
        )
