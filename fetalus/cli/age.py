"""`fetalus age`."""

import json
from argparse import Namespace
from dataclasses import asdict

from fetalus import NOTICE
from fetalus.cli.values import pregnancy_of
from fetalus.growth.dating import date_pregnancy
from fetalus.images.tables import parse_length_mm
from fetalus.measurements.crl.references import CRL
from fetalus.measurements.head.references import BPD, BPD_OUTER_INNER, HC
from fetalus.reports.wording import dating_rows


def run(arguments: Namespace) -> int:
    known = {"hc": HC, "bpd": BPD_OUTER_INNER if arguments.outer_inner else BPD, "crl": CRL}
    name, references = next((name, one) for name, one in known.items() if getattr(arguments, name) is not None)
    size_mm = parse_length_mm(getattr(arguments, name))
    dating = date_pregnancy(references, size_mm, pregnancy_of(arguments, next(iter(references.age_equations))))
    if arguments.json:
        status = "refused" if dating.ga_days is None else "measured"
        print(json.dumps({"status": status, f"{name}_mm": size_mm, **asdict(dating), "notice": NOTICE}))
        return 0
    for label, text in [(references.title, f"{size_mm:g} mm"), *dating_rows(dating)]:
        print(f"{label:24}{text}")
    print(*filter(None, [dating.reason, *dating.notes, NOTICE]), sep="\n")
    return 0
