"""Paths for native libraries. ITK cannot open all of Unicode on Windows, and none takes a name that is not UTF-8."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def ascii_folder() -> Iterator[Path]:
    """A private, temporary folder. On Windows the usual place has the user's name in it."""
    parent = None if tempfile.gettempdir().isascii() else os.environ.get("PROGRAMDATA", "/tmp")
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


@contextmanager
def ascii_path(path: Path, ending: str) -> Iterator[Path]:
    """The file under a name in ASCII, with just this ending."""
    if str(path.absolute()).isascii() and path.name.endswith(ending):
        yield path.absolute()
        return
    with ascii_folder() as folder:
        yield alias(path, folder / f"image{ending}")


def alias(path: Path, new_path: Path) -> Path:
    # Windows lets few users make a symbolic link, and a hard link cannot cross drives.
    for link in (os.symlink, os.link):
        with suppress(OSError):
            link(path.absolute(), new_path)
            return new_path
    return Path(shutil.copyfile(path, new_path))
