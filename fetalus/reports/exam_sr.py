"""The DICOM OB-GYN Ultrasound Procedure Report (TID 5000) of one exam."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from fetalus import NOTICE
from fetalus.exams.exam import Exam
from fetalus.measurements.parts import RATIOS, SECTIONS, SUMMARY, Derived, Size
from fetalus.reports import exam_wording
from fetalus.reports import sr_items as items
from fetalus.reports.sr_items import CONTAINS, DAYS, INFERRED, PROPERTIES, UNITS, container, number_item

_ONLY_FETUS = "A"
_MEAN = Code("373098007", "SCT", "Mean")
_WEIGHT_RANK = Code("11767-1", "LN", "EFW percentile rank")
_COMPOSITE_AGE = Code("11888-5", "LN", "Composite Ultrasound Age")
_ERROR_RANGE = Code("371884006", "SCT", "+/- range of measurement uncertainty")


def exam_report(exam: Exam, source_paths: Mapping[str, Sequence[Path]]) -> bytes:
    """`source_paths` has the DICOM files of each image that has any, by its `file`."""
    tags = {file: list(map(items.source_tags, paths)) for file, paths in source_paths.items()}
    pairs = [(source, image) for image in exam.images for source in tags.get(image.file or "", ())]
    unique = {source.SOPInstanceUID: (source, image) for source, image in pairs}.values()
    library = [items.image_item(source, image, CONTAINS) for source, image in unique]
    sizes, first_sources = exam.biometry.sizes.values(), {file: own[0] for file, own in tags.items()}

    def of_fetus(name: Code, children: Sequence[sr.ContentItem]) -> sr.ContainerContentItem:
        return container(name, [*sr.SubjectContextFetus(exam.fetus or _ONLY_FETUS), *children])

    overall = [item for size in sizes if size.quantity.section == SUMMARY for item in _weight_items(exam, size)]
    comments = [NOTICE, exam_wording.review_text(exam), *exam_wording.remarks(exam)]
    comments += filter(None, [exam_wording.centile_basis(exam.biometry)])
    sections = [items.summary(exam.dating, comments, [of_fetus(Code(*SUMMARY), [*_age_items(exam), *overall])])]
    for section in SECTIONS:
        if own := [_size_item(exam, size, first_sources) for size in sizes if size.quantity.section == section]:
            sections.append(of_fetus(Code(*section), own))
    models = " ".join(sorted({image.model_version for image in exam.images if image.model_version}))
    return items.document([source for source, _ in unique], library, sections, models or None)


def _age_items(exam: Exam) -> list[sr.ContentItem]:
    ages = {items.AGE: exam.ga_days, _COMPOSITE_AGE: exam.dating.ga_days}
    return [number_item(name, days, DAYS) for name, days in ages.items() if days]


def _weight_items(exam: Exam, weight: Size) -> list[sr.ContentItem]:
    quantity, unit = weight.quantity, UNITS[weight.quantity.unit]
    children: list[sr.ContentItem] = [number_item(_ERROR_RANGE, weight.error, unit, PROPERTIES)]
    if isinstance(quantity, Derived) and quantity.equation:
        children.append(sr.CodeContentItem(codes.DCM.Equation, Code(*quantity.equation), INFERRED))
    rank = items.centile_items(quantity, _percent(exam, weight), exam.pregnancy.growth_chart, _WEIGHT_RANK)
    return [number_item(Code(*quantity.dicom), weight.value, unit, children=children), *rank]


def _size_item(exam: Exam, size: Size, sources: Mapping[str, Dataset]) -> sr.ContentItem:
    """The mean first, and then each image's value."""
    quantity, name, unit = size.quantity, Code(*size.quantity.dicom), UNITS[size.quantity.unit]
    if quantity.section == RATIOS:
        return number_item(name, size.value, unit)
    repeats = [image for image in exam.used_images if quantity.key in image.quantities]
    group = [items.measured_item(quantity, image, sources.get(image.file or "")) for image in repeats]
    if len(group) > 1:
        derivation = sr.CodeContentItem(codes.DCM.Derivation, _MEAN, "HAS CONCEPT MOD")
        group.insert(0, number_item(name, size.value, unit, children=[derivation]))
    if exam.biometry.datings and exam.biometry.datings[0].sizes == (size,):
        group += items.age_items(quantity, exam.dating)
    group += items.centile_items(quantity, _percent(exam, size), exam.pregnancy.growth_chart)
    return container(items.BIOMETRY_GROUP, group)


def _percent(exam: Exam, size: Size) -> float | None:
    centile = exam.centiles.get(size.quantity.name)
    return centile.percent if centile else None
