"""A result in words. The terminal, the pictures, the report and the panels all show these."""

from fetalus.growth.charts import CHART_TITLES, weeks_and_days
from fetalus.growth.dating import Dating
from fetalus.result import Result


def headline(result: Result) -> str:
    if result.measurement and result.size_mm is not None:
        return f"{result.measurement.main.title} {result.size_mm:.1f} mm"
    return {"unscaled": "No scale", "refused": "Not measured", "error": "Not read"}[result.status]


def age_text(dating: Dating) -> str | None:
    if dating.ga_days is None or dating.ga_interval_days is None or dating.chart is None:
        return None
    low, high = map(weeks_and_days, dating.ga_interval_days)
    return f"{weeks_and_days(dating.ga_days)} ({low} to {high}), {CHART_TITLES[dating.chart]}"


def scale_text(size_mm: tuple[float, float] | None, source: str | None) -> str:
    if size_mm is None:
        return "none"
    x, y = (f"{size:.4g}" for size in size_mm)
    return f"{x if x == y else f'{x} x {y}'} mm per pixel ({source})"


def review_text(result: Result) -> str:
    return "Corrected by the user" if result.corrected else "Reviewed" if result.reviewed else "Automatic, not reviewed"


def size_rows(result: Result) -> list[tuple[str, str]]:
    rows = []
    if interval := result.interval_mm:
        rows.append(("95% interval", f"{interval[0]:.1f} to {interval[1]:.1f} mm"))
    for quantity in result.measurement.quantities[1:] if result.measurement and result.quantities else ():
        label = f"{quantity.title} ({quantity.remark})" if quantity.remark else quantity.title
        rows.append((label, quantity.text(result.quantities[quantity.key])))
    if result.measurement and result.status == "unscaled":
        kind = result.measurement.shape
        rows.append((kind.extent_title, f"{kind.extent(result.shape):.0f} pixels"))
    if result.plane:
        rows.append(("Plane", result.plane))
    if score := score_text(result):
        rows.append(("Score", score))
    return rows


def score_text(result: Result) -> str | None:
    if result.score is None or result.criteria is None:
        return None
    verdict = ", acceptable" if result.acceptable else "" if result.usable else ", not acceptable"
    return f"{result.score} of {len(result.criteria)}{verdict}"


def failures_text(result: Result) -> str | None:
    titles = [title for passed, title, _, _ in checklist(result) if not passed]
    return f"Failed: {', '.join(titles)}." if titles and result.status != "refused" else None


def dating_rows(dating: Dating) -> list[tuple[str, str]]:
    rows = {
        "Age by ultrasound": age_text(dating),
        "Due date by ultrasound": dating.due_date,
        "Age by LMP": dating.lmp_age_days and weeks_and_days(dating.lmp_age_days),
        "Due date by LMP": dating.lmp_due_date,
        "Established due date": dating.established_due_date,
        "Scan date": dating.scan_date,
    }
    if dating.lmp_difference_days is not None:
        rows["Ultrasound minus LMP"] = f"{dating.lmp_difference_days:+d} d (ACOG's limit: {dating.acog_limit_days})"
    if dating.growth_chart and dating.known_age_days:
        z_score = "" if dating.z_score is None else f" (z = {dating.z_score:+.2f})"
        at = f"at {weeks_and_days(dating.known_age_days)}, {CHART_TITLES[dating.growth_chart]}"
        rows["Centile"] = f"{dating.centile_text}{z_score} {at}"
    return [(label, text) for label, text in rows.items() if text]


def origin_rows(result: Result) -> list[tuple[str, str]]:
    """The frame or plane that the measurement came from."""
    rows = []
    if (loop := result.loop) and result.frame is not None:
        spread = (
            f", from {loop.range_mm[0]:.1f} to {loop.range_mm[1]:.1f} mm"
            if loop.range_mm and loop.sd_mm is not None
            else ""
        )
        rows.append(("Frame", f"{result.frame}; {loop.good_frames} of {loop.frames} frames are good{spread}"))
    elif result.frame:
        rows.append(("Frame", str(result.frame)))
    if plane := result.volume_plane:
        rows.append(("Plane origin (RAS)", ", ".join(f"{value:.1f}" for value in plane.origin_ras)))
        rows.append(("Plane normal (RAS)", ", ".join(f"{value:.3f}" for value in plane.normal_ras)))
    return rows


def detail_rows(result: Result) -> list[tuple[str, str]]:
    provenance = [("Scale", scale_text(result.pixel_size_mm, result.scale_source)), ("Review", review_text(result))]
    return size_rows(result) + dating_rows(result.dating) + origin_rows(result) + provenance


def checklist(result: Result) -> list[tuple[bool, str, str, str]]:
    """For each criterion: passed, its name, its value and the advice."""
    if not (result.measurement and result.criteria):
        return []
    verdicts = ((criterion, result.criteria[criterion.name]) for criterion in result.measurement.criteria)
    title_of = result.measurement.title_of
    return [
        (v.passed, title_of(criterion, v), "" if v.value is None else criterion.value_format.format(v.value), v.reason)
        for criterion, v in verdicts
    ]


def caution(result: Result) -> str | None:
    return result.measurement.caution if result.measurement and result.shape and not result.reviewed else None


def remarks(result: Result) -> list[str]:
    return [remark for remark in (result.reason, *result.notes, caution(result)) if remark]
