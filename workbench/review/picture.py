"""Both sides' running quantity over valid time, with the window round each fill in question."""

from decimal import Decimal
from itertools import accumulate

from escalation.models import Case
from escalation.queries.evidence import Evidence
from recon.domain.fills import Fill, widest_window
from recon.domain.findings import FindingClass
from recon.domain.numbers import from_units
from workbench.kit.charts import Chart, Series

MOST_POINTS = 400


def running_quantity(case: Case, found: Evidence) -> Chart:
    fills = [fill for fill in found.fills if not (fill.orphan or fill.leg) and found.states.get(fill.id) != "void"]
    reach_us = widest_window(found.named)
    first_us, last_us = found.fills[0].valid_us, found.fills[-1].valid_us
    margin_us = max(2 * reach_us, (last_us - first_us) // 20)
    start_us, end_us = first_us - margin_us, last_us + margin_us
    named = {fill.id for fill in found.named[:MOST_POINTS]}

    def running(own: list[Fill]) -> list[tuple[int, Decimal]]:
        totals = [0, *accumulate(fill.qty for fill in own)]
        every = len(own) // MOST_POINTS + 1
        steps = [(fill.valid_us, totals[n]) for n, fill in enumerate(own, 1) if n % every == 0 or fill.id in named]
        return [(at_us, from_units(total)) for at_us, total in ((start_us, 0), *steps, (end_us, totals[-1]))]

    series = []
    for firm, side in ((True, "Our books"), (False, case.venue)):
        sources = sorted({fill.source for fill in fills if fill.firm == firm}) or [""]
        for source in sources:
            points = running([fill for fill in fills if (fill.firm, fill.source) == (firm, source)])
            label = f"{side} ({source})" if len(sources) > 1 else side
            series.append(Series(label, points, "area" if firm else "step"))
    if case.kind == FindingClass.OVER_FILL:
        series.append(Series("Authorised", _authorised(found, start_us, end_us), "dashed", "bad"))
    spans = [(fill.valid_us - reach_us, fill.valid_us + reach_us) for fill in found.named]
    return Chart("Each side's running quantity over valid time", series, spans=_merged(spans)[:MOST_POINTS], height=170)


def _authorised(found: Evidence, start_us: int, end_us: int) -> list[tuple[int, Decimal | None]]:
    points: list[tuple[int, Decimal | None]] = []
    ends = [version.from_us - 1 for version in found.versions[1:]] + [end_us]
    for version, until_us in zip(found.versions, ends, strict=False):
        if version.qty is not None and version.from_us <= end_us and until_us >= start_us:
            qty = from_units(version.qty)
            points += [(max(version.from_us, start_us), qty), (min(until_us, end_us), qty)]
    return points


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start_us, end_us in spans:
        if merged and start_us <= merged[-1][1]:
            start_us = merged.pop()[0]
        merged.append((start_us, end_us))
    return merged
