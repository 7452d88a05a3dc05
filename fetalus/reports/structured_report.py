"""The DICOM OB-GYN Ultrasound Procedure Report (TID 5000) of one result."""

import io
import warnings
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import highdicom
import numpy as np
from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from fetalus import NOTICE, InputError, __version__
from fetalus.growth.charts import CHART_TITLES, DicomCode
from fetalus.growth.dating import Dating
from fetalus.images.dicom import read_tags
from fetalus.measurements.parts import RATIOS, SECTIONS, Quantity
from fetalus.measurements.shapes import OUTLINE_POINTS, Figure
from fetalus.reports import wording
from fetalus.result import Result

_CONTAINS, _INFERRED, _PROPERTIES = "CONTAINS", "INFERRED FROM", "HAS PROPERTIES"
_PRIVATE_SCHEME = "99FETALUS"
_DEVICE_UID = "2.25.197216413405921835226170544389061730817"
_DAYS, _UNITS = Code("d", "UCUM", "days"), {"mm": Code("mm", "UCUM", "mm"), "%": Code("%", "UCUM", "Percent")}
_AGE = Code("18185-9", "LN", "Gestational Age")
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)
_IDENTIFIERS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")


def structured_report(result: Result, source_paths: Sequence[Path]) -> bytes:
    """Several sources are the slices of one volume."""
    sources = list({tags.SOPInstanceUID: tags for tags in map(_source_tags, source_paths)}.values())
    device = sr.DeviceObserverIdentifyingAttributes(
        uid=_DEVICE_UID, name="FetalUltrasound", model_name=result.model_version
    )
    content = [
        *sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English")),
        *sr.ObserverContext(codes.DCM.Device, device),
        _container(Code("111028", "DCM", "Image Library"), [_image(source, result, _CONTAINS) for source in sources]),
        _summary(result),
        *_sections(result, sources[0]),
    ]
    root = sr.ContainerContentItem(
        Code("125000", "DCM", "OB-GYN Ultrasound Procedure Report"), False, template_id="5000"
    )
    root.ContentSequence = sr.ContentSequence(content)
    with warnings.catch_warnings(action="ignore"):  # of the source's own tags
        document = sr.ComprehensiveSR(
            evidence=sources,
            content=root,
            series_instance_uid=highdicom.UID(),
            series_number=900,
            sop_instance_uid=highdicom.UID(),
            instance_number=1,
            manufacturer="FetalUltrasound",
            software_versions=__version__,
            series_description="Fetal biometry (research software)",
            is_verified=False,
        )
    document.SpecificCharacterSet = "ISO_IR 192"
    scheme = Dataset()
    scheme.CodingSchemeDesignator, scheme.CodingSchemeName = _PRIVATE_SCHEME, "FetalUltrasound charts"
    document.CodingSchemeIdentificationSequence = [scheme]
    written = io.BytesIO()
    document.save_as(written)
    return written.getvalue()


def _source_tags(path: Path) -> Dataset:
    source = read_tags(path)
    if missing := [keyword for keyword in _IDENTIFIERS if not source.get(keyword)]:
        raise InputError(f"The source has no {missing[0]} to point at.")
    for keyword in _MAY_BE_EMPTY:
        if keyword not in source:
            setattr(source, keyword, None)
    source.decode()
    return source


def _summary(result: Result) -> sr.ContainerContentItem:
    dates = {
        Code("11781-2", "LN", "EDD from average ultrasound age"): result.dating.due_date,
        Code("11779-6", "LN", "EDD from LMP"): result.dating.lmp_due_date,
        Code("11778-8", "LN", "EDD"): result.dating.established_due_date,
        Code("11955-2", "LN", "LMP"): result.dating.lmp_due_date and result.dating.lmp,
    }
    comments = [NOTICE, wording.review_text(result) + ".", *wording.remarks(result)]
    if result.volume_plane:
        comments += [f"{label}: {text}" for label, text in wording.origin_rows(result)]
    comments += [
        f"{name}: {'pass' if passed else 'fail'}. {advice}" for passed, name, _, advice in wording.checklist(result)
    ]
    items = [sr.DateContentItem(name, date.fromisoformat(day), _CONTAINS) for name, day in dates.items() if day]
    return _container(
        Code("121111", "DCM", "Summary"),
        [*items, *(sr.TextContentItem(codes.DCM.Comment, c, _CONTAINS) for c in comments)],
    )


def _sections(result: Result, source: Dataset) -> list[sr.ContainerContentItem]:
    assert result.measurement and result.pixel_size_mm
    measurement, aspect = result.measurement, result.pixel_size_mm[1] / result.pixel_size_mm[0]
    figures = {figure.title: figure for figure in measurement.shape.figures(result.shape, aspect)}

    def item(quantity: Quantity) -> sr.ContentItem:
        # A plane that is cut from a volume is none of the source's frames, so its pixels cannot be pointed at.
        figure = None if result.volume_plane else figures.get(quantity.title)
        drawn = [_coordinates(figure, result, source)] if figure else None
        number = _number(Code(*quantity.dicom), result.quantities[quantity.key], _UNITS[quantity.unit], children=drawn)
        if quantity.section == RATIOS:
            return number
        of_dating = _dating_items(quantity, result.dating) if quantity is measurement.main else []
        return _container(Code("125005", "DCM", "Biometry Group"), [number, *of_dating])

    by_section = {section: [q for q in measurement.quantities if q.section == section] for section in SECTIONS}
    return [_container(Code(*section), list(map(item, own))) for section, own in by_section.items() if own]


def _coordinates(figure: Figure, result: Result, source: Dataset) -> sr.ScoordContentItem:
    # DICOM gives an ellipse by the ends of its long axis, and then of its short one.
    axis_ends = np.array([0, 2, 1, 3]) * OUTLINE_POINTS // 4
    form, points = (
        ("ELLIPSE", figure.points_px[axis_ends]) if figure.form == "ellipse" else ("POLYLINE", figure.points_px)
    )
    # It counts from the corner of the first pixel, not from its center.
    drawn = sr.ScoordContentItem(codes.DCM.SourceOfMeasurement, form, points + 0.5, relationship_type=_INFERRED)
    drawn.ContentSequence = sr.ContentSequence([_image(source, result, "SELECTED FROM")])
    return drawn


def _dating_items(quantity: Quantity, dating: Dating) -> list[sr.NumContentItem]:
    items, references, name, title = [], quantity.references, quantity.name, quantity.title
    if references and dating.ga_days and dating.ga_interval_days and (chart := dating.chart):
        (low, high), equation = dating.ga_interval_days, references.age_equations[chart]
        children = [
            _chart(equation.dicom, chart, f"age-{name}", f"GA by {title}"),
            sr.TextContentItem(codes.DCM.EquationCitation, equation.citation, _INFERRED),
            _number(Code("371918003", "SCT", "2 Sigma Lower Value of population"), low, _DAYS, _PROPERTIES),
            _number(Code("371920000", "SCT", "2 Sigma Upper Value of population"), high, _DAYS, _PROPERTIES),
        ]
        items.append(_number(_AGE, dating.ga_days, _DAYS, children=children))
    if references and dating.centile is not None and (chart := dating.growth_chart):
        curves = _chart(references.curves[chart].dicom, chart, f"size-{name}", f"{title} by GA")
        items.append(
            _number(Code("125012", "DCM", "Growth Percentile Rank"), dating.centile, _UNITS["%"], children=[curves])
        )
    return items


def _chart(code: DicomCode | None, chart: str, what: str, meaning: str) -> sr.CodeContentItem:
    """DICOM has no code for most charts, and another chart's must never be borrowed."""
    private = DicomCode(f"{chart[:5]}-{what}".upper(), _PRIVATE_SCHEME, f"{meaning}, {CHART_TITLES[chart]}")
    return sr.CodeContentItem(codes.DCM.Equation, Code(*(code or private)), _INFERRED)


def _image(source: Dataset, result: Result, relationship: str) -> sr.ImageContentItem:
    is_of_loop = int(source.get("NumberOfFrames") or 1) > 1 and not result.volume_plane
    frame = (result.frame or 0) + 1 if is_of_loop else None
    return sr.ImageContentItem(
        Code("260753009", "SCT", "Source"), source.SOPClassUID, source.SOPInstanceUID, frame, None, relationship
    )


def _number(
    name: Code,
    value: float,
    unit: Code,
    relationship: str = _CONTAINS,
    children: Sequence[sr.ContentItem] | None = None,
) -> sr.NumContentItem:
    item = sr.NumContentItem(name, round(value, 2), unit, relationship_type=relationship)
    if children:
        item.ContentSequence = sr.ContentSequence(children)
    return item


def _container(name: Code, children: Sequence[sr.ContentItem]) -> sr.ContainerContentItem:
    container = sr.ContainerContentItem(name, is_content_continuous=False, relationship_type=_CONTAINS)
    container.ContentSequence = sr.ContentSequence(children)
    return container
