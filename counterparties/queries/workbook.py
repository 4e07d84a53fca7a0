"""One counterparty's breaks, as a workbook that can be sent as it is."""

from collections.abc import Sequence
from io import BytesIO

import polars as pl

from counterparties.domain import workbook
from counterparties.domain.workbook import Break, Holding, Line
from counterparties.queries import directory
from escalation.models import Case
from escalation.queries import cases, positions
from journal import writers
from journal.domain.time import DAY_US, iso
from journal.errors import Conflict, Refused, TooLarge
from recon.domain.settings import FIRM, Settings
from recon.domain.sources import trading_day
from recon.models import ChildFill
from recon.queries import settings as stored_settings

MOST_BREAKS = 5_000
MOST_LINES = 50_000
_AS_WRITTEN = (
    *("action", "exec_id", "ref_exec_id", "venue_order_id", "client_order_id", "account", "symbol", "side"),
    *("qty", "price", "currency", "fee", "fee_currency", "settle_date"),
)


def chosen(counterparty: str, case_ids: Sequence[int]) -> list[Case]:
    """These exceptions, provided that each is open and is this counterparty's."""
    if not case_ids:
        raise Refused("Select some exceptions.")
    if len(case_ids) > MOST_BREAKS:
        raise TooLarge(f"A workbook holds up to {MOST_BREAKS:,} breaks, and this has {len(case_ids):,}. Select fewer.")
    theirs = directory.by_counterparty(cases.by_id(case_ids).values()).get(counterparty, [])
    if others := set(case_ids) - {case.id for case in theirs}:
        raise Conflict(f"Exception {min(others)} is not an open break with {counterparty}. Look at the list again.")
    if sum(len(case.fill_ids) for case in theirs) > MOST_LINES:
        raise TooLarge(f"A workbook holds up to {MOST_LINES:,} trades. Select fewer breaks.")
    return theirs


def breaks(counterparty: str, theirs: Sequence[Case]) -> list[Break]:
    """An exception may rest on several records. Only the firm's rows and this counterparty's own are taken."""
    names, settings = directory.current(), stored_settings.in_force()
    fills = ChildFill.objects.filter(id__in=[fill_id for case in theirs for fill_id in case.fill_ids])
    lines = {
        fill.id: _line(fill, settings)
        for fill in fills
        if fill.source_side == FIRM or names.of_row(fill.venue, fill.source) == counterparty
    }
    held = ((case.id, positions.position_of(case)) for case in theirs if case.is_position)
    holdings = {case_id: Holding(each.ours, each.theirs, each.rest) for case_id, each in held if each}
    return [
        Break(
            id=case.id,
            causes=case.causes,
            trade_date=case.trade_date or trading_day(case.first_us, settings.venue(case.venue)),
            account=case.account,
            symbol=case.symbol,
            side=case.side,
            lines=[lines[fill_id] for fill_id in case.fill_ids if fill_id in lines],
            holding=holdings.get(case.id),
        )
        for case in theirs
    ]


def _line(fill: ChildFill, settings: Settings) -> Line:
    return Line(
        is_ours=fill.source_side == FIRM,
        trade_date=fill.trade_date or trading_day(fill.valid_us, settings.venue(fill.venue)),
        time=iso(fill.valid_time) if fill.resolution_us < DAY_US else None,
        **{name: getattr(fill, name) for name in _AS_WRITTEN},
    )


def content(counterparty: str, theirs: Sequence[Case]) -> bytes:
    found = breaks(counterparty, theirs)
    rows = {
        "Breaks": (map(workbook.summary, found), workbook.BREAK_COLUMNS),
        "Trades": ((line for each in found for line in workbook.detail(each)), workbook.LINE_COLUMNS),
    }
    sheets = {
        name: writers.Table(
            writers.frames_of(lines, dict.fromkeys(columns, pl.String)), workbook.NUMBERS, workbook.TIMES
        )
        for name, (lines, columns) in rows.items()
    }
    writers.write_workbook(sheets, file := BytesIO())
    return file.getvalue()
