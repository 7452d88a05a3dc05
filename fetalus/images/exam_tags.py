"""What a DICOM file says about its patient, its study and their dates."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydicom import Dataset

# A digest for each of these tags, or "" where it names nobody. An ID can be guessed from its digest: never export it.
PatientKey = tuple[str, ...]
_PATIENT_TAGS = ("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate")
_PLACEHOLDER = re.compile(r"(\s*(anon(ymous|ymi[sz]ed)?|unknown|none|removed|patient))*|0+|19000101")
# ContentDate comes last: it may be the day on which the picture was exported.
_SCAN_DATE_TAGS = ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "SeriesDate", "ContentDate")
# De-identification methods of PS3.16 CID 7050. The basic profile replaces dates unless an option keeps them.
_BASIC_PROFILE, _KEEPS_DATES, _MODIFIES_DATES = "113100", "113106", "113107"
_SAYS_DATES_MOVED = re.compile(r"\b(modified|shifted) dates|\bdates?[ _-]?(shift|offset|modified)", re.IGNORECASE)


@dataclass(frozen=True)
class ExamTags:
    patient: PatientKey | None = None
    study_uid: str | None = None
    scan_date: date | None = None
    date_doubt: str | None = None  # why the file's dates cannot be trusted, as a sentence
    lmp: date | None = None

    @property
    def patient_id(self) -> str:
        return self.patient[0] if self.patient else ""

    @property
    def names_one_patient(self) -> bool:
        """By an ID, or by a name with a birth date. Names alone are shared."""
        _, _, name, birth_date = self.patient or ("",) * len(_PATIENT_TAGS)
        return bool(self.patient_id or (name and birth_date))


def exam_tags(dataset: "Dataset") -> ExamTags:
    patient = tuple(_digest(str(dataset.get(keyword) or "")) for keyword in _PATIENT_TAGS)
    return ExamTags(
        patient=patient if any(patient) else None,
        study_uid=str(dataset.get("StudyInstanceUID") or "") or None,
        scan_date=next(filter(None, (_day(dataset.get(keyword)) for keyword in _SCAN_DATE_TAGS)), None),
        date_doubt="The file says that its dates were altered." if _are_dates_altered(dataset) else None,
        lmp=_day(dataset.get("LastMenstrualDate")),
    )


def are_different_patients(patients: Iterable[PatientKey | None]) -> bool:
    """Whether two of them disagree on a tag that both have."""
    return any(len(set(values) - {""}) > 1 for values in zip(*filter(None, patients), strict=True))


def _digest(text: str) -> str:
    """Alike however a name is cased, padded or parted. Its ideographic and phonetic forms follow an equals sign."""
    first_form = text.lstrip("=").split("=")[0]
    plain = re.sub(r"[\s^,]+", " ", unicodedata.normalize("NFKC", first_form).casefold()).strip()
    return "" if _PLACEHOLDER.fullmatch(plain) else hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]


def _day(value: object) -> date | None:
    try:
        day = date.fromisoformat(re.sub(r"[-./\s]", "", str(value))[:8])
    except ValueError:
        return None
    return day if day.year > 1970 else None  # anonymizers write 1900 or 1970


def _are_dates_altered(dataset: "Dataset") -> bool:
    stated = str(dataset.get("LongitudinalTemporalInformationModified") or "").strip().upper()
    methods = {str(item.get("CodeValue")) for item in dataset.get("DeidentificationMethodCodeSequence") or ()}
    is_kept = stated == "UNMODIFIED" or _KEEPS_DATES in methods
    return (
        stated in ("MODIFIED", "REMOVED")
        or _MODIFIES_DATES in methods
        or (_BASIC_PROFILE in methods and not is_kept)
        or (bool(_SAYS_DATES_MOVED.search(str(dataset.get("DeidentificationMethod") or ""))) and not is_kept)
    )
