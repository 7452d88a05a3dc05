"""Which images are one exam, and which exams one pregnancy. Patients never mix."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from fetalus.exams.exam import Exam
from fetalus.exams.history import History, histories_of
from fetalus.growth.dating import Pregnancy
from fetalus.images.exam_tags import ExamTags, are_different_patients
from fetalus.result import Result

_UNRELATED = "Nothing says that the images of this folder are one exam, and their sizes say that they are not."


@dataclass(frozen=True)
class Scanned:
    """One input's result, with all that says whose it is."""

    result: Result
    pregnancy: Pregnancy  # its own dates
    tags: ExamTags = ExamTags()
    patient: str | None = None  # as the user says
    fetus: str | None = None
    folder: str | None = None


def group_into_histories(scans: Iterable[Scanned]) -> list[History]:
    """In the order of their first images. A patient whom the user has not named gets a running label."""
    patients = list(_by_patient(list(scans)))
    taken = {scan.patient for own, _ in patients for scan in own}
    labels = (label for number in range(1, 2 * len(patients) + 1) if (label := f"Patient {number}") not in taken)
    histories: list[History] = []
    for own, remarks in patients:
        label = next(filter(None, (scan.patient for scan in own)), None) or next(labels)
        histories += histories_of(_exam(visit, label, remarks) for visit in _visits(own))
    return histories


def _by_patient(scans: list[Scanned]) -> Iterator[tuple[list[Scanned], tuple[str, ...]]]:
    with_one_id = _grouped((scan.tags.patient_id, scan) for scan in scans)
    # An ID is not enough where two of its files differ in name, birth date or issuer.
    sure_ids = {key for key, own in with_one_id.items() if not are_different_patients(s.tags.patient for s in own)}

    def identity(scan: Scanned) -> Hashable:
        by_tags = identity_by_tags(scan)
        # A name that is given to some of a patient's files holds for her others.
        names = {scan.patient} if scan.patient else names_of.get(by_tags, set())
        return ("user", *names) if len(names) == 1 else by_tags

    def identity_by_tags(scan: Scanned) -> tuple[Hashable, ...]:
        tags = scan.tags
        if tags.patient_id and tags.patient_id in sure_ids:
            return "id", tags.patient_id
        if tags.names_one_patient:
            return "tags", tags.patient
        return ("study", tags.study_uid, tags.patient) if tags.study_uid else ("folder", scan.folder, tags.patient)

    names_of: defaultdict[Hashable, set[str]] = defaultdict(set)
    for scan in scans:
        if scan.patient and (by_tags := identity_by_tags(scan))[0] != "folder":
            names_of[by_tags].add(scan.patient)
    for key, own in _grouped((identity(scan), scan) for scan in scans).items():
        if key[0] != "folder":  # type: ignore[index]
            yield own, tuple(_doubts_on_identity(own, sure_ids))
            continue
        for day in _grouped((scan.pregnancy.scan_date, scan) for scan in own).values():
            if any(_cannot_be_one_fetus(_exam(visit, "", ())) for visit in _visits(day)):
                yield from (([scan], (_UNRELATED,)) for scan in day)
            else:
                yield day, ()


def _doubts_on_identity(scans: list[Scanned], sure_ids: set[Hashable]) -> Iterator[str]:
    if are_different_patients(scan.tags.patient for scan in scans):
        yield "These files were given one patient, but their DICOM tags name different ones. Check the table."
    elif not any(scan.patient for scan in scans) and {scan.tags.patient_id for scan in scans} - sure_ids - {""}:
        yield (
            "Other files have this patient ID with another name, birth date or issuer, and are reported apart. "
            "If they are hers, give them all one patient in a table."
        )


def _cannot_be_one_fetus(exam: Exam) -> bool:
    return bool(exam.disagreements or exam.biometry.doubts)


def _visits(scans: list[Scanned]) -> Iterable[list[Scanned]]:
    """Without a day, only a study or a folder holds images together."""
    keys = ((s.fetus, s.pregnancy.scan_date or s.tags.study_uid or s.folder) for s in scans)
    return _grouped(zip(keys, scans, strict=True)).values()


def _exam(scans: list[Scanned], patient: str, remarks: tuple[str, ...]) -> Exam:
    """Its dates are those that any image has and none contradicts."""
    pregnancy = next((scan.pregnancy for scan in scans if scan.pregnancy.date_doubt), scans[0].pregnancy)
    lmps = {scan.pregnancy.lmp: scan.pregnancy.lmp_source for scan in scans if scan.pregnancy.lmp}
    known = {(p.established_due_date, p.known_age_days) for scan in scans if (p := scan.pregnancy).is_established}
    if len(lmps) > 1:
        remarks += ("The images give different last menstrual periods, so none is used.",)
    if len(known) > 1:
        remarks += ("The images give different established dates. The first is used.",)
    lmp, lmp_source = lmps.popitem() if len(lmps) == 1 else (None, pregnancy.lmp_source)
    dated = next((scan.pregnancy for scan in scans if scan.pregnancy.is_established), pregnancy)
    pregnancy = replace(
        pregnancy,
        lmp=lmp,
        lmp_source=lmp_source,
        established_due_date=dated.established_due_date,
        known_age_days=dated.known_age_days,
    )
    return Exam(tuple(scan.result for scan in scans), pregnancy, patient, scans[0].fetus, remarks)


def _grouped(keyed: Iterable[tuple[Hashable, Scanned]]) -> dict[Hashable, list[Scanned]]:
    groups: defaultdict[Hashable, list[Scanned]] = defaultdict(list)
    for key, scan in keyed:
        groups[key].append(scan)
    return groups
