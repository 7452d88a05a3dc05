"""Jobs, corrections and findings as JSON values, for the batch journal and for saved scenes."""

import base64
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fetalus.arrays import Gray
from fetalus.geometry.ellipse import Ellipse
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.measuring.job import Correction, Finding, Job
from fetalus.result import Result, Tolerance

Record = dict[str, Any]
_DATES = ("scan_date", "lmp", "established_due_date")


def pregnancy_record(pregnancy: Pregnancy) -> Record:
    return {key: value.isoformat() if isinstance(value, date) else value for key, value in vars(pregnancy).items()}


def pregnancy_from(record: Record) -> Pregnancy:
    known: Record = {
        key: date.fromisoformat(value) if key in _DATES and value else value for key, value in record.items()
    }
    return Pregnancy(**known)


def job_record(job: Job) -> Record:
    model, mask = (str(path.absolute()) if isinstance(path, Path) else path for path in (job.model, job.mask))
    record = {"task": job.task, "method": job.method, "model": model, "pregnancy": pregnancy_record(job.pregnancy)}
    return record | {"frame": job.frame, "plane": job.plane and asdict(job.plane), "mask": mask}


def job_from(record: Record) -> Job:
    plane = record["plane"] and Plane(**{key: tuple(vector) for key, vector in record["plane"].items()})
    mask = record["mask"] and Path(record["mask"])
    return Job(
        record["task"],
        record["method"],
        record["model"],
        pregnancy_from(record["pregnancy"]),
        record["frame"],
        plane,
        mask,
    )


def correction_record(correction: Correction) -> Record:
    ellipse, labels = correction.ellipse_px and asdict(correction.ellipse_px), _packed(correction.labels)
    return {**vars(correction), "ellipse_px": ellipse, "labels": labels, "overrides": dict(correction.overrides)}


def correction_from(record: Record) -> Correction:
    ellipse, ends = record["ellipse_px"], record["ends_px"]
    ends = ends and (tuple(ends[0]), tuple(ends[1]))
    return Correction(
        ellipse and Ellipse(**ellipse), record["plane"], ends, _unpacked(record["labels"]), record["overrides"]
    )


def finding_record(finding: Finding) -> Record:
    record = {"result": finding.result.to_record(), "tolerance": asdict(finding.tolerance)}
    return record | {"labels": _packed(finding.labels), "ends_seen": finding.ends_seen}


def finding_from(record: Record) -> Finding:
    crown_seen, rump_seen = record["ends_seen"]
    result, tolerance = Result.from_record(record["result"]), Tolerance(**record["tolerance"])
    return Finding(result, tolerance, _unpacked(record["labels"]), (crown_seen, rump_seen))


def _packed(labels: Gray | None) -> str | None:
    return None if labels is None else base64.b64encode(cv2.imencode(".png", labels)[1].tobytes()).decode()


def _unpacked(text: str | None) -> Gray | None:
    return None if text is None else cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED)
