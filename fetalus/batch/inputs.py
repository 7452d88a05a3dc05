"""Which files a list of paths stands for."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fetalus.images.files import DICOM_ENDINGS, HEADER_ENDINGS, PICTURE_ENDINGS, VIDEO_ENDINGS, is_dicom

JOURNAL_NAME = "results.jsonl"
EARLIER_FOLDER = "earlier"
_IMAGE_ENDINGS = (*DICOM_ENDINGS, *HEADER_ENDINGS, *PICTURE_ENDINGS, *VIDEO_ENDINGS)
_NOT_INPUTS = re.compile(r"\..*|dicomdir|readme|license|version|lockfile|__macosx", re.IGNORECASE)
_OUTPUTS = re.compile(r".*\.(labels\.png|(hc|crl)\.(png|steps\.png|seg\.nrrd|plane\.nrrd|sr\.dcm))")


def list_inputs(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file once, in order. A folder without any stands for itself, so that it gets its error."""
    seen: set[str] = set()
    for path in paths:
        is_empty = True
        for file in _walk(path, set()) if os.path.isdir(path) else [path]:
            is_empty = False
            if (key := os.path.abspath(file)) not in seen:
                seen.add(key)
                yield file
        if is_empty:
            yield path


def output_stem(path: Path) -> str:
    """The name without its known ending. A DICOM file may be named by a UID, whose dots are no ending."""
    ending = next((ending for ending in _IMAGE_ENDINGS if path.name.lower().endswith(ending)), "")
    stem = path.name[: len(path.name) - len(ending)] or "image"
    return os.fsencode(stem)[:200].decode(errors="ignore")


def _walk(folder: Path, visited: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    # Results may lie among the scans, if the output folder is an input folder too.
    holds_results = JOURNAL_NAME in names
    for name in names:
        path = folder / name
        if _NOT_INPUTS.fullmatch(name) or (holds_results and (name == EARLIER_FOLDER or _OUTPUTS.fullmatch(name))):
            continue
        if os.path.isdir(path):
            yield from _walk(path, visited)
        elif _may_be_image(path):
            yield path


def _may_be_image(path: Path) -> bool:
    if path.name.lower().endswith(_IMAGE_ENDINGS) or re.fullmatch(r"(\.\d+)?", path.suffix):
        return True
    try:
        return path.is_file() and is_dicom(path)
    except OSError:
        return False
