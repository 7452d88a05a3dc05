"""`fetalus info`."""

import json
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from fetalus import InputError
from fetalus.batch.discovery import find_inputs
from fetalus.cli.values import printable
from fetalus.images.input import Input
from fetalus.images.scan import Scan
from fetalus.images.volume import Volume
from fetalus.reports.wording import scale_text


def run(arguments: Namespace) -> int:
    any_error = False
    for source in find_inputs(arguments.paths):
        record = _describe(source)
        any_error |= record["status"] == "error"
        print(json.dumps(record) if arguments.json else _as_text(record))
    return int(any_error)


def _describe(source: Input) -> dict[str, Any]:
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
    record: dict[str, Any] = {"file": source.label, "status": "read", **dict.fromkeys(unknown)}
    try:
        with source.opened() as opened:
            record["scan_date"] = opened.exam.scan_date and str(opened.exam.scan_date)
            return record | (_of_volume(opened) if isinstance(opened, Volume) else _of_scan(opened))
    except InputError as error:
        return record | {"status": "error", "reason": str(error)}


def _of_volume(volume: Volume) -> dict[str, Any]:
    record = {"kind": "volume", "size_px": volume.voxels.shape[::-1], "frames": 1, "regions": []}
    if volume.scale.source is None:
        return record | {"reason": volume.calibration.why_unscaled()}
    record |= {"pixel_size_mm": volume.voxel_mm[:2], "scale_source": volume.scale.source}
    return record | ({"reason": doubt} if (doubt := volume.scale.slice_doubt) else {"voxel_size_mm": volume.voxel_mm})


def _of_scan(scan: Scan) -> dict[str, Any]:
    calibration = scan.calibration
    record = {
        "kind": "still" if scan.frame_count == 1 else "loop",
        "size_px": scan.size,
        "frames": scan.frame_count,
        "regions": [asdict(region) for region in calibration.regions],
    }
    if len({each.scale() for each in set(scan.frame_calibrations)}) > 1:
        return record | {"reason": "The frames differ in scale. That of the measured frame is used."}
    if scale := calibration.scale():
        return record | {"pixel_size_mm": scale.size_mm, "scale_source": scale.source}
    if calibration.panes and not calibration.is_contradictory:
        return record | {"reason": "The panes differ in scale. The one that holds the measurement is used."}
    return record | {"reason": calibration.why_unscaled()}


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
