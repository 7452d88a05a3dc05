"""How a folder of images and their label files is laid out."""

from collections.abc import Callable
from pathlib import Path

from fetalus import InputError
from fetalus.images.tables import folded, read_file_column

CASE_FORMAT = 1
CASE_ENDING = ".case.json"
_NOT_IMAGES = {".csv", ".json", ".txt", ".md"}


def labelled_images(folder: Path, label_endings: tuple[str, ...]) -> list[tuple[Path, Path]]:
    """(image, label) for each label file, whose name is the image's stem plus one of the endings."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith(".")]
    images = {
        (path.parent, Path(path.name.removesuffix(".gz")).stem): path
        for path in files
        if not path.name.lower().endswith(label_endings) and path.suffix.lower() not in _NOT_IMAGES
    }
    pairs = []
    for label in files:
        if ending := next((ending for ending in label_endings if label.name.lower().endswith(ending)), None):
            stem = label.name[: -len(ending)]
            if (label.parent, stem) not in images:
                raise InputError(f"{label}: there is no image named {stem} beside this label.")
            pairs.append((images[label.parent, stem], label))
    if not pairs:
        raise InputError(f"{folder}: no labels found. Beside NAME.png, put NAME{' or NAME'.join(label_endings)}.")
    return pairs


def patient_names(folder: Path) -> Callable[[Path], str]:
    """Whose image a file is: from patients.csv, or else its name up to the first underscore."""
    table = folder / "patients.csv"
    if not table.is_file():
        return lambda image: image.stem.split("_")[0]
    # "P1" and "p1" are one patient, who must not end up on both sides of a split.
    spellings: dict[str, str] = {}
    listed = read_file_column(table, "patient", "patient", lambda name: spellings.setdefault(folded(name), name))
    listed.require_one_file_a_row(path for path in sorted(folder.rglob("*")) if path.is_file())

    def patient(image: Path) -> str:
        if not (name := listed.of(image)):
            raise InputError(f"{table}: names no patient for {image.name}.")
        return name

    return patient
