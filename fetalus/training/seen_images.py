"""Which images a model has learned from, so that no score counts them."""

import functools
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fetalus.datasets.folds import AnyImageCase
from fetalus.images.files import read_gray
from fetalus.inference import SHIPPED_MODELS
from fetalus.training.onnx_files import TRAINED_ON, read_card, update_card

# Cards of format 1 list nothing. This lists for the models that were shipped so, by the SHA-256 of each file.
_OF_FORMAT_1 = SHIPPED_MODELS / "trained-on.json"
_GRID = 16
_FLAT_WITHIN = 1.0  # gray levels; compression must not decide a bit in a black margin
_SAME_WITHIN_BITS = 12  # compression turns a few bits; different public images are over 24 apart


@dataclass(frozen=True)
class SeenImages:
    fingerprints: frozenset[str] | None  # None if the model does not say: it may then have seen any image

    @classmethod
    def of(cls, model: Path | None) -> "SeenImages":
        """None is a start from ImageNet."""
        if model is None:
            return cls(frozenset())
        listed = read_card(model).get(TRAINED_ON)
        if listed is None:
            digest = hashlib.sha256(model.read_bytes()).hexdigest()
            released = json.loads(_OF_FORMAT_1.read_text(encoding="utf-8"))
            listed = next((entry[TRAINED_ON] for entry in released if digest in entry["models"]), None)
        return cls(None if listed is None else frozenset(listed))

    def unseen(self, cases: Sequence[AnyImageCase]) -> list[AnyImageCase]:
        """The cases of those patients of whom the model has seen none of these images."""
        if not self.fingerprints:
            return [] if self.fingerprints is None else list(cases)
        known = [int(text, 16) for text in self.fingerprints]
        seen = set()
        for case in cases:
            bits = int(fingerprint(case.path), 16)
            if any((bits ^ other).bit_count() <= _SAME_WITHIN_BITS for other in known):
                seen.add((case.source, case.patient))
        return [case for case in cases if (case.source, case.patient) not in seen]


def record_seen_images(model: Path, images: Iterable[Path], start: Path | None) -> None:
    """Lists in the model's card its own training images, and those of the model that it started from."""
    earlier = SeenImages.of(start).fingerprints
    update_card(model, {TRAINED_ON: None if earlier is None else sorted({*earlier, *map(fingerprint, images)})})


def fingerprint(image: Path) -> str:
    """Where a coarse grid gets brighter to the right. It survives renaming and compression, and names nobody."""
    return _fingerprint(image, image.stat().st_mtime_ns)


@functools.cache
def _fingerprint(image: Path, _modified_ns: int) -> str:
    cells = cv2.resize(read_gray(image).astype(np.float32), (_GRID + 1, _GRID), interpolation=cv2.INTER_AREA)
    return np.packbits(np.diff(cells) > _FLAT_WITHIN).tobytes().hex()
