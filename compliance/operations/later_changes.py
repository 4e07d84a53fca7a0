"""Marks a day that was signed off, or put forward, when a fold changes it. It runs in that fold's transaction."""

from collections.abc import Iterable
from datetime import date, timedelta

import polars as pl

from access.domain.roles import SYSTEM
from compliance.domain import days
from compliance.queries.days import sign_offs
from escalation.models import Case
from journal import log
from journal.domain.time import DAY_US
from journal.models import Entry
from recon.domain import states
from recon.domain.fold import Fold
from recon.queries.neighbourhood import Neighbourhood

_EPOCH = date(1970, 1, 1)
_ARRIVALS = {"new": "A late fill", "bust": "A bust", "correct": "A correction"}


def mark(around: Neighbourhood, fold: Fold, cases: Iterable[Case]) -> None:
    """`cases` are the exceptions of the folded books, as they now stand."""
    if not Entry.objects.filter(kind=days.REQUESTED).exists():
        return
    withdrawn = around.events.fills.filter(~pl.col("counts")).join(
        around.books.select(id="fill_ids").explode("id", empty_as_null=False), on="id", how="semi"
    )
    times = pl.concat(fills.select("venue", pl.col("valid_us") // DAY_US) for fills in (fold.fills, withdrawn))
    # A venue's day may begin on the UTC day before its date, or end on the one after.
    near = {(venue, _EPOCH + timedelta(day + shift)) for venue, day in times.unique().rows() for shift in (-1, 0, 1, 2)}
    still_open = [case for case in cases if case.status == Case.Status.OPEN]
    kinds, events = {"signed-off": days.CHANGED, "awaiting-approval": days.LAPSED}, []
    for day in sign_offs(sorted(near)):
        if day.status in kinds and day.request and (cause := _cause(day.request, fold.fills, withdrawn, still_open)):
            events.append(days.event(kinds[day.status], SYSTEM.name, day.venue, day.day, {"cause": cause}))
    log.append(events)


def _cause(signed: days.Request, fills: pl.DataFrame, withdrawn: pl.DataFrame, still_open: list[Case]) -> str | None:
    # A bust or correction has taken the valid time of the fill that it amends.
    in_day = (pl.col("venue") == signed.venue) & pl.col("valid_us").is_between(signed.first_us, signed.end_us, "left")
    late = fills.filter(in_day, pl.col("received_us") > signed.covers_us, pl.col("state") != states.DUPLICATE)
    if late.height:
        action, exec_id = late.select("action", pl.coalesce("ref_exec_id", "exec_id")).row(0)
        named = f" ({exec_id})" if exec_id else ""
        return f"{_ARRIVALS[action]}{named} arrived" + (f", with {late.height - 1:,} more." if late.height > 1 else ".")
    if count := withdrawn.filter(in_day).height:
        return f"{count:,} of its fills were withdrawn."
    carried = {each.id for each in signed.carried}
    for case in still_open:
        if case.venue == signed.venue and signed.first_us <= case.first_us < signed.end_us and case.id not in carried:
            return f"Exception {case.id} is open, and was not carried forward."
    return None
