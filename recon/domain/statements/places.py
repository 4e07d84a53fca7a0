"""Each fill's cover, as columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from recon.domain import trade_dates
from recon.domain.sources import ReportedSpan, venues_of
from recon.domain.statement_records import Record, Statements
from recon.domain.statements import index
from recon.domain.statements.cover import Cover, Origin, cover_of
from recon.domain.statements.index import Key

_ORIGIN = {"origin": pl.UInt64}
_PLACES = pl.Schema(
    {**_ORIGIN, "record": pl.Int32, "turn": pl.Int32, "day": pl.Date, "next_day": pl.Date, "offered": pl.Boolean}
)


class Places:
    """Takes prepared fills. `fills` are the same with their `origin`, which stands for their cover."""

    def __init__(self, fills: pl.DataFrame, statements: Statements, reports: Sequence[ReportedSpan]) -> None:
        self.statements = statements
        self.fills = fills.with_columns(clock_date=trade_dates.clock_date(statements.settings)).with_columns(
            origin=pl.struct(Origin._fields).hash()
        )
        distinct = self.fills.unique("origin").select("origin", *Origin._fields)
        origins = {number: Origin(*fields) for number, *fields in distinct.iter_rows()}
        seen = {(origin.venue, origin.firm, origin.source) for origin in origins.values()}
        self.venues = venues_of(statements.settings, reports, seen)
        # This very fold may be the one that has learnt the firm's name for a clearer's account.
        lines = fills.lazy().filter("counts", "no_order_ids", ~pl.col("firm")).select("venue", "source", "account")
        for venue, source, account in lines.drop_nulls().unique().collect().iter_rows():
            statements.record(venue, source).accounts.add(account)
        self.covers: dict[int, Cover] = {
            number: cover_of(origin, statements, self.venues)
            for number, origin in origins.items()
            if origin.trade_date >= statements.first_day
        }
        # A venue's records come before the clearers', which are checked against what they found.
        found = {place.record for cover in self.covers.values() for place in cover.places}
        self.records: list[Record] = sorted(found, key=lambda each: (each.is_clearer, each.venue, each.source))

    @cached_property
    def frame(self) -> pl.DataFrame:
        """A row for each origin's part in each turn of each record."""
        numbers = {record: number for number, record in enumerate(self.records)}
        turns: dict[Record, int] = defaultdict(int)
        for cover in self.covers.values():
            for place in cover.places:
                turns[place.record] = max(turns[place.record], cover.turns)
        rows = [
            (origin, numbers[place.record], turn, place.day, place.next_day, place.offered)
            for origin, cover in self.covers.items()
            for place in cover.places
            for turn in range(turns[place.record])
            if cover.turn == min(turn, cover.turns - 1)
        ]
        return pl.DataFrame(rows, _PLACES, orient="row")

    @property
    def is_owed(self) -> pl.Expr:
        return _is_among(origin for origin, cover in self.covers.items() if cover.is_owed)

    @property
    def is_by_order(self) -> pl.Expr:
        return _is_among(origin for origin, cover in self.covers.items() if cover.by_order)

    def keys(self, left_over: pl.Expr, *by: str) -> pl.DataFrame:
        """The keys of these fills, in `key`, beside the columns `by`."""
        days = [(origin, day) for origin, cover in self.covers.items() for day in cover.days]
        traded = self.fills.select(*by, "origin", "symbol").unique()
        traded = traded.join(pl.DataFrame(days, {**_ORIGIN, "day": pl.Date}, orient="row"), on="origin")
        loose = (
            self.fills.select(*by, "origin", "symbol", "firm", left_over=left_over)
            .unique()
            .join(self.frame, on="origin")
            .filter(pl.col("left_over") | pl.col("offered"))
        )
        key = pl.when("firm").then(index.day_key(Key.UNSHOWN, "next_day")).otherwise(index.day_key(Key.UNBOOKED))
        held = self.fills.filter("firm", _is_among(self.covers)).select(*by, "account").unique()
        found = ((traded, index.day_key(Key.TRADED)), (loose, key), (held, index.account_key()))
        return pl.concat(rows.select(*by, key=key) for rows, key in found).drop_nulls()

    def awaited(self, among: pl.Expr) -> pl.DataFrame:
        """The `book` and `key` of each statement that these fills wait for."""
        rows = [
            (origin, index.awaited_key(clearer.venue, day))
            for origin, cover in self.covers.items()
            for clearer, day in cover.awaited
        ]
        keys = pl.DataFrame(rows, {**_ORIGIN, "key": pl.String}, orient="row")
        return self.fills.filter(among).select("book", "origin").unique().join(keys, on="origin").drop("origin")


def _is_among(origins: Iterable[int]) -> pl.Expr:
    return pl.col("origin").is_in(pl.Series(list(origins), dtype=pl.UInt64).implode())
