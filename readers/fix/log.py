"""Reads a FIX log, or the successive blocks of one that is still growing."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import content, schemas, specs
from readers.contract import Chunk, Kind, Reading
from readers.fix import orders, trades, wire
from readers.fix.trades import tag
from readers.options import ReadOptions
from readers.typed import Typer

TO_VENUE = [*orders.REQUESTS, *orders.UNREAD]
FROM_VENUE = ["8", "AE"]


class FixLog:
    """Remembers the counterparty and the orders that it has seen, from one call of `read` to the next."""

    def __init__(self, kind: Kind, options: ReadOptions) -> None:
        if kind == "clock":
            raise Refused("it is a FIX log, which holds no clock samples")
        self.kind, self.options = kind, options
        self.counterparty = options.counterparty
        self.own_tags = {name: int(number) for name, number in options.columns.items() if _is_tag(number)}
        # FIX fixes both: times are UTC, and the decimal mark is a point.
        as_fix = msgspec.structs.replace(options, timezone="UTC", decimal_mark=".")
        self.type_fills, self.type_events = Typer(specs.FILLS, as_fix), Typer(orders.EVENTS, as_fix)
        self.book = orders.OrderBook()
        self.report_ids: dict[str, str] = {}
        self.passed_over: set[str] = set()
        self.has_read_any = False

    def read(self, utf8_blocks: Iterable[bytes]) -> Iterator[Chunk]:
        for lines in wire.numbered(utf8_blocks):
            found = self._business_messages(lines)
            if found.height:
                yield self._chunk(found)

    def reading(self, block: bytes) -> Reading:
        """The next whole messages of a growing log (see `wire.complete_length`). Take its chunks once."""
        utf8 = content.utf8_blocks(BytesIO(block), self.options.encoding)
        return Reading("fix", lambda: self.read(utf8), lambda: iter([wire.masked(block)]))

    def check_counterparty_was_found(self) -> None:
        if self.options.counterparty and self.passed_over and not self.has_read_any:
            raise Refused(f"it has no trades with {self.counterparty!r}, only with {_listed(self.passed_over)}")

    def _business_messages(self, lines: pl.DataFrame) -> pl.DataFrame:
        found = wire.messages(lines)
        if not found.height:
            return found
        wanted = FROM_VENUE if self.kind == "exchange" else FROM_VENUE + TO_VENUE
        found = wire.tags(found, [*trades.TAGS, *self.own_tags.values()]).filter(tag(35).fill_null("8").is_in(wanted))
        outbound = tag(35).is_in(TO_VENUE)
        found = found.with_columns(
            counterparty=pl.when(outbound).then(tag(56)).otherwise(tag(49)),
            session=pl.when(outbound).then(tag(49)).otherwise(tag(56)).fill_null(""),
        )
        self._choose(set(found.filter(trades.damage().is_null())["counterparty"].drop_nulls().unique()))
        found = found.filter(~pl.col("counterparty").is_in(self.passed_over).fill_null(False))
        self.has_read_any |= bool(found.height)
        return found

    def _choose(self, seen: set[str]) -> None:
        if self.counterparty is None and seen:
            self.counterparty = self.options.venue if self.options.venue in seen else min(seen)
        others = seen - {self.counterparty}
        if others and self.counterparty not in (self.options.counterparty, self.options.venue):
            raise Refused(
                f"it has several counterparties ({_listed({*others, str(self.counterparty)})}); "
                "say which to read with --venue or the setting `counterparty`"
            )
        self.passed_over |= others

    def _chunk(self, found: pl.DataFrame) -> Chunk:
        text_of = partial(wire.text_at, found)

        def with_own_tags(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.with_columns(tag(number).alias(name) for name, number in self.own_tags.items())

        venue = pl.lit(self.options.venue or self.counterparty, pl.String)
        found = trades.with_actions(found.with_columns(venue=venue, **trades.shared_columns()))
        fills, order_rows, rejects = schemas.FILLS.to_frame(), schemas.ORDERS.to_frame(), schemas.REJECTS.to_frame()
        if self.kind != "orders" and found["action"].count():
            typed, rejects = self.type_fills(with_own_tags(trades.fill_columns(found, self.report_ids)), text_of)
            fills = typed.match_to_schema(schemas.FILLS, missing_columns="insert", extra_columns="ignore")
        if self.kind != "exchange" and (events := orders.event_columns(found)).height:
            shared = {name: tag(number) for name, number in self.own_tags.items() if name != "qty"}
            typed, unread = self.type_events(events.with_columns(**shared), text_of)
            described = typed.join(events.select("line", "event", "session"), on="line", maintain_order="left")
            order_rows = self.book.follow(described)
            # A message that gave a good fill is not quarantined for what it says of its order.
            unread = unread.join(fills, on="line", how="anti")
            rejects = pl.concat([rejects, unread]).unique("line", keep="first").sort("line")
        return Chunk(fills=fills, orders=order_rows, rejects=rejects)


def _is_tag(number: str) -> bool:
    return number.isascii() and number.isdigit() and len(number) <= 5 and 0 < int(number) < 1 << 16


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in sorted(names)[:10])
