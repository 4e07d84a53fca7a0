"""Busts and corrections: which fill each one amends, and what is left standing."""

from collections import defaultdict
from collections.abc import Callable, Hashable

import msgspec
import polars as pl

from journal.domain.time import DAY_US, HOUR_US
from recon.domain.events import CANCELLED_WITHIN_DAYS
from recon.domain.updating import updated

_HOME = ("book", "stray", "unknown_id", "unknown_cause")
# A correction replaces quantity and price. In all else it is the fill that it corrects.
_INSTRUMENT = ("symbol", "multiplier", "valuation", "variant", "trade_date", "clearer")
_INHERITED = (*_HOME, *_INSTRUMENT, "side", "leg", "valid_us", "resolution_us", "slack_us", "dispersion_us")
_UNLESS_RESTATED = ("account", "settle_date")
# CME names the fill that it busts by this many characters from the end of its exec id.
SHORT_ID_CHARS = 9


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
    trade_id: str | None
    supersedes: str | None
    written_account: str | None
    no_order_ids: bool
    replaced: bool

    @property
    def record(self) -> tuple[str, bool, str]:
        return self.venue, self.firm, self.source

    def shares_order_with(self, other: "_Row") -> bool:
        return any(
            own and own == theirs for own, theirs in ((self.client, other.client), (self.venue_name, other.venue_name))
        )


def apply(fills: pl.DataFrame) -> pl.DataFrame:
    """Adds `void` and `orphan`, and moves each amendment to its target. Repeats must be marked already."""
    fills = fills.with_columns(void=pl.col("replaced"), orphan=pl.lit(None, pl.String))
    amends = pl.col("action") != "new"
    if not fills.select((amends | pl.col("supersedes").is_not_null()).any()).item():
        return fills
    involved = fills.filter(
        pl.col("id") == pl.col("stands_for"), ~(amends & pl.col("void")), amends | _may_be_named(fills)
    )
    rows = [_Row(*values) for values in involved.select(_Row.__struct_fields__).iter_rows()]
    schema = {"id": pl.Int64, "origin": pl.Int64, "void": pl.Boolean, "orphan": pl.String}
    origins = involved.select(*_INHERITED, *_UNLESS_RESTATED, "currency", origin="id")
    changes = pl.DataFrame(_fates(rows), schema, orient="row").join(origins, on="origin", how="left")
    fills = updated(fills, changes.select("id", "void", "orphan", "currency"))
    restated = involved.filter(amends).select("id", *_UNLESS_RESTATED)
    fills = updated(fills, changes.select("id", *_UNLESS_RESTATED).update(restated, on="id"))
    moved = changes.filter(pl.col("origin").is_not_null()).select("id", *_INHERITED)
    fills = updated(fills, moved, include_nulls=True)
    repeats = fills.filter(amends, pl.col("id") != pl.col("stands_for")).select("id", "stands_for")
    homes = repeats.join(fills.select(*_HOME, stands_for="id"), on="stands_for")
    return updated(fills, homes.drop("stands_for"), include_nulls=True) if homes.height else fills


def _may_be_named(fills: pl.DataFrame) -> pl.Expr:
    amendments = fills.filter((pl.col("action") != "new") | pl.col("supersedes").is_not_null())
    refs = amendments.select(pl.coalesce("ref_exec_id", "supersedes", "exec_id")).to_series().drop_nulls()
    unnamed = amendments.filter(pl.col("ref_exec_id").is_null(), pl.col("action") == "bust")
    found = pl.any_horizontal(pl.col("exec_id", "trade_id").is_in(refs.implode()), pl.col("supersedes").is_not_null())
    if (refs.str.len_bytes() == SHORT_ID_CHARS).any():
        found |= pl.col("exec_id").str.tail(SHORT_ID_CHARS).is_in(refs.implode())
    if amendments["supersedes"].count():
        found |= pl.col("exec_id").str.head(-2).is_in(amendments["supersedes"].str.head(-2).implode())
    if unnamed.height:
        found |= pl.col("qty").is_in(unnamed["qty"].implode()) & pl.col("price").is_in(unnamed["price"].implode())
    return found


def _fates(rows: list[_Row]) -> list[tuple[int, int | None, bool, str | None]]:
    """For each row that changes: the fill that it stems from, whether it is void, and what kind of orphan it is."""
    amendments = [row for row in rows if row.action != "new"]
    taken_out = _Directory([row for row in rows if row.replaced])
    rows = [row for row in rows if not row.replaced]
    directory = _Directory(rows)
    followers: dict[_Row | None, list[_Row]] = defaultdict(list)
    # Those that name an id go first, so that one that gives only figures takes a fill that still stands.
    for row in sorted(amendments, key=lambda row: (row.ref_exec_id is None, row.stamp_us, row.id)):
        # A source may first drop a fill from its statement, and then bust it too.
        followers[directory.target_of(row) or (taken_out.target_of(row) if row.action == "bust" else None)].append(row)
    superseded = {old for row in rows if row.action == "new" and row.supersedes for old in directory.superseded_by(row)}

    fates: list[tuple[int, int | None, bool, str | None]] = []
    orphans = set(amendments)
    for origin in {row for row in followers if row and row.action == "new"} | superseded:
        # Walking down from a real fill never enters a loop, so the members of one stay orphans.
        family = [origin]
        for member in family:
            family += followers.get(member, [])
        orphans.difference_update(family)
        standing = [] if origin in superseded else _standing(family, followers)
        for member in family:
            contested = "correct" if member in standing[1:] else None
            fates.append((member.id, origin.id, member not in standing, contested))
    # A bust that only supersedes does not claim that its fill was ever delivered.
    return fates + [(row.id, None, bool(row.supersedes), None if row.supersedes else row.action) for row in orphans]


class _Directory:
    """The rows that an amendment could mean, by each of the ways in which it can name one."""

    def __init__(self, rows: list[_Row]) -> None:
        self._rows: dict[Hashable, list[_Row]] = defaultdict(list)
        self._busted: set[_Row] = set()
        for row in sorted(rows, key=lambda row: (row.stamp_us, row.exec_id or "", row.id)):
            keys: list[Hashable] = []
            if row.action != "bust" and row.exec_id and row.exec_id != row.ref_exec_id:
                keys += [("exec", row.exec_id), ("end", row.exec_id[-SHORT_ID_CHARS:]), ("stem", row.exec_id[:-2])]
            if row.action == "new":
                keys += [("trade", row.trade_id), ("figures", row.symbol, row.side, row.qty, row.price)]
            for key in keys:
                self._rows[row.record, key].append(row)

    def _under(self, row: _Row, *key: Hashable) -> list[_Row]:
        return self._rows.get((row.record, key), [])

    def target_of(self, amendment: _Row) -> _Row | None:
        # A bust that gives only one exec id may mean its target's.
        named = amendment.ref_exec_id or amendment.exec_id
        target = self._by_id(amendment, named) if named else None
        if target is None and amendment.action == "bust" and amendment.ref_exec_id is None:
            target = self._by_figures(amendment)
        if target and amendment.action == "bust":
            self._busted.add(target)
        return target

    def _by_id(self, amendment: _Row, named: str) -> _Row | None:
        if found := _likeliest(amendment, self._under(amendment, "exec", named)):
            return found[0] if len(found) == 1 else None
        if found := _likeliest(amendment, self._under(amendment, "trade", named)):
            # A trade that was rebooked as it stood keeps its trade id, and it is the first booking that is cancelled.
            return found[0] if len({(row.side, row.qty, row.price) for row in found}) == 1 else None
        ending_so = filter(amendment.shares_order_with, self._under(amendment, "end", named))
        found = _likeliest(amendment, list(ending_so))
        return found[0] if len(found) == 1 else None

    def _by_figures(self, bust: _Row) -> _Row | None:
        """The latest fill that it could cancel. Fills with the same figures are as good as each other."""
        last_day = bust.stamp_us // DAY_US
        for row in reversed(self._under(bust, "figures", bust.symbol, bust.side, bust.qty, bust.price)):
            days_before = last_day - row.stamp_us // DAY_US
            is_recent = bust.no_order_ids and row.no_order_ids and days_before < CANCELLED_WITHIN_DAYS
            is_same_account = bust.written_account in (None, row.written_account)
            if (
                days_before >= 0
                and row not in self._busted
                and is_same_account
                and (is_recent or bust.shares_order_with(row))
            ):
                return row
        return None

    def superseded_by(self, new: _Row) -> list[_Row]:
        named = new.supersedes or ""
        candidates = [*self._under(new, "exec", named), *self._under(new, "trade", named)]
        if new.exec_id and new.exec_id[:-2] == named[:-2] and new.exec_id[-3:-2] == ".":
            # The versions in between may never have been delivered.
            candidates += [row for row in self._under(new, "stem", named[:-2]) if (row.exec_id or "") < named]

        def age(row: _Row) -> tuple[object, ...]:
            return row.supersedes == named, row.stamp_us, row.exec_id or ""

        def is_same_trade(row: _Row) -> bool:
            return new.shares_order_with(row) or (row.symbol, row.stamp_us // DAY_US) == (
                new.symbol,
                new.stamp_us // DAY_US,
            )

        return [row for row in candidates if row.action == "new" and age(row) < age(new) and is_same_trade(row)]


def _likeliest(amendment: _Row, candidates: list[_Row]) -> list[_Row]:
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
    return candidates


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
