"""Which files a list of paths stands for, by their names."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from fetalus.images.archive import ARCHIVE_ENDING
from fetalus.images.files import DICOM_ENDINGS, HEADER_ENDINGS, PICTURE_ENDINGS, VIDEO_ENDINGS, is_dicom
from fetalus.measurements import REGISTRY
from fetalus.result import OTHER_VIEW

JOURNAL_NAME = "results.jsonl"
EARLIER_FOLDER = "earlier"
_KRETZ_ENDING = ".vol"  # not read, but its row says how to load it
_IMAGE_ENDINGS = (*DICOM_ENDINGS, *HEADER_ENDINGS, *PICTURE_ENDINGS, *VIDEO_ENDINGS, _KRETZ_ENDING)
EARLIER_RUN_FORMAT = "%Y-%m-%d_%H.%M.%S.%f"
_EARLIER_RUN = re.compile(r"\d{4}-\d\d-\d\d_\d\d\.\d\d\.\d\d\.\d{6}")
# IHE_PDI holds the previews of a disc's images, which are resized and have no scale.
_HIDDEN = re.compile(r"\..*|__macosx|ihe_pdi", re.IGNORECASE)
_NOT_SCANS = re.compile(r"dicomdir|readme|license|version|lockfile", re.IGNORECASE)
_OUTPUTS = re.compile(r".*\.(labels\.png|(?P<task>\w+)\.(png|steps\.png|seg\.nrrd|plane\.nrrd|sr\.dcm))")


def list_files(paths: Iterable[Path]) -> Iterator[Path]:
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


def may_be_image(file_name: str) -> bool:
    """By its ending, or for having none. DICOM may have any."""
    return file_name.lower().endswith(_IMAGE_ENDINGS) or re.fullmatch(r"(\.\d+)?", Path(file_name).suffix) is not None


def is_wanted_member(name: str, members: Container[str]) -> bool:
    """Whether a file in an archive would be looked at, were the archive a folder."""
    *folders, file_name = [part for part in re.split(r"[\\/]", name) if part not in ("", ".", "..")] or ["."]
    holds_results = name.removesuffix(file_name) + JOURNAL_NAME in members
    return _is_wanted_file(file_name, holds_results) and all(map(_is_wanted_folder, ["", *folders], folders))


def _is_wanted_folder(parent_name: str, name: str) -> bool:
    return not (_HIDDEN.fullmatch(name) or (parent_name == EARLIER_FOLDER and _EARLIER_RUN.fullmatch(name)))


def _is_wanted_file(name: str, holds_results: bool) -> bool:
    return not (_HIDDEN.fullmatch(name) or _NOT_SCANS.fullmatch(name) or (holds_results and _is_output(name)))


def _is_output(name: str) -> bool:
    match = _OUTPUTS.fullmatch(name)
    return match is not None and match["task"] in (None, OTHER_VIEW, *REGISTRY)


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
        if os.path.isdir(path):
            if _is_wanted_folder(folder.absolute().name, name):
                yield from _walk(path, visited)
        elif _is_wanted_file(name, holds_results) and _may_hold_image(path):
            yield path


def _may_hold_image(path: Path) -> bool:
    if may_be_image(path.name) or path.name.lower().endswith(ARCHIVE_ENDING):
        return True
    try:
        return path.is_file() and is_dicom(path)
    except OSError:
        return False
