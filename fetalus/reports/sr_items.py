"""The parts of a DICOM OB-GYN Ultrasound Procedure Report (TID 5000)."""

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

from fetalus import InputError, __version__
from fetalus.growth.charts import CHART_TITLES, DicomCode
from fetalus.growth.dating import Dating
from fetalus.images.dicom import read_tags
from fetalus.measurements.parts import Quantity
from fetalus.measurements.shapes import OUTLINE_POINTS, Figure
from fetalus.result import Result

CONTAINS, INFERRED, PROPERTIES = "CONTAINS", "INFERRED FROM", "HAS PROPERTIES"
_PRIVATE_SCHEME = "99FETALUS"
_DEVICE_UID = "2.25.197216413405921835226170544389061730817"
DAYS, UNITS = Code("d", "UCUM", "days"), {"mm": Code("mm", "UCUM", "mm"), "%": Code("%", "UCUM", "Percent")}
UNITS |= {"g": Code("g", "UCUM", "g"), "ratio": Code("{ratio}", "UCUM", "ratio")}
BIOMETRY_GROUP, _RANK = Code("125005", "DCM", "Biometry Group"), Code("125012", "DCM", "Growth Percentile Rank")
AGE = Code("18185-9", "LN", "Gestational Age")
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)
_IDENTIFIERS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")


def document(
    sources: list[Dataset], library: Sequence[sr.ContentItem], sections: Sequence[sr.ContentItem], model: str | None
) -> bytes:
    """Patient and study are those of the first source."""
    device = sr.DeviceObserverIdentifyingAttributes(uid=_DEVICE_UID, name="FetalUltrasound", model_name=model)
    content = [
        *sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English")),
        *sr.ObserverContext(codes.DCM.Device, device),
        container(Code("111028", "DCM", "Image Library"), library),
        *sections,
    ]
    root = sr.ContainerContentItem(
        Code("125000", "DCM", "OB-GYN Ultrasound Procedure Report"), False, template_id="5000"
    )
    root.ContentSequence = sr.ContentSequence(content)
    with warnings.catch_warnings(action="ignore"):  # of the source's own tags
        report = sr.ComprehensiveSR(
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
    report.SpecificCharacterSet = "ISO_IR 192"
    scheme = Dataset()
    scheme.CodingSchemeDesignator, scheme.CodingSchemeName = _PRIVATE_SCHEME, "FetalUltrasound charts"
    report.CodingSchemeIdentificationSequence = [scheme]
    written = io.BytesIO()
    report.save_as(written)
    return written.getvalue()


def source_tags(path: Path) -> Dataset:
    source = read_tags(path)
    if missing := [keyword for keyword in _IDENTIFIERS if not source.get(keyword)]:
        raise InputError(f"The source has no {missing[0]} to point at.")
    for keyword in _MAY_BE_EMPTY:
        if keyword not in source:
            setattr(source, keyword, None)
    source.decode()
    return source


def summary(dating: Dating, comments: Sequence[str], fetuses: Sequence[sr.ContentItem] = ()) -> sr.ContainerContentItem:
    dates = {
        Code("11781-2", "LN", "EDD from average ultrasound age"): dating.due_date,
        Code("11779-6", "LN", "EDD from LMP"): dating.lmp_due_date,
        Code("11778-8", "LN", "EDD"): dating.established_due_date,
        Code("11955-2", "LN", "LMP"): dating.lmp_due_date and dating.lmp,
    }
    items = [sr.DateContentItem(name, date.fromisoformat(day), CONTAINS) for name, day in dates.items() if day]
    texts = (sr.TextContentItem(codes.DCM.Comment, comment, CONTAINS) for comment in comments)
    return container(Code("121111", "DCM", "Summary"), [*items, *texts, *fetuses])


def measured_item(quantity: Quantity, result: Result, source: Dataset | None) -> sr.NumContentItem:
    assert result.measurement and result.pixel_size_mm
    figures = result.measurement.shape.figures(result.shape, result.pixel_size_mm[1] / result.pixel_size_mm[0])
    # A plane that is cut from a volume is none of the source's frames, so its pixels cannot be pointed at.
    drawable = [] if result.volume_plane else [one for one in figures if one.title == quantity.title]
    drawn = [_coordinates(one, result, source) for one in drawable] if source else None
    return number_item(Code(*quantity.dicom), result.quantities[quantity.key], UNITS[quantity.unit], children=drawn)


def _coordinates(figure: Figure, result: Result, source: Dataset) -> sr.ScoordContentItem:
    # DICOM gives an ellipse by the ends of its long axis, and then of its short one.
    axis_ends = np.array([0, 2, 1, 3]) * OUTLINE_POINTS // 4
    form, points = (
        ("ELLIPSE", figure.points_px[axis_ends]) if figure.form == "ellipse" else ("POLYLINE", figure.points_px)
    )
    # It counts from the corner of the first pixel, not from its center.
    drawn = sr.ScoordContentItem(codes.DCM.SourceOfMeasurement, form, points + 0.5, relationship_type=INFERRED)
    drawn.ContentSequence = sr.ContentSequence([image_item(source, result, "SELECTED FROM")])
    return drawn


def age_items(quantity: Quantity, dating: Dating) -> list[sr.NumContentItem]:
    items, references, name, title = [], quantity.references, quantity.name, quantity.title
    if references and dating.ga_days and dating.ga_interval_days and (chart := dating.chart):
        (low, high), equation = dating.ga_interval_days, references.age_equations[chart]
        children = [
            chart_item(equation.dicom, chart, f"age-{name}", f"GA by {title}"),
            sr.TextContentItem(codes.DCM.EquationCitation, equation.citation, INFERRED),
            number_item(Code("371918003", "SCT", "2 Sigma Lower Value of population"), low, DAYS, PROPERTIES),
            number_item(Code("371920000", "SCT", "2 Sigma Upper Value of population"), high, DAYS, PROPERTIES),
        ]
        items.append(number_item(AGE, dating.ga_days, DAYS, children=children))
    return items


def centile_items(
    quantity: Quantity, percent: float | None, chart: str | None, name: Code = _RANK
) -> list[sr.NumContentItem]:
    if not (quantity.references and chart) or percent is None:
        return []
    curves = chart_item(
        quantity.references.curves[chart].dicom, chart, f"size-{quantity.name}", f"{quantity.title} by GA"
    )
    return [number_item(name, percent, UNITS["%"], children=[curves])]


def chart_item(code: DicomCode | None, chart: str, what: str, meaning: str) -> sr.CodeContentItem:
    """DICOM has no code for most charts, and another chart's must never be borrowed."""
    private = DicomCode(f"{chart[:5]}-{what}".upper(), _PRIVATE_SCHEME, f"{meaning}, {CHART_TITLES[chart]}")
    return sr.CodeContentItem(codes.DCM.Equation, Code(*(code or private)), INFERRED)


def image_item(source: Dataset, result: Result, relationship: str) -> sr.ImageContentItem:
    is_of_loop = int(source.get("NumberOfFrames") or 1) > 1 and not result.volume_plane
    frame = (result.frame or 0) + 1 if is_of_loop else None
    return sr.ImageContentItem(
        Code("260753009", "SCT", "Source"), source.SOPClassUID, source.SOPInstanceUID, frame, None, relationship
    )


def number_item(
    name: Code,
    value: float,
    unit: Code,
    relationship: str = CONTAINS,
    children: Sequence[sr.ContentItem] | None = None,
) -> sr.NumContentItem:
    item = sr.NumContentItem(
        name, round(value, 3 if unit == UNITS["ratio"] else 2), unit, relationship_type=relationship
    )
    if children:
        item.ContentSequence = sr.ContentSequence(children)
    return item


def container(name: Code, children: Sequence[sr.ContentItem]) -> sr.ContainerContentItem:
    container = sr.ContainerContentItem(name, is_content_continuous=False, relationship_type=CONTAINS)
    container.ContentSequence = sr.ContentSequence(children)
    return container
