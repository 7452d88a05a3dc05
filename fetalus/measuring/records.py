"""Jobs, corrections and findings as JSON values, for the batch journal and for saved scenes."""

from dataclasses import asdict, fields, replace
from datetime import date
from pathlib import Path

from fetalus.arrays import Record
from fetalus.geometry.plane import Plane
from fetalus.growth.dating import Pregnancy
from fetalus.measurements.findings import Correction, Finding
from fetalus.measurements.shapes import restored_shapes, stored_shapes
from fetalus.measuring.job import Job

_PLAIN_FINDING_FIELDS = [field.name for field in fields(Finding) if field.name not in ("shapes", "others", "steps")]


def pregnancy_record(pregnancy: Pregnancy) -> Record:
    return {key: value.isoformat() if isinstance(value, date) else value for key, value in vars(pregnancy).items()}


def pregnancy_from(record: Record) -> Pregnancy:
    dates: Record = {key: date.fromisoformat(day) for key in Pregnancy.DATES if (day := record[key])}
    return Pregnancy(**record | dates)


def job_record(job: Job) -> Record:
    model, mask = (str(path.absolute()) if isinstance(path, Path) else path for path in (job.model, job.mask))
    record = {"task": job.task, "method": job.method, "model": model, "pregnancy": pregnancy_record(job.pregnancy)}
    return record | {"frame": job.frame, "plane": job.plane and asdict(job.plane), "mask": mask, "choice": job.choice}


def job_from(record: Record) -> Job:
    plane = record["plane"] and Plane(**{key: tuple(vector) for key, vector in record["plane"].items()})
    pregnancy, mask = pregnancy_from(record["pregnancy"]), record["mask"] and Path(record["mask"])
    return Job(
        record["task"],
        record["method"],
        record["model"],
        pregnancy,
        record["frame"],
        plane,
        mask,
        choice=record.get("choice"),
    )


def correction_record(correction: Correction) -> Record:
    verdicts = {"plane": correction.plane, "overrides": dict(correction.overrides), "choice": correction.choice}
    return stored_shapes(correction.shapes) | verdicts


def correction_from(record: Record) -> Correction:
    verdicts = {"plane": record["plane"], "overrides": record["overrides"], "choice": record.get("choice")}
    return Correction(**verdicts, **restored_shapes(record))


def finding_record(finding: Finding) -> Record:
    record = {name: getattr(finding, name) for name in _PLAIN_FINDING_FIELDS}
    return record | {"shapes": stored_shapes(finding.shapes), "others": list(map(finding_record, finding.others))}


def finding_from(record: Record) -> Finding:
    record = record if "shapes" in record else _upgraded_finding(record)
    shapes, others = restored_shapes(record["shapes"]), tuple(map(finding_from, record["others"]))
    return replace(Finding(**record), shapes=shapes, others=others, notes=tuple(record["notes"]))


def _upgraded_finding(record: Record) -> Record:
    """Format 1 kept a finding as a result without numbers, and the rest beside it."""
    result = record["result"]
    refusal = result["reason"] if result["status"] == "refused" else None
    return {
        **{key: result[key] for key in ("method", "model_version", "notes")},
        "shapes": result | record,
        "details": {key: (result | record)[key] for key in ("plane", "quality", "tolerance", "ends_seen")},
        "is_recognized": not refusal,
        "refusal": refusal,
        "others": [],
    }
