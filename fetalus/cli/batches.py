"""What the commands that measure files share."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable

from fetalus import InputError
from fetalus.batch.run import Options
from fetalus.batch.table import read_table
from fetalus.images.tables import parse_pixel_size, read_pixel_sizes
from fetalus.result import Result


def options_of(arguments: Namespace) -> Options:
    for option in ("sr", "group_by", "steps", "hc18_submission"):
        if getattr(arguments, option, False) and not arguments.out:
            raise InputError(f"--{option.replace('_', '-')} writes files, so it needs --out DIR.")
    if arguments.workers < 0:
        raise InputError("--workers cannot be negative.")
    if arguments.out and arguments.out.exists() and not arguments.out.is_dir():
        raise InputError(f"--out must be a folder, and {arguments.out} is a file.")
    return Options(
        pixel_size_mm=None if arguments.pixel_size is None else parse_pixel_size(arguments.pixel_size),
        pixel_sizes=arguments.pixel_sizes and read_pixel_sizes(arguments.pixel_sizes),
        table=arguments.table and read_table(arguments.table),
        group_by=arguments.group_by,
        out=arguments.out,
        structured_report=arguments.sr,
        workers=arguments.workers,
    )


def with_progress(results: Iterable[Result], count: int) -> tuple[Iterable[Result], Callable[[str], None]]:
    """And the way to print beside the bar."""
    if count == 1 or not sys.stderr.isatty():
        return results, print
    from tqdm import tqdm

    return tqdm(results, total=count, unit="file", leave=False), tqdm.write
