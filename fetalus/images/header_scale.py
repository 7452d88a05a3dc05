"""All that a NRRD, NIfTI or MHA header says of its spacing, in whatever unit."""

from collections.abc import Mapping, Sequence

import numpy as np

from fetalus.images.header_text import HeaderText
from fetalus.images.scale import Calibration
from fetalus.images.spacing import is_one_mm
from fetalus.images.voxel_scale import HEADER_SPACING

_UNITS_BY_MM = {
    1.0: ("mm", "millimeter", "millimetre"),
    10.0: ("cm", "centimeter", "centimetre"),
    100.0: ("dm",),
    1000.0: ("m", "meter", "metre"),
    0.001: ("um", "\u00b5m", "\u03bcm", "\udcb5m", "micron", "micrometer", "micrometre"),
    1e-6: ("nm", "nanometer", "nanometre"),
    25.4: ("in", "inch", "inches"),
}
_MM_PER_UNIT = {name + plural: mm for mm, names in _UNITS_BY_MM.items() for name in names for plural in ("", "s")}
del _MM_PER_UNIT["ms"]
_UNSAID = ("", "?", "???", "unknown", "none")
SPATIAL_KINDS = ("domain", "space", "???", "none")


def stated_scale(
    text: HeaderText, tags: Mapping[str, str], spacing: Sequence[float], is_volume: bool
) -> tuple[Calibration, list[float]]:
    """Of a slice's pixels, and each distance between slices. `spacing` and `tags` are ITK's."""
    spacing = spacing[: 2 + is_volume]
    stated = _of_nifti(tags, spacing) if "pixdim[1]" in tags else []
    for units in _unit_lists(text, len(spacing)):
        if strange := [unit for unit in units if unit not in _MM_PER_UNIT]:
            return Calibration(doubt=f"The header's spacing is in {strange[0]!a}, which is no unit of length."), []
        stated.append((_in_mm(spacing, [_MM_PER_UNIT[unit] for unit in units]), f"{HEADER_SPACING} in {units[0]}"))
    if len({sizes for sizes, _ in stated}) < 2:
        stated = [(stated[0][0] if stated else tuple(spacing), HEADER_SPACING)]
    distances_mm = [sizes[2] for sizes, _ in stated if is_volume]
    in_plane = (((sizes[0], sizes[1]), source) for sizes, source in stated)
    return Calibration.of_spacings(in_plane, distances_mm[0] if is_volume else None), distances_mm


def _unit_lists(text: HeaderText, axes: int) -> list[list[str]]:
    """NRRD has units for its axes and for the space that they lie in, and MHA one for all."""
    units, directions = text.words("units"), text.words("spacedirections")
    are_spatial = [way != "none" for way in directions] or [kind in SPATIAL_KINDS for kind in text.words("kinds")]
    of_axes = [unit for unit, is_spatial in zip(units, are_spatial or [True] * len(units), strict=False) if is_spatial]
    of_space = text.words("spaceunits")
    if len(set(of_space)) > 1:  # each axis takes the unit of the direction that it follows most
        ways = [np.array(way.strip("()").split(","), dtype=float) for way in directions if way != "none"]
        of_space = [of_space[int(np.abs(way).argmax())] for way in ways]
    lists = [units[:axes] for units in (of_axes, of_space, text.words("distanceunits"))]
    said = [(units, [unit for unit in units if unit not in _UNSAID]) for units in lists]
    # An axis without a unit shares that of the others.
    return [[u if u in named else named[0] for u in (units + [""] * axes)[:axes]] for units, named in said if named]


def _of_nifti(tags: Mapping[str, str], spacing: Sequence[float]) -> list[tuple[tuple[float, ...], str]]:
    """ITK has already turned `spacing` into millimeters."""
    mm_per_unit = {1: 1000.0, 3: 0.001}.get(int(tags.get("xyzt_units") or 0) & 7, 1.0)
    factors = [mm_per_unit] * len(spacing)
    stated = [(_in_mm([size / mm_per_unit for size in spacing], factors), HEADER_SPACING)]
    if int(tags.get("sform_code") or 0) > 0:
        sform = np.array([tags[f"srow_{axis}"].split()[: len(spacing)] for axis in "xyz"], dtype=float)
        sizes = _in_mm(np.linalg.norm(sform, axis=0).tolist(), factors)
        if not np.allclose(sizes, stated[0][0], rtol=1e-3):
            stated.append((sizes, "NIfTI sform"))
    return stated


def _in_mm(spacing: Sequence[float], mm_per_unit: Sequence[float]) -> tuple[float, ...]:
    """1 is the default in any unit, and stays so."""
    return tuple(1.0 if is_one_mm(size) else size * mm for size, mm in zip(spacing, mm_per_unit, strict=True))
