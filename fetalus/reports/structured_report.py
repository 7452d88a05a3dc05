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
from fetalus.growth.age import AGE_EQUATIONS
from fetalus.growth.charts import CHART_TITLES
from fetalus.head.biometry import axis_ends_px
from fetalus.images.dicom import read_tags
from fetalus.reports import wording
from fetalus.result import Result

_CONTAINS, _INFERRED, _PROPERTIES = "CONTAINS", "INFERRED FROM", "HAS PROPERTIES"
_PRIVATE_SCHEME = "99FETALUS"
_DEVICE_UID = "2.25.197216413405921835226170544389061730817"
_MM, _DAYS = Code("mm", "UCUM", "mm"), Code("d", "UCUM", "days")
_AGE = Code("18185-9", "LN", "Gestational Age")
_MEASURES = {
    "hc": Code("11984-2", "LN", "Head Circumference"),
    "bpd": Code("11820-8", "LN", "Biparietal Diameter"),
    "ofd": Code("11851-3", "LN", "Occipital-Frontal Diameter"),
    "crl": Code("11957-8", "LN", "Crown Rump Length"),
}
# DICOM has no code for the other charts, and another chart's must never be borrowed.
_CHART_CODES = {
    ("age", "hadlock", "hc"): Code("11932-1", "LN", "HC, Hadlock 1984"),
    ("age", "hadlock", "crl"): Code("11910-7", "LN", "CRL, Hadlock 1992"),
    ("age", "robinson", "crl"): Code("11914-9", "LN", "CRL, Robinson 1975"),
    ("size", "hadlock", "hc"): Code("33173-6", "LN", "HC by GA, Hadlock 1984"),
}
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
        Code("11781-2", "LN", "EDD from average ultrasound age"): result.due_date,
        Code("11779-6", "LN", "EDD from LMP"): result.lmp_due_date,
        Code("11778-8", "LN", "EDD"): result.established_due_date,
        Code("11955-2", "LN", "LMP"): result.lmp_due_date and result.lmp,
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
    if result.crl_mm:
        group = _group("crl", result.crl_mm, "POLYLINE", [result.crown_px, result.rump_px], result, source)
        return [_container(Code("125009", "DCM", "Early Gestation"), [group])]
    assert result.ellipse_px and result.pixel_size_mm and result.hc_mm and result.bpd_mm and result.ofd_mm
    ends = axis_ends_px(result.ellipse_px, result.pixel_size_mm[1] / result.pixel_size_mm[0])
    groups = [
        _group("hc", result.hc_mm, "ELLIPSE", result.ellipse_px.outline(4)[[0, 2, 1, 3]], result, source),
        _group("bpd", result.bpd_mm, "POLYLINE", ends[1::2], result, source),
        _group("ofd", result.ofd_mm, "POLYLINE", ends[0::2], result, source),
    ]
    index = _number(
        Code("11823-2", "LN", "Cephalic Index"), 100 * result.bpd_mm / result.ofd_mm, Code("%", "UCUM", "Percent")
    )
    return [
        _container(Code("125001", "DCM", "Fetal Biometry Ratios"), [index]),
        _container(Code("125002", "DCM", "Fetal Biometry"), groups),
    ]


def _group(
    measure: str, size_mm: float, shape: str, points_px: object, result: Result, source: Dataset
) -> sr.ContainerContentItem:
    # DICOM counts from the corner of the first pixel, not from its center.
    drawn = sr.ScoordContentItem(
        codes.DCM.SourceOfMeasurement, shape, np.array(points_px) + 0.5, relationship_type=_INFERRED
    )
    drawn.ContentSequence = sr.ContentSequence([_image(source, result, "SELECTED FROM")])
    # A plane that is cut from a volume is none of the source's frames, so its pixels cannot be pointed at.
    items = [_number(_MEASURES[measure], size_mm, _MM, children=None if result.volume_plane else [drawn])]
    if measure == result.task and result.ga_days and result.ga_interval_days and result.chart:
        low, high = result.ga_interval_days
        children = [
            _chart("age", result.chart, measure),
            sr.TextContentItem(
                codes.DCM.EquationCitation, AGE_EQUATIONS[result.chart, result.task].citation, _INFERRED
            ),
            _number(Code("371918003", "SCT", "2 Sigma Lower Value of population"), low, _DAYS, _PROPERTIES),
            _number(Code("371920000", "SCT", "2 Sigma Upper Value of population"), high, _DAYS, _PROPERTIES),
        ]
        items.append(_number(_AGE, result.ga_days, _DAYS, children=children))
    if measure == result.task and result.centile is not None and result.growth_chart:
        name, unit = Code("125012", "DCM", "Growth Percentile Rank"), Code("%", "UCUM", "Percent")
        items.append(_number(name, result.centile, unit, children=[_chart("size", result.growth_chart, measure)]))
    return _container(Code("125005", "DCM", "Biometry Group"), items)


def _chart(kind: str, chart: str, measure: str) -> sr.CodeContentItem:
    meaning = f"{'GA by ' + measure.upper() if kind == 'age' else measure.upper() + ' by GA'}, {CHART_TITLES[chart]}"
    private = Code(f"{chart[:5]}-{kind}-{measure}".upper(), _PRIVATE_SCHEME, meaning)
    return sr.CodeContentItem(codes.DCM.Equation, _CHART_CODES.get((kind, chart, measure), private), _INFERRED)


def _image(source: Dataset, result: Result, relationship: str) -> sr.ImageContentItem:
    is_of_loop = int(source.get("NumberOfFrames") or 1) > 1 and not result.volume_plane
    frame = (result.frame or 0) + 1 if is_of_loop else None
    return sr.ImageContentItem(
        Code("260753009", "SCT", "Source"), source.SOPClassUID, source.SOPInstanceUID, frame, None, relationship
    )


def _number(
    name: Code, value: float, unit: Code, relationship: str = _CONTAINS, children: list[sr.ContentItem] | None = None
) -> sr.NumContentItem:
    item = sr.NumContentItem(name, round(value, 2), unit, relationship_type=relationship)
    if children:
        item.ContentSequence = sr.ContentSequence(children)
    return item


def _container(name: Code, children: Sequence[sr.ContentItem]) -> sr.ContainerContentItem:
    container = sr.ContainerContentItem(name, is_content_continuous=False, relationship_type=_CONTAINS)
    container.ContentSequence = sr.ContentSequence(children)
    return container
