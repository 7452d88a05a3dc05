"""Saves a corrected case in the form that `fetalus train` reads."""

import hashlib
import json
from pathlib import Path

import cv2

from fetalus import NOTICE, InputError
from fetalus.datasets.folders import CASE_ENDING, CASE_FORMAT
from fetalus.geometry import affine
from fetalus.images.drawing import png_bytes, ultrasound_only
from fetalus.measuring import Measured


def save_training_case(folder: Path, measured: Measured, patient_key: str) -> Path:
    """Cases with one `patient_key` stay in one fold. Only a digest of it is written. Pixels are made square."""
    if measured.image is None or measured.labels is None or not measured.labels.any():
        raise InputError("There is no mask to save. Measure, or draw the mask first.")
    result, aspect = measured.result, measured.image.calibration.pixel_aspect
    pixels, (x, y) = ultrasound_only(measured.image)
    height, width = pixels.shape
    size = width, round(height * aspect)
    to_saved = affine.resizing(1, size[1] / height) @ affine.translation(-x, -y)
    patient, contents = (hashlib.sha256(data).hexdigest()[:10] for data in (patient_key.encode(), pixels.tobytes()))
    notes: dict[str, object] = {"format": CASE_FORMAT, "notice": NOTICE}
    if result.measurement and result.shape and result.criteria:
        notes |= result.measurement.shape.fields(affine.apply(to_saved, result.shape).tolist())
        notes["verdicts"] = {name: verdict.passed for name, verdict in result.criteria.items()}
    folder.mkdir(parents=True, exist_ok=True)
    stem = next(s for n in range(1, 10**6) if not (folder / f"{(s := f'{patient}_{contents}_{n}')}.png").exists())
    labels = cv2.warpAffine(measured.labels, to_saved[:2], size, flags=cv2.INTER_NEAREST)
    (folder / f"{stem}.png").write_bytes(png_bytes(cv2.resize(pixels, size)))
    (folder / f"{stem}{CASE_ENDING}").write_text(json.dumps(notes), encoding="utf-8")
    (folder / f"{stem}.labels.png").write_bytes(png_bytes(labels))
    return folder / f"{stem}.png"
