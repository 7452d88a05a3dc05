"""The DICOM OB-GYN Ultrasound Procedure Report (TID 5000) of one result."""

from collections.abc import Sequence
from pathlib import Path

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.coding import Code

from fetalus import NOTICE, InputError
from fetalus.measurements.parts import RATIOS, SECTIONS, Quantity
from fetalus.reports import wording
from fetalus.reports.sr_items import (
    BIOMETRY_GROUP,
    CONTAINS,
    age_items,
    centile_items,
    container,
    document,
    image_item,
    measured_item,
    source_tags,
    summary,
)
from fetalus.result import Result


def structured_report(result: Result, source_paths: Sequence[Path]) -> bytes:
    """Several sources are the slices of one volume."""
    sources = list({tags.SOPInstanceUID: tags for tags in map(source_tags, source_paths)}.values())
    library = [image_item(source, result, CONTAINS) for source in sources]
    return document(sources, library, [_summary(result), *_sections(result, sources[0])], result.model_version)


def why_not_written(error: Exception) -> str:
    # A library's message may quote the patient's tags.
    cause = error if isinstance(error, InputError) else "The source's patient or study tags are not valid DICOM."
    return f"No DICOM SR was written. {cause}"


def _summary(result: Result) -> sr.ContainerContentItem:
    comments = [NOTICE, wording.review_text(result) + ".", *wording.remarks(result)]
    if result.volume_plane:
        comments += [f"{label}: {text}" for label, text in wording.origin_rows(result)]
    comments += [
        f"{name}: {'pass' if passed else 'fail'}. {advice}" for passed, name, _, advice in wording.checklist(result)
    ]
    return summary(result.dating, comments)


def _sections(result: Result, source: Dataset) -> list[sr.ContainerContentItem]:
    assert result.measurement
    measurement, dating = result.measurement, result.dating

    def item(quantity: Quantity) -> sr.ContentItem:
        items = [measured_item(quantity, result, source)]
        if quantity is measurement.main:
            items += age_items(quantity, dating) + centile_items(quantity, dating.centile, dating.growth_chart)
        return items[0] if quantity.section == RATIOS else container(BIOMETRY_GROUP, items)

    by_section = {section: [q for q in measurement.quantities if q.section == section] for section in SECTIONS}
    return [container(Code(*section), list(map(item, own))) for section, own in by_section.items() if own]
