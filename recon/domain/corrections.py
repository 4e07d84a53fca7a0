"""Busts and corrections: which fill each one amends, and what is left standing."""

from collections import defaultdict
from collections.abc import Callable, Hashable

import msgspec
import polars as pl

from journal.domain.time import DAY_US, HOUR_US

_HOME = ("book", "stray", "unknown_id", "unknown_cause")
# A correction replaces quantity and price. In all else it is the fill that it corrects.
_INSTRUMENT = ("symbol", "multiplier", "valuation", "variant", "trade_date", "clearer")
_INHERITED = (*_HOME, *_INSTRUMENT, "side", "leg", "valid_us", "resolution_us", "slack_us", "dispersion_us")
_UNLESS_RESTATED = ("account", "settle_date")


class _Row(msgspec.Struct, eq=False):
    id: int
    venue: str
    firm: bool
    source: str
    exec_id: str | None
    ref_exec_id: str | None
    action: str
    book: int | None
    client: str | None
    venue_name: str | None
    symbol: str | None
    side: str | None
    stamp_us: int
    qty: int
    price: int


def apply(fills: pl.DataFrame) -> pl.DataFrame:
    """Adds `void` and `orphan`, and moves each amendment to its target. Repeats must be marked already."""
    fills = fills.with_columns(void=pl.col("replaced"), orphan=pl.lit(None, pl.String))
    refs = fills["ref_exec_id"].drop_nulls()
    amends = pl.col("action") != "new"
    if not fills.select(amends.any()).item():
        return fills
    involved = fills.filter(
        pl.col("id") == pl.col("stands_for"), ~pl.col("void"), amends | pl.col("exec_id").is_in(refs.implode())
    )
    rows = [_Row(*values) for values in involved.select(_Row.__struct_fields__).iter_rows()]
    schema = {"id": pl.Int64, "origin": pl.Int64, "void": pl.Boolean, "orphan": pl.String}
    origins = involved.select(*_INHERITED, *_UNLESS_RESTATED, "currency", origin="id")
    changes = pl.DataFrame(_fates(rows), schema, orient="row").join(origins, on="origin", how="left")
    fills = fills.update(changes.select("id", "void", "orphan", "currency"), on="id")
    restated = involved.filter(amends).select("id", *_UNLESS_RESTATED)
    fills = fills.update(changes.select("id", *_UNLESS_RESTATED).update(restated, on="id"), on="id")
    moved = changes.filter(pl.col("origin").is_not_null()).select("id", *_INHERITED)
    fills = fills.update(moved, on="id", include_nulls=True)
    repeats = fills.filter(amends, pl.col("id") != pl.col("stands_for")).select("id", "stands_for")
    homes = repeats.join(fills.select(*_HOME, stands_for="id"), on="stands_for")
    return fills.update(homes, on="id", include_nulls=True) if homes.height else fills


def _fates(rows: list[_Row]) -> list[tuple[int, int | None, bool, str | None]]:
    """For each row that changes: the fill that it stems from, whether it is void, and what kind of orphan it is."""
    named: dict[Hashable, list[_Row]] = defaultdict(list)
    for row in rows:
        if row.action != "bust" and row.exec_id != row.ref_exec_id:
            named[row.venue, row.firm, row.source, row.exec_id].append(row)
    amendments = [row for row in rows if row.action != "new"]
    followers = defaultdict(list)
    for row in amendments:
        followers[_target(row, named.get((row.venue, row.firm, row.source, row.ref_exec_id), []))].append(row)

    fates: list[tuple[int, int | None, bool, str | None]] = []
    orphans = set(amendments)
    for origin in [row for row in followers if row and row.action == "new"]:
        # Walking down from a real fill never enters a loop, so the members of one stay orphans.
        family = [origin]
        for member in family:
            family += followers.get(member, [])
        orphans.difference_update(family)
        standing = _standing(family, followers)
        for member in family:
            contested = "correct" if member in standing[1:] else None
            fates.append((member.id, origin.id, member not in standing, contested))
    return fates + [(row.id, None, False, row.action) for row in orphans]


def _target(amendment: _Row, candidates: list[_Row]) -> _Row | None:
    day = amendment.stamp_us // DAY_US
    # Clocks can put a target just past midnight. Any later, it is the next day's fill with the same exec id.
    before_us = max((day + 1) * DAY_US, amendment.stamp_us + HOUR_US)
    candidates = [
        row
        for row in candidates
        if row.stamp_us < before_us
        and (amendment.symbol in (None, row.symbol) or row.symbol is None)
        and not (row.stamp_us // DAY_US < day and _is_another_trade(amendment, row))
    ]
    preferences: tuple[Callable[[_Row], bool], ...] = (
        lambda row: row.stamp_us // DAY_US <= day,
        lambda row: amendment.book is not None and row.book == amendment.book,
        lambda row: row.stamp_us // DAY_US == day,
        lambda row: row.side == amendment.side,
        lambda row: amendment.action == "bust" and (row.qty, row.price) == (amendment.qty, amendment.price),
    )
    for prefers in preferences:
        candidates = list(filter(prefers, candidates)) or candidates
    return candidates[0] if len(candidates) == 1 else None


def _is_another_trade(amendment: _Row, row: _Row) -> bool:
    """Exec ids come round again, so an earlier day's fill is no target if the amendment speaks against it."""
    if amendment.book is not None and amendment.book == row.book:
        return False
    if amendment.side and row.side and amendment.side != row.side:
        return True
    # Order ids come round too, and then a true target's ids point to today's order. So the ids must differ as well.
    ids = ((amendment.client, row.client), (amendment.venue_name, row.venue_name))
    agreements = {own == theirs for own, theirs in ids if own and theirs}
    return None not in (amendment.book, row.book) and agreements == {False}


def _standing(family: list[_Row], followers: dict[_Row | None, list[_Row]]) -> list[_Row]:
    """The correction that has the last word, then any that claim it too with other figures."""
    if any(member.action == "bust" for member in family):
        return []
    tips = [member for member in family if not followers.get(member)]
    latest_us = max(tip.stamp_us for tip in tips)
    claims = sorted((tip for tip in tips if tip.stamp_us == latest_us), key=lambda tip: (tip.exec_id or "", tip.qty))
    return list({(tip.qty, tip.price): tip for tip in claims}.values())
