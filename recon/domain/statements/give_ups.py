"""Give-ups: an executing broker's statement shows a trade, and then that it has passed to the clearer."""

from collections import defaultdict
from datetime import date

import polars as pl

from recon.domain.fills import Fill
from recon.domain.groups import Group
from recon.domain.statements.arranging import Instrument, fills_of
from recon.domain.statements.scope import Tied, without
from recon.domain.statements.tying import tie

_OTHER_SIDE = {"buy": "sell", "sell": "buy"}


def take_out(instruments: list[Instrument], live: pl.DataFrame) -> list[Group]:
    """Takes out of what is left the lines of trades that the firm says another clearer holds."""
    wanting = [each for each in instruments if any(scope.tied.lines for scope in each.scopes)]
    if not wanting or live["clearer"].null_count() == live.height:
        return []
    rows = live.filter(pl.col("symbol").is_in([each.symbol for each in wanting]))
    marked = set(rows.filter(pl.col("give_up") == "out")["id"])
    rows = rows.filter("firm", pl.col("clearer").is_not_null()).sort("valid_us", "exec_id", "id")
    cleared: dict[tuple[str, str, date | None], list[tuple[str, Fill]]] = defaultdict(list)
    for clearer, fill in zip(rows["clearer"].str.to_lowercase(), fills_of(rows), strict=True):
        cleared[fill.symbol, fill.side, fill.trade_date].append((clearer, fill))
    by_side = {(each.record, each.turn, each.symbol, each.side): each for each in wanting}
    found = []
    for (record, turn, symbol, side), own in by_side.items():
        opposite = by_side.get((record, turn, symbol, _OTHER_SIDE[side]))
        for day in sorted({scope.day for scope in own.scopes}):
            for traded, executed in ((side, own), (_OTHER_SIDE[side], opposite)):
                away = [fill for name, fill in cleared.get((symbol, traded, day), ()) if name != record.venue.lower()]
                found += _given_up(away, executed, own, day, marked)
    return found


def _given_up(
    away: list[Fill], executed: Instrument | None, out: Instrument, day: date, marked: set[int]
) -> list[Group]:
    """A line that gives fills up says so, or else cancels a line for the same fills. So it hides no position."""
    outs = tie(away, _lines(out, day), out.rules).groups
    ins = tie(away, _lines(executed, day), out.rules).groups if executed and executed is not out else []
    outs_of, ins_of = ({frozenset(group.firm): group for group in groups} for groups in (outs, ins))
    cancelling = [groups[fills] for fills in outs_of if fills in ins_of for groups in (outs_of, ins_of)]
    said = [group for fills, group in outs_of.items() if fills not in ins_of and _is_marked(group, marked)]
    lines = [line for group in cancelling + said for line in group.exchange]
    for scope in (*out.scopes, *(executed.scopes if executed else ())) if lines else ():
        scope.tied = Tied(scope.tied.groups, scope.tied.firm, without(scope.tied.lines, lines))
    return cancelling + said


def _is_marked(group: Group, marked: set[int]) -> bool:
    return all(line.id in marked for line in group.exchange)


def _lines(instrument: Instrument, day: date) -> list[Fill]:
    return [line for scope in instrument.scopes if scope.day == day for line in scope.tied.lines]
