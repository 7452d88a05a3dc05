"""`fetalus age`."""

import json
from argparse import Namespace
from dataclasses import asdict

from fetalus import NOTICE
from fetalus.cli.values import pregnancy_of
from fetalus.growth.charts import Measure
from fetalus.growth.dating import date_pregnancy
from fetalus.images.tables import parse_length_mm
from fetalus.reports.wording import dating_rows

_MEASURES: tuple[Measure, ...] = ("hc", "bpd", "crl")


def run(arguments: Namespace) -> int:
    measure = next(name for name in _MEASURES if getattr(arguments, name) is not None)
    size_mm = parse_length_mm(getattr(arguments, measure))
    pregnancy = pregnancy_of(arguments, "hadlock" if measure == "bpd" else "intergrowth")
    dating = date_pregnancy(measure, size_mm, pregnancy, is_outer_inner=arguments.outer_inner)
    if arguments.json:
        status = "refused" if dating.ga_days is None else "measured"
        print(json.dumps({"status": status, f"{measure}_mm": size_mm, **asdict(dating), "notice": NOTICE}))
        return 0
    for label, text in [(measure.upper(), f"{size_mm:g} mm"), *dating_rows(dating)]:
        print(f"{label:24}{text}")
    print(*filter(None, [dating.reason, *dating.notes, NOTICE]), sep="\n")
    return 0
