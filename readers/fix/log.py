"""Reads a FIX log, or the successive blocks of one that is still growing."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import content, schemas, specs
from readers.contract import Chunk, Notes, Reading
from readers.fix import kinds, orders, trades, wire
from readers.fix.wire import tag
from readers.options import ReadOptions
from readers.questions import Question, Unanswered
from readers.typed import Typer

TO_VENUE = [*orders.REQUESTS, *orders.UNREAD, trades.DONT_KNOW]
FROM_VENUE = ["8", "AE", trades.CANCEL_OR_CORRECT]
HAS_WORDS = pl.col("text").str.contains(r"\w")


class FixLog:
    """Remembers the counterparty and the orders that it has seen, from one call of `read` to the next."""

    def __init__(self, kind: str, options: ReadOptions, notes: Notes | None = None) -> None:
        if kind == "clock":
            raise Refused("it is a FIX log, which holds no clock samples")
        self.kind, self.options = kind, options
        self.counterparty = options.counterparty
        self.own_tags = {name: int(number) for name, number in options.columns.items() if _is_tag(number)}
        # FIX fixes both: times are UTC, and the decimal mark is a point.
        as_fix = msgspec.structs.replace(options, timezone="UTC", decimal_mark=".")
        self.notes = notes or Notes()
        self.has_orders = kind in ("orders", "firm")
        has_no_ids = kind == "clearing" or options.own_order_ids
        self.type_fills = Typer(specs.FILLS, as_fix, self.notes, has_no_ids=has_no_ids)
        self.type_events = Typer(orders.EVENTS, as_fix, self.notes)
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
        self.notes.start_again()
        return Reading("fix", lambda: self.read(utf8), lambda: iter([wire.masked(block)]), self.notes)

    def check_any_was_read(self) -> None:
        if self.options.counterparty and self.passed_over and not self.has_read_any:
            raise Refused(f"it has no trades with {self.counterparty!r}, only with {_listed(self.passed_over)}")
        if not self.has_read_any:
            raise Refused(f"it has no orders or trades, only: {self.notes.non_trades_in_words() or 'nothing'}")

    def _business_messages(self, lines: pl.DataFrame) -> pl.DataFrame:
        found = wire.messages(lines)
        if len(found) < len(lines):
            self.notes.count(lines.join(found, on="line", how="anti").filter(HAS_WORDS), pl.lit("line with no message"))
        if not found.height:
            return found
        found = wire.tags(found, [*trades.TAGS, *self.own_tags.values()])
        is_wanted = (
            tag(35).fill_null("8").is_in(FROM_VENUE + (TO_VENUE if self.has_orders else [])) | kinds.may_be_a_trade()
        )
        self.notes.count(found.select("35", is_wanted.alias("wanted")).filter(~pl.col("wanted")), kinds.non_trade())
        outbound = tag(35).is_in(TO_VENUE)
        # One session may carry several desks' orders, each numbered on its own.
        own = (pl.when(outbound).then(tag(sent)).otherwise(tag(received)) for sent, received in ((49, 56), (115, 128)))
        found = found.filter(is_wanted).with_columns(
            counterparty=pl.when(outbound).then(tag(56)).otherwise(tag(49)),
            session=pl.concat_str(own, separator="/", ignore_nulls=True),
        )
        # A message of an unknown type may have gone either way, so it says nothing of who the counterparty is.
        is_telling = trades.damage().is_null() & tag(35).is_in(FROM_VENUE + TO_VENUE)
        self._choose(set(found.select(pl.col("counterparty").filter(is_telling).drop_nulls().unique()).to_series()))
        if self.passed_over:
            is_other = pl.col("counterparty").is_in(self.passed_over).fill_null(False)
            self.notes.count(found.filter(is_other), pl.lit("message with another counterparty"))
            found = found.filter(~is_other)
        self.has_read_any |= bool(found.height)
        return found

    def _choose(self, seen: set[str]) -> None:
        if self.counterparty is None and seen:
            self.counterparty = self.options.venue if self.options.venue in seen else min(seen)
        others = seen - {self.counterparty}
        if others and self.counterparty not in (self.options.counterparty, self.options.venue):
            problem = f"it has several counterparties ({_listed({*others, str(self.counterparty)})})"
            advice = "say which to read with --venue or the setting `counterparty`"
            raise Unanswered(Question("counterparty", problem, advice))
        self.passed_over |= others

    def _chunk(self, found: pl.DataFrame) -> Chunk:
        text_of = partial(wire.text_at, found)

        def with_own_tags(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.with_columns(tag(number).alias(name) for name, number in self.own_tags.items())

        named = specs.UNNAMED_CLEARER if self.kind == "clearing" else self.counterparty
        venue = pl.lit(self.options.venue or named, pl.String)
        found = found.with_columns(venue=venue, **trades.shared_columns(found))
        found = trades.with_actions(found, is_firms=self.has_orders)
        fills, order_rows, rejects = schemas.FILLS.to_frame(), schemas.ORDERS.to_frame(), schemas.REJECTS.to_frame()
        if self.kind != "orders" and found["action"].count():
            typed, rejects = self.type_fills(with_own_tags(trades.fill_columns(found, self.report_ids)), text_of)
            fills = typed.select(schemas.FILLS.names())
        if self.has_orders and (events := orders.event_columns(found)).height:
            shared = {
                name: tag(number) for name, number in self.own_tags.items() if name != "qty" and orders.EVENTS.has(name)
            }
            typed, unread = self.type_events(events.with_columns(**shared), text_of)
            described = typed.join(events.select("line", "event"), on="line", maintain_order="left")
            order_rows = self.book.follow(described)
            # A message that gave a good fill is not quarantined for what it says of its order.
            unread = unread.join(fills, on="line", how="anti")
            rejects = pl.concat([rejects, unread]).unique("line", keep="first").sort("line")
        others = found.filter(
            ~pl.col("line").is_in(pl.concat(r["line"] for r in (fills, order_rows, rejects)).implode())
        )
        self.notes.count(others, pl.when(pl.col("action").is_null()).then(kinds.non_trade()).otherwise(pl.lit("fill")))
        return Chunk(fills=fills, orders=order_rows, rejects=rejects)


def _is_tag(number: str) -> bool:
    return number.isascii() and number.isdigit() and len(number) <= 5 and 0 < int(number) < 1 << 16


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in sorted(names)[:10])
