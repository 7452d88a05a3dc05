"""`fetalus info`."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fetalus import InputError
from fetalus.batch.inputs import list_inputs
from fetalus.cli.values import printable
from fetalus.images.files import open_file
from fetalus.images.volume import Volume
from fetalus.reports.wording import scale_text


def run(arguments: Namespace) -> int:
    any_error = False
    for path in list_inputs(arguments.paths):
        record = _describe(path)
        any_error |= record["status"] == "error"
        print(json.dumps(record) if arguments.json else _as_text(record))
    return int(any_error)


def _describe(path: Path) -> dict[str, Any]:
    unknown = (
        "reason",
        "kind",
        "size_px",
        "frames",
        "regions",
        "pixel_size_mm",
        "voxel_size_mm",
        "scale_source",
        "scan_date",
    )
    record: dict[str, Any] = {"file": str(path), "status": "read", **dict.fromkeys(unknown)}
    try:
        opened = open_file(path)
    except InputError as error:
        return record | {"status": "error", "reason": str(error)}
    if isinstance(opened, Volume):
        record |= {"kind": "volume", "size_px": opened.voxels.shape[::-1], "frames": 1, "regions": []}
        spacing = opened.spacing.tolist()
        trusted = {"pixel_size_mm": spacing[:2], "voxel_size_mm": spacing, "scale_source": opened.scale_source}
        return record | (trusted if opened.scale_source else {"reason": "The volume has no trusted scale."})
    calibration = opened.calibration
    record |= {
        "kind": "still" if opened.frame_count == 1 else "loop",
        "size_px": opened.size,
        "frames": opened.frame_count,
    }
    record |= {
        "regions": [asdict(region) for region in calibration.regions],
        "scan_date": opened.scan_date and str(opened.scan_date),
    }
    if scale := calibration.scale():
        return record | {"pixel_size_mm": scale.size_mm, "scale_source": scale.source}
    differ = "The panes differ in scale. The one that holds the measurement is used."
    return record | {"reason": differ if calibration.panes else calibration.why_unscaled()}


def _as_text(record: dict[str, Any]) -> str:
    name = printable(record["file"])
    if record["status"] == "error":
        return f"{name}: {record['reason']}"
    size = " x ".join(map(str, record["size_px"])) + (f", {record['frames']} frames" if record["frames"] > 1 else "")
    lines = [
        f"{name}: {record['kind']}, {size}",
        f"  scale: {record['reason'] or scale_text(record['pixel_size_mm'], record['scale_source'])}",
    ]
    for region in record["regions"]:
        scale = scale_text(region["pixel_size_mm"], "trusted" if region["fits_picture"] else "overruns the picture")
        lines.append(f"  region: {region['kind']} {list(region['box_px'])}, scale {scale}")
    return "\n".join(lines)
