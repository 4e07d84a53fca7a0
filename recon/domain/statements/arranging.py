"""Sorts a fold's fills into scopes, and ties each of those out by itself."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, repeat
from typing import NamedTuple

import polars as pl

from journal.domain.time import DAY_US
from recon.domain import prices, terms
from recon.domain.fills import Fill
from recon.domain.findings import Cause
from recon.domain.groups import Tolerance
from recon.domain.settings import FIRM, SourceSettings
from recon.domain.statement_records import Record
from recon.domain.statements import screen
from recon.domain.statements.places import Places
from recon.domain.statements.scope import Rules, Scope
from recon.domain.statements.tying import tie_scope

_ANY_TIME_US = 3660 * DAY_US
_INSTRUMENT = ("record", "turn", "symbol", "side")
_SCOPE = (*_INSTRUMENT, "day", "held_in", "offered")
_FIELDS = Fill.__struct_fields__


class Instrument(NamedTuple):
    """One side of one instrument, in one turn of one record."""

    record: Record
    turn: int
    symbol: str
    side: str
    sources: tuple[SourceSettings, SourceSettings]  # The firm's settings and the record's.
    rules: Rules
    scopes: list[Scope]


class Arrangement:
    """`pairs` were confirmed in columns. All other fills are in `instruments`, and `book_of` has their books."""

    def __init__(self, places: Places, live: pl.DataFrame, closures: pl.DataFrame) -> None:
        self._places = places
        self.pairs = pl.DataFrame(schema={"id": pl.Int64, "their_id": pl.Int64})
        self.book_of: dict[int, int] = {}
        self.instruments: list[Instrument] = []
        if live.is_empty() or not any(cover.is_owed for cover in places.covers.values()):
            return
        rows = _in_pairing_order(self._rows(live, closures))
        self.pairs = screen.plain_pairs(rows.filter(~pl.col("offered")), self._may_disagree)
        paired = pl.concat([self.pairs.select("scope", id=column) for column in ("id", "their_id")])
        rest = rows.join(paired, on=["scope", "id"], how="anti", maintain_order="left")
        rest = rest.filter(~pl.col("offered") | (~pl.col("firm")).any().over(_INSTRUMENT))
        rest = rest.sort(_SCOPE, maintain_order=True)
        self.book_of = _mapping(rest, "book")
        self.instruments = list(self._tied(rest))

    def _rows(self, live: pl.DataFrame, closures: pl.DataFrame) -> pl.DataFrame:
        """A row for each fill's part in each scope."""
        records = pl.DataFrame(
            [
                (
                    number,
                    record.name,
                    record.timed,
                    any(Cause.ACCOUNT in each.unchecked for each in self._sources(record)),
                )
                for number, record in enumerate(self._places.records)
            ],
            {"record": pl.Int32, "name": pl.String, "timed": pl.Boolean, "any_account": pl.Boolean},
            orient="row",
        )
        is_order = pl.col("stray").is_null() | pl.col("unknown_id").is_not_null()
        rows = (
            live.select("origin", "book", *_FIELDS, order=pl.when(is_order).then("book"))
            .join(self._places.frame.join(records, on="record"), on="origin")
            .join(closures, on=["id", "name"], how="anti")
        )
        # Accounts are told apart only where every fill and line of the day names one.
        unstated = pl.col("any_account")
        if 0 < rows["account"].null_count() < rows.height:
            unstated |= (pl.col("account").is_null() & ~pl.col("offered")).any().over(*_INSTRUMENT, "day")
        any_time = pl.when(pl.col("firm") | pl.col("timed")).then("resolution_us").otherwise(_ANY_TIME_US)
        rows = rows.with_columns(held_in=pl.when(~unstated).then("account"), resolution_us=any_time)
        return rows.with_columns(scope=pl.struct(_SCOPE).hash()).drop("origin", "name", "any_account")

    def _sources(self, record: Record) -> tuple[SourceSettings, SourceSettings]:
        return self._places.statements.settings.source(record.venue, FIRM, None), record.settings

    def _may_disagree(self, firm: pl.DataFrame, lines: pl.DataFrame) -> pl.Series:
        stated = terms.stated_columns(pl.concat([firm, lines]))
        if not (stated := [column for column in stated if column != "account"]):
            return firm["twins"].clear()
        sides = (side.select("firm", *stated, book="twins").with_row_index("match_id") for side in (firm, lines))
        return terms.books_that_may_disagree(pl.concat(sides), self._places.statements.settings).cast(pl.UInt64)

    def _tied(self, rows: pl.DataFrame) -> Iterator[Instrument]:
        orders, any_venue = _mapping(rows.drop_nulls("order"), "order"), next(iter(self._places.venues.values()))
        fills = fills_of(rows)
        heads = rows.group_by(_SCOPE, maintain_order=True).agg(pl.col("next_day").filter("firm").unique(), pl.len())
        sources = {record: self._sources(record) for record in self._places.records}
        for (number, turn, symbol, side), alike in groupby(heads.iter_rows(), key=lambda head: head[:4]):
            record = self._places.records[number]
            members = [(head[4:8], list(islice(fills, head[-1]))) for head in alike]
            everyone = [fill for _, of_scope in members for fill in of_scope]
            prices.align_unmarked(everyone)
            tolerance = Tolerance.between(*sources[record])
            rules = Rules(
                prices.widened(tolerance, sources[record], everyone, any_venue.tick_size), record.timed, orders
            )
            scopes = [
                Scope(day, account, *tie_scope(*_sides(of_scope), rules), set(next_days), offered)
                for (day, account, offered, next_days), of_scope in members
            ]
            yield Instrument(record, turn, symbol, side, sources[record], rules, scopes)


def fills_of(rows: pl.DataFrame) -> Iterator[Fill]:
    def values(column: pl.Series) -> Iterable[object]:
        is_uniform = column.null_count() == len(column) or column.eq_missing(column.head(1)).all()
        return repeat(column[0], len(column)) if is_uniform else column.to_list()

    return map(Fill, *map(values, rows.select(_FIELDS))) if rows.height else iter(())


def _sides(fills: list[Fill]) -> tuple[list[Fill], list[Fill]]:
    return [fill for fill in fills if fill.firm], [fill for fill in fills if not fill.firm]


def _mapping(rows: pl.DataFrame, column: str) -> dict[int, int]:
    return dict(zip(rows["id"].to_list(), rows[column].to_list(), strict=True))


def _in_pairing_order(rows: pl.DataFrame) -> pl.DataFrame:
    """By time, or where that is not compared by fee, so that equal fills meet the lines with their own fees.

    Ties are broken by content, so that the order of arrival changes nothing.
    """
    by_fee = [pl.when(~pl.col("timed")).then(pl.coalesce("commission", "fee"))] * (rows["fee"].null_count() < len(rows))
    return rows.sort(*by_fee, "valid_us", pl.col("exec_id").str.len_bytes(), "exec_id", "price", "qty", "id")
