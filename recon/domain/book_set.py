"""A set of events, sorted into books that are ready to be tied out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, repeat

import polars as pl

from journal.domain.frames import no_rows
from recon.domain import carrying, frames, placement, shared_keys
from recon.domain.book import Book
from recon.domain.events import Events
from recon.domain.fills import Fill
from recon.domain.overfill import Terms, Version
from recon.domain.registry import register
from recon.domain.settings import FIRM, Settings
from recon.domain.sources import ReportedSpan, venues_of
from recon.domain.statement_records import Statements

_FILLS_AT_ONCE = 50_000
_WORTH_SHARING = 2_000  # Fills.


@dataclass(frozen=True)
class Context:
    """All that bears on a fold besides its events."""

    settings: Settings
    clock: pl.DataFrame  # frames.CLOCK
    reports: list[ReportedSpan]
    rulings: pl.DataFrame  # frames.RULINGS: those in force
    statements: Statements
    # What was traded at other venues under the keys that these orders brought.
    elsewhere: pl.DataFrame = field(default_factory=lambda: no_rows(shared_keys.TRADED))


def as_fills(rows: pl.DataFrame) -> Iterator[Fill]:
    for some in rows[list(Fill.__struct_fields__)].iter_slices(_FILLS_AT_ONCE):
        yield from map(Fill, *map(_values, some))


def _values(column: pl.Series) -> Iterable[object]:
    """An order's fills have most values in common, and one object for each run of them saves time and memory."""
    if column.null_count() == len(column):
        return repeat(None)
    if len(column) >= _WORTH_SHARING and 2 * len(runs := column.rle()) < len(column):
        return chain.from_iterable(map(repeat, *(runs.struct[part].to_list() for part in ("value", "len"))))
    return column.to_list()


def _counted(rows: pl.DataFrame) -> pl.DataFrame:
    # Even a filter that keeps every row cuts the frame in pieces, which a later step would copy together again.
    return rows if rows["counts"].all(ignore_nulls=False) else rows.filter("counts")


def _live(fills: pl.DataFrame) -> pl.DataFrame:
    # Fills at one instant are ordered by content, so that the order of arrival changes nothing.
    by = ("book", "valid_us", pl.col("exec_id").str.len_bytes(), "exec_id", "price", "qty", "firm", "source", "id")
    is_live = (pl.col("id") == pl.col("stands_for")) & ~pl.col("void")
    order = fills.select(pl.arg_sort_by(by)).to_series()
    places = order.filter(fills.select(is_live).to_series().gather(order))
    return fills[["book", *Fill.__struct_fields__]][places].with_columns(pl.col("symbol", "side").fill_null(""))


class BookSet:
    """`fills` is frames.PLACED_FILLS, `heads` frames.HEADS and `rulings` frames.OBEYED_RULINGS.

    `live` has the book and the fields of `Fill` for each fill that is neither a repeat nor void.
    """

    def __init__(self, events: Events, context: Context) -> None:
        self.context = context
        self.settings = context.settings
        orders, fills = _counted(events.orders), _counted(events.fills)
        self.registry = register(orders)
        self.fills = placement.place(fills, self.registry, context.clock, context.settings)
        restated = carrying.restatements(self.registry)
        if restated.height and (carried := carrying.carried_over(restated, self.registry, self.fills)):
            self.registry = register(orders, carried)
            self.fills = placement.place(fills, self.registry, context.clock, context.settings)
        seen = self.fills.select("venue", "firm", "source", "no_order_ids").unique().iter_rows()
        by_order = [(venue, firm, source if firm or not by_day else None) for venue, firm, source, by_day in seen]
        self.venues = venues_of(context.settings, context.statements.with_order_ids(context.reports), by_order)
        for name, venue in self.venues.items():
            venue.awaits_statements = context.statements.bear_on(name)
        self.live = _live(self.fills)
        self.rulings = self._obeyed(context.rulings)
        self.heads = self._heads()
        self.shared = shared_keys.NONE
        if len(keys := shared_keys.keys_in_question(self.registry, context.elsewhere)):
            self.shared = shared_keys.judged(pl.concat([self.traded(keys), context.elsewhere]))

    def traded(self, keys: pl.Series) -> pl.DataFrame:
        venues = self.registry.orders["venue"].unique()
        in_cash = [name for name in venues if self.settings.source(name, FIRM, None).order_size == "cash"]
        return shared_keys.traded(self.registry, self.live, keys, in_cash)

    def books(self, ids: pl.Series | Iterable[int], deferred: pl.Series | None = None) -> Iterator[Book]:
        """The books with these ids that have live fills. Statements alone answer for the `deferred` fills."""
        wanted = pl.col("book").is_in(pl.Series(ids, dtype=pl.Int64).implode())
        live = self.live.filter(wanted)
        fills = as_fills(live)
        versions = defaultdict(list)
        for book_id, *version in self.registry.versions.filter(wanted).iter_rows():
            versions[book_id].append(Version(*version))
        ruled: dict[tuple[int, str], dict[int, int]] = defaultdict(dict)
        for book_id, kind, fill_id, group_id in self.rulings.filter(wanted).iter_rows():
            ruled[book_id, kind][fill_id] = group_id
        strays = self.fills.select("book", "id", "unknown_cause").filter(wanted).drop_nulls()
        causes = dict(strays.drop("book").iter_rows())
        left_out = set() if deferred is None else set(deferred.filter(deferred.is_in(live["id"].implode())))
        heads = live.group_by("book").len().join(self.heads, on="book").sort("book")
        for head in heads.iter_rows(named=True):
            book_id, venue = head["book"], self.venues[head["venue"]]
            yield Book(
                id=book_id,
                venue=venue,
                subject=head["subject"],
                fills=list(islice(fills, head["len"])),
                terms=Terms(versions[book_id], *venue.order_sizing) if head["is_order"] else None,
                symbol=head["symbol"],
                client_order_id=head["client_order_id"],
                currency=head["currency"],
                unknown_id=head["unknown_id"],
                unknown_causes=causes,
                closures=ruled.get((book_id, "close"), {}),
                accepted=ruled.get((book_id, "accept"), {}).keys(),
                amended_us=head["amended_us"] or 0,
                deferred=left_out,
                is_day=bool(head["is_day"]),
                beyond_key=self.shared.excess,
            )

    def fills_among(self, ids: Iterable[int]) -> list[Fill]:
        """Those of these fills that are live, whatever their books, in order of time."""
        rows = self.live.filter(pl.col("id").is_in(pl.Series(list(ids), dtype=pl.Int64).implode()))
        return [Fill(*row) for row in rows.sort("valid_us", maintain_order=True).drop("book").iter_rows()]

    def _obeyed(self, rulings: pl.DataFrame) -> pl.DataFrame:
        """A closure holds only while every fill that it named still stands: in one book, unless it spans orders."""
        if rulings.is_empty():
            return no_rows(frames.OBEYED_RULINGS)
        named = rulings.filter(pl.col("kind").is_in(["close", "close-across", "accept"]))
        concerned = self.fills.filter(pl.col("id").is_in(named["fill_id"].implode()), ~pl.col("void"))
        standing = named.join(concerned.select("book", "stands_for", fill_id="id"), on="fill_id").filter(
            pl.col("stands_for").is_in(self.live["id"].implode())
        )
        return (
            standing.with_columns(within=pl.when(pl.col("kind") == "close").then("book"))
            .filter((pl.col("kind") == "accept") | (pl.len().over("decision", "kind", "within") == pl.col("size")))
            .with_columns(pl.col("kind").replace("close-across", "close"))
            .sort("decision")
            .select("book", "kind", "stands_for", group=pl.col("fill_id").min().over("decision", "kind"))
        )

    def _heads(self) -> pl.DataFrame:
        """One row for each book."""
        orders = self.registry.orders.drop("last_day").rename({"key": "subject"}).with_columns(is_order=True)
        strays = (
            self.fills.filter(pl.col("stray").is_not_null())
            .sort("valid_us", "id")
            .group_by("book")
            .agg(
                pl.col("venue", "side", "unknown_id").first(),
                subject=pl.col("stray").first(),
                symbol=pl.col("symbol").filter(pl.col("day_name").is_not_null()).first(),
                is_day=(pl.col("firm") & pl.col("day_name").is_not_null()).any(),
            )
            .with_columns(is_order=False, looped=False)
        )
        amended = (
            self.fills.filter(pl.col("action") != "new", pl.col("id") == pl.col("stands_for"), ~pl.col("complete"))
            .group_by("book")
            .agg(amended_us=pl.col("received_us").max())
        )
        return (pl.concat([orders, strays], how="diagonal").join(amended, on="book", how="left"))[frames.HEADS.names()]
