"""Plain findings on growth, over the visits of one pregnancy. They state what was measured, and diagnose nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fetalus.exams.exam import Exam
from fetalus.growth.charts import ordinal
from fetalus.growth.size import Centile
from fetalus.measurements.combined.weight import EFW

_STEEP_FALL = 50  # centiles


def with_growth_remarks(exams: Sequence[Exam]) -> Iterator[Exam]:
    """`exams` are in the order of their days."""
    for index, exam in enumerate(exams):
        earlier = [other for other in exams[:index] if other.fetus == exam.fetus]
        twins = [other for other in exams if other.dating.scan_date == exam.dating.scan_date]
        remarks, discordance = [*_on_sizes(exam, earlier)], _discordance_percent(exam, twins)
        if discordance is not None:
            remarks.append(f"The weights of the fetuses differ by {discordance:.0f}% of the largest.")
        yield replace(exam, growth_remarks=tuple(remarks), weight_discordance_percent=discordance)


def _on_sizes(exam: Exam, earlier: list[Exam]) -> Iterator[str]:
    for quantity in (size.quantity for size in exam.biometry.sizes.values()):
        name, title, watched = quantity.name, quantity.title, quantity.references and quantity.references.watched
        if not (watched and (now := exam.centiles.get(name))):
            continue
        if under := [limit for limit in watched.under if now.rank < limit]:
            yield f"The {title} is {_just(now, min(under))}under the {ordinal(min(under))} centile."
        if over := [limit for limit in watched.over if now.rank > limit]:
            yield f"The {title} is {_just(now, max(over))}over the {ordinal(max(over))} centile."
        before = [(other.centiles[name], other.dating.scan_date) for other in earlier if name in other.centiles]
        highest, day = max(before, key=lambda pair: pair[0].rank, default=(now, None))
        if highest.rank - now.rank >= _STEEP_FALL:
            yield f"The {title} has fallen from {_worded(highest)} centile on {day} to {_worded(now)}."


def _just(centile: Centile, limit: int) -> str:
    """For one that is rounded to the limit itself."""
    return "just " * (centile.text == str(limit))


def _worded(centile: Centile) -> str:
    side = {"<": "under ", ">": "over "}.get(centile.text[0], "")
    number = centile.text.lstrip("<>")
    return f"{side}the {ordinal(int(number)) if number.isdigit() else f'{number}th'}"


def _discordance_percent(exam: Exam, twins: list[Exam]) -> float | None:
    weights_g = [one.biometry.sizes[EFW.key].value for one in twins if one.fetus and EFW.key in one.biometry.sizes]
    is_among = exam.fetus and EFW.key in exam.biometry.sizes and len(weights_g) > 1
    return 100 * (1 - min(weights_g) / max(weights_g)) if is_among else None
