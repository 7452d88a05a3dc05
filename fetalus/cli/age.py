"""`fetalus age`."""

import json
from argparse import Namespace
from dataclasses import asdict, replace

from fetalus import NOTICE, InputError
from fetalus.cli.values import pregnancy_of
from fetalus.exams.biometry import Biometry, all_quantities
from fetalus.growth.dating import Dating, date_pregnancy
from fetalus.images.tables import parse_length_mm
from fetalus.measurements import all_measurements
from fetalus.measurements.head.references import BPD_OUTER_INNER
from fetalus.measurements.parts import Size, Sizes
from fetalus.reports import exam_wording, wording

_BPD_PER_HC = (0.15, 0.36)  # a circle has 0.32


def run(arguments: Namespace) -> int:
    sizes = _sizes(arguments)
    biometry = Biometry(sizes, pregnancy_of(arguments))
    dating = _dating(biometry, arguments)
    if arguments.json:
        status = "refused" if dating.ga_days is None and len(biometry.sizes) == len(sizes) else "measured"
        print(json.dumps({"status": status, **biometry.to_record(), **asdict(dating), "notice": NOTICE}))
        return 0
    rows = exam_wording.size_rows(biometry)
    lines = [(row if len(sizes) > 1 else row._replace(centile=None)).line() for row in rows]
    lines += [
        f"{label:24}{text}" for label, text in wording.dating_rows(dating) if label != "Centile" or len(sizes) == 1
    ]
    lines += filter(
        None, [exam_wording.centile_basis(biometry) if len(sizes) > 1 else None, dating.reason, *dating.notes]
    )
    print(*lines, NOTICE, sep="\n")
    return 0


def _sizes(arguments: Namespace) -> Sizes:
    sizes = {}
    for quantity in all_quantities():
        if (text := getattr(arguments, quantity.name, None)) is not None:
            if quantity.name == "bpd" and arguments.outer_inner:
                quantity = replace(quantity, references=BPD_OUTER_INNER, remark="outer to inner")
            sizes[quantity.key] = Size(quantity, parse_length_mm(text), is_confirmed=True)
    if not sizes:
        raise InputError("Give at least one size: --hc, --bpd, --ac, --fl or --crl.")
    for measurement in all_measurements() if len(sizes) > 1 else ():
        (low, high), size = measurement.possible_mm, sizes.get(measurement.main.key)
        if size and not low <= size.value <= high:
            raise InputError(f"No fetus has {size.value:g} mm for its {measurement.main.title}. Give millimeters.")
    head, width = sizes.get("hc_mm"), sizes.get("bpd_mm")
    if head and width and not _BPD_PER_HC[0] < width.value / head.value < _BPD_PER_HC[1]:
        raise InputError(f"No head has a BPD of {width.value:g} mm with an HC of {head.value:g} mm.")
    return sizes


def _dating(biometry: Biometry, arguments: Namespace) -> Dating:
    """By the size that dates best or, if none of them dates a pregnancy, by the first."""
    if biometry.datings and len(biometry.measured) > 1:
        dating, title = replace(biometry.dating, notes=()), biometry.datings[0].title
    else:
        size = next(iter(biometry.measured.values()))
        references = size.quantity.references
        assert references is not None
        dating = date_pregnancy(references, size.value, pregnancy_of(arguments, next(iter(references.age_equations))))
        title = references.title
    if len(biometry.measured) == 1:
        return dating
    source = f"The age is by the {title}." if dating.ga_days else None
    notes = (source, biometry.why_ages_clash, *dating.notes, *biometry.notes)
    return replace(dating, notes=tuple(dict.fromkeys(note for note in notes if note and note != dating.reason)))
