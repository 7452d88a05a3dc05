"""The picture of a result: the scan with what was measured on it."""

import cv2
import numpy as np

from fetalus import NOTICE
from fetalus.arrays import Affine, Array, Color, Gray, Points
from fetalus.geometry import affine
from fetalus.images.drawing import NARROWEST_PICTURE_PX, draw_label, draw_path, png_bytes, ultrasound_only, with_caption
from fetalus.measurements.shapes import Figure, MaskKind
from fetalus.measuring import Measured
from fetalus.reports import wording

EVIDENCE_COLOR, RIVAL_COLOR = (255, 120, 40), (170, 170, 170)
_WIDEST_PX = 1280
_DASH_AND_GAP_PX, _CROSS_ARM_PX = 12, 8


def overlay_png(measured: Measured) -> bytes | None:
    return png_bytes(overlay_picture(measured)) if measured.image else None


def overlay_picture(measured: Measured) -> Array:
    """RGB, in square pixels. Where DICOM says where the ultrasound is, the rest of the screen is left out."""
    assert measured.image is not None
    result, aspect = measured.result, measured.image.calibration.pixel_aspect
    pixels, (x0, y0) = ultrasound_only(measured.image)
    side_px = max(pixels.shape[1], pixels.shape[0] * aspect)
    zoom = np.clip(side_px, NARROWEST_PICTURE_PX, _WIDEST_PX) / side_px
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom * aspect))
    to_picture = affine.resizing(size[0] / pixels.shape[1], size[1] / pixels.shape[0]) @ affine.translation(-x0, -y0)
    picture = cv2.cvtColor(
        cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC), cv2.COLOR_GRAY2RGB
    )
    if measurement := result.measurement:
        if measurement.mask and measured.labels is not None:
            shown = cv2.warpAffine(measured.labels, to_picture[:2], size, flags=cv2.INTER_NEAREST)
            _draw_mask(picture, shown, measurement.mask)
        for number, shape in measured.rivals:
            figure = measurement.shape.figures(shape, aspect)[0]
            _draw_figure(picture, figure, to_picture, RIVAL_COLOR)
            draw_label(picture, str(number), affine.apply(to_picture, figure.points_px.mean(axis=0)), RIVAL_COLOR)
        for figure in measurement.shape.figures(result.shape, aspect) if result.shape else ():
            _draw_figure(picture, figure, to_picture, figure.color)
        for criterion in measurement.criteria if result.shape and result.criteria else ():
            if criterion.is_pictured and result.criteria and not result.criteria[criterion.name].passed:
                _draw_evidence(picture, measured, criterion.name, to_picture)
    title = "   ".join(filter(None, [wording.headline(result), wording.age_text(result.dating)]))
    score = [] if result.score is None else [f"Score {wording.score_text(result)}."]
    remarks = " ".join([*score, *filter(None, [wording.failures_text(result)]), *wording.remarks(result)])
    return with_caption(picture, title, [remarks, f"{wording.review_text(result)}. {NOTICE}"])


def _draw_mask(picture: Array, labels: Gray, mask: MaskKind) -> None:
    for structure in mask.structures:
        edges, _ = cv2.findContours(
            structure.within(labels).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_KCOS
        )
        cv2.polylines(picture, edges, True, structure.color, 1, cv2.LINE_AA)


def _draw_figure(picture: Array, figure: Figure, to_picture: Affine, color: Color) -> None:
    points = affine.apply(to_picture, figure.points_px)
    if figure.form == "ellipse":
        draw_path(picture, points, color, closed=True, width_px=2)
    else:
        _draw_calipers(picture, points, color)


def _draw_calipers(picture: Array, ends: Points, color: Color) -> None:
    dashes = np.linspace(ends[0], ends[1], 2 * max(1, int(np.hypot(*(ends[1] - ends[0])) / _DASH_AND_GAP_PX)))
    for dash in dashes.reshape(-1, 2, 2):
        draw_path(picture, dash, color)
    for end in ends:
        for arm in _CROSS_ARM_PX * np.eye(2):
            draw_path(picture, np.array([end - arm, end + arm]), color, width_px=2)


def _draw_evidence(picture: Array, measured: Measured, criterion: str, to_picture: Affine) -> None:
    evidence = measured.evidence(criterion)
    for path in evidence.paths_px:
        draw_path(picture, affine.apply(to_picture, path), EVIDENCE_COLOR, width_px=3)
    if evidence.paths_px and evidence.text:
        draw_label(picture, evidence.text, affine.apply(to_picture, evidence.paths_px[0][1]), EVIDENCE_COLOR)
