"""The index of the planes collection."""

from pathlib import Path

from fetalus.images.tables import read_rows


def plane_rows(folder: Path, split: str) -> list[dict[str, str]]:
    """Of the project's data folder. A frame that is also in `train` is left out of `test`."""
    rows = read_rows(folder / "planes/index.csv")
    trained_on = {row["file"] for row in rows if row["split"] == "train"}
    pairs = [{row["file"], row["same_as"]} for row in read_rows(folder / "planes/duplicates.csv")]
    copies = {name for pair in pairs if pair & trained_on for name in pair - trained_on}
    return [row for row in rows if row["split"] == split and row["file"] not in copies]
