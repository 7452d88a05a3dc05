"""Runs a command, and turns what goes wrong into one line and an exit status."""

import importlib
import io
import logging
import os
import sys

from fetalus import InputError
from fetalus.cli.arguments import build_parser

_EXTRA_OF = dict.fromkeys(("torch", "monai", "onnx", "sklearn", "huggingface_hub", "safetensors"), "train") | {
    "matplotlib": "evaluate"
}


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fetalus").setLevel(logging.INFO)
    # The matrices here are tiny: starting threads for them costs more than it gains.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    module, function = arguments.handler.split(":")
    try:
        return int(getattr(importlib.import_module(f"fetalus.cli.{module}"), function)(arguments))
    except InputError as error:
        return _fail(str(error), 2)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_OF:
            raise
        return _fail(f'This needs {error.name}. In the checkout, run: pip install ".[{_EXTRA_OF[error.name]}]"', 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        where = f" {error.filename}" if error.filename else ""
        return _fail(
            f"Cannot write{where}: {error.strerror or error}. Finished rows are kept; run the same command again.", 1
        )
    except KeyboardInterrupt:
        return _fail("Stopped. With --out, the same command goes on from here.", 130)


def _fail(message: str, status: int) -> int:
    print(f"fetalus: {message}", file=sys.stderr)
    return status
