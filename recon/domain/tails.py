"""An order that is fed live keeps a tail: its fills that are still open, and the totals of those that have settled.

A fill that is like one the order already has is then tied out against the tail alone, however long the order has
grown, and `replaces` carries a tail over to new ids. All else (a bust, a repeat, a late fill, a decision) folds the
whole book, and makes a new tail. `settling` says how far a tail may be cut back.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import msgspec
import polars as pl
from msgspec.structs import replace

from recon.domain import frames, overfill, settling
from recon.domain.book import NEVER_US, Book, Grace, Outcome, tie_out
from recon.domain.events import day
from recon.domain.evident import is_exact_pair
from recon.domain.fills import Fill, reach, total_qty
from recon.domain.fold import Fold
from recon.domain.matching import NOTHING_EARLIER, Earlier, NeedsWholeOrder
from recon.domain.numbers import same
from recon.domain.settling import Amiss
from recon.domain.sources import Venue
from recon.domain.statement_records import Statements
from recon.domain.statements.places import Places

_SETTLE_EVERY = 10  # Fills.
LONG_ORDER = 300  # Fills. In a round that folds other books whole, a shorter one is cheaper to fold with them.
_MOST_SHORT_ORDERS = 100  # That one fold makes tails for. With so many at work, each round has order rows anyway.

# Any other column, including one that is added later, is part of a fill's signature.
_OWN_TO_EACH_FILL = {
    *("id", "batch_id", "received_us", "exec_id", "trade_id", "qty", "price", "decimals"),
    *("stamp_us", "valid_us", "seen_us", "resolution_us", "fee", "commission", "other_fees"),
}
_ORDER_NAMES = ["client", "venue_name", "key_name"]
_SIGNATURES_KEPT = 4  # Of each likeness. Fills under an order's earlier ids are rare.
_ALSO_ALIKE = (day("stamp_us"), day("seen_us"), pl.col("fee").cast(pl.Float64).sign())
_IS_PLAIN = pl.col("counts") & pl.col("exec_id").is_not_null() & pl.col("linked").is_null()
_IS_PLAIN &= ~pl.col("found_by_exec_id") & ~pl.col("leg")


class Tail(msgspec.Struct, kw_only=True):
    book_id: int
    subject: str
    symbol: str | None
    client_order_id: str | None
    currency: str | None
    versions: list[overfill.Version]
    amended_us: int
    receipts: tuple[int, int]  # When the order last received an order row, and when a bust or correction.
    stamps_us: dict[int, int]  # Of its corrections, whose `valid_us` is that of the fill that they correct.
    closures: dict[int, int]
    accepted: set[int]
    fills: list[Fill]  # Those that are open, in the matcher's order.
    signatures: dict[int, list[int]] = {}  # Of the fills that it can take in, by their likeness, the latest last.
    paired: int = 0  # So many of each side's first open fills are exact pairs in step, with nothing amiss.
    filled: list[tuple[bool, str, int]] = []  # Each source's settled total, by whether it is the firm's and its name.
    earlier: Earlier = NOTHING_EARLIER
    broken: set[int] = set()  # Those of the earlier fills that an exception names.
    until_us: int = NEVER_US  # No settled fill's window reaches past this.
    settled_due_us: int | None = None  # When a further source owes the first settled fill.

    def totals(self, venue: Venue, more: Iterable[Fill]) -> dict[tuple[bool, str], int]:
        filled, sizing = {(firm, source): size for firm, source, size in self.filled}, venue.order_sizing[0]
        for fill in more:
            record = fill.firm, fill.source
            filled[record] = filled.get(record, 0) + overfill.size_of(fill, sizing)
        return filled

    def book(self, venue: Venue, fills: list[Fill], passed_over: Iterable[Fill] = ()) -> Book:
        """The order as if it had only these fills and its settled breaks, with the totals of all the others."""
        kept = self.earlier.fills
        return Book(
            id=self.book_id,
            venue=venue,
            subject=self.subject,
            fills=sorted(kept + fills, key=_matchers_order) if kept else fills,
            earlier=self.earlier,
            terms=overfill.Terms(self.versions, *venue.order_sizing, self.totals(venue, passed_over)),
            symbol=self.symbol,
            client_order_id=self.client_order_id,
            currency=self.currency,
            closures={fill.id: self.closures[fill.id] for fill in fills if fill.id in self.closures},
            accepted=self.accepted,
            amended_us=self.amended_us,
        )

    def expect(self, fills: Iterable[tuple[int, int]]) -> None:
        """Takes the likenesses and signatures of some of its order's fills, the latest last."""
        for likeness, signature in fills:
            others = [each for each in self.signatures.get(likeness, ()) if each != signature]
            self.signatures[likeness] = [*others, signature][-_SIGNATURES_KEPT:]

    @property
    def every_signature(self) -> list[int]:
        return [signature for alike in self.signatures.values() for signature in alike]

    def admits(self, fill: Fill) -> bool:
        """Whether this fill comes too late to bear on any that has settled, and none of those is waiting for it."""
        is_awaited = len(self.filled) == 1 and self.filled[0][:2] != (fill.firm, fill.source)
        return not is_awaited and fill.valid_us - reach(fill) > self.until_us


def with_signatures(fills: pl.DataFrame) -> pl.DataFrame:
    """Prepared fills with one `likeness` are read and compared alike. With one `signature` they also share their ids.

    That is null for a row that could never be taken in by a tail.
    """
    alike = [name for name in frames.PREPARED_FILLS if name not in _OWN_TO_EACH_FILL and name not in _ORDER_NAMES]
    likeness = _hashed(fills[alike].hstack(fills.select(_ALSO_ALIKE))).alias("likeness")
    signature = _hashed(fills[_ORDER_NAMES].hstack([likeness]))
    return fills.with_columns(likeness, signature=pl.when(_IS_PLAIN).then(signature))


def _hashed(rows: pl.DataFrame) -> pl.Series:
    return rows.hash_rows().reinterpret(signed=True)


def signatures_by_book(fills: pl.DataFrame) -> dict[int, list[tuple[int, int]]]:
    """For `Tail.expect`, from fills that have their `book` and signatures."""
    found = defaultdict(list)
    latest = fills.sort("id")[["book", "likeness", "signature"]].unique(keep="last", maintain_order=True)
    for book_id, likeness, signature in latest.drop_nulls().iter_rows():
        found[book_id].append((likeness, signature))
    return found


def worth_keeping(fold: Fold, aliases: pl.DataFrame, since_us: int) -> list[int]:
    """The orders that a feed has lately added to, and whose ids no later order or stray fill has taken."""
    is_fed = any(
        source.live for venue in fold.venues.values() for firm in (True, False) for source in venue.sources(firm)
    )
    if not is_fed:
        return []
    fed = (
        fold.book_set.live.group_by("book")
        .agg(pl.len(), is_fed=(~pl.col("complete") & (pl.col("received_us") > since_us)).any())
        .filter("is_fed", ~pl.col("book").is_in(list(fold.failures)))
        .join(fold.book_set.heads.filter("is_order"), on="book", how="semi")
    )
    if fed.height > _MOST_SHORT_ORDERS:
        fed = fed.filter(pl.col("len") > LONG_ORDER)
    named = aliases.select("name", "book_id", "opened_us")
    taken = named.join(named, on="name", suffix="_other").filter(
        pl.col("book_id") != pl.col("book_id_other"), (pl.col("opened_us_other") >= pl.col("opened_us")).fill_null(True)
    )
    # Each of these may turn out to mean a fill that is yet to come, without naming its exec id.
    names_no_id = (pl.col("action") != "new") & pl.col("ref_exec_id").is_null()
    is_open_ended = names_no_id | pl.col("orphan").is_not_null() | pl.col("supersedes").is_not_null() | pl.col("leg")
    is_open_ended |= pl.col("give_up").is_not_null()
    open_ended = fold.fills.select(pl.col("book").filter(is_open_ended))["book"]
    left_out = [taken["book_id"], open_ended, fold.book_set.shared.books, _of_statements(fold, fed["book"])]
    return fed.filter(~pl.col("book").is_in(pl.concat(left_out).implode()))["book"].to_list()


def _of_statements(fold: Fold, book_ids: pl.Series) -> pl.Series:
    """Those of these books that a statement bears on already, or that only a statement will answer for."""
    context = fold.book_set.context
    if not context.statements or book_ids.is_empty():
        return book_ids.clear()
    places = Places(fold.fills.filter(pl.col("book").is_in(book_ids.implode())), context.statements, context.reports)
    is_stated = ~is_after_statements(context.statements) | (places.is_owed & ~places.is_by_order)
    return pl.concat([places.fills.filter(is_stated)["book"], fold.book_set.rulings["book"]])


def is_after_statements(statements: Statements) -> pl.Expr:
    return pl.col("trade_date") > max(statements.days, default=date.min)


def opened(book: Book, amiss: Amiss, receipts: tuple[int, int], stamps_us: dict[int, int], grace: Grace) -> Tail | None:
    """The tail of a book that has just been folded whole, unless some rule for it looks at all of its fills."""
    venue, terms = book.venue, book.terms
    if (
        terms is None
        or counts_from_each_replace(venue, terms.versions)
        or venue.tolerates_prices
        or (any(fill.minor_places for fill in book.fills) and not all(fill.currency for fill in book.fills))
    ):
        return None
    tail = Tail(
        book_id=book.id,
        subject=book.subject,
        symbol=book.symbol,
        client_order_id=book.client_order_id,
        currency=book.currency,
        versions=terms.versions,
        amended_us=book.amended_us,
        receipts=receipts,
        stamps_us=stamps_us,
        closures=dict(book.closures),
        accepted=set(book.accepted),
        fills=book.fills,
    )
    return _settled(tail, amiss, venue, grace)


def counts_from_each_replace(venue: Venue, versions: list[overfill.Version]) -> bool:
    """Then a version's limit depends on when each earlier fill was made, which a tail does not keep."""
    return venue.order_sizing[1] == "remainder" and len(versions) > 1


class Advance(NamedTuple):
    tail: Tail
    tied: list[Fill]  # The fills that the outcome is about. The others are as they were.
    outcome: Outcome


def advanced(tail: Tail, fills: Iterable[Fill], venue: Venue, grace: Grace) -> Advance:
    """Ties the tail out with these further fills, each of which it admits. It may raise `NeedsWholeOrder`."""
    before, arrivals = len(tail.fills), set(fills)
    tail = replace(tail, fills=list(tail.fills))
    for fill in arrivals:
        insort(tail.fills, fill, key=_matchers_order)
    firm, exchange = [fill for fill in tail.fills if fill.firm], [fill for fill in tail.fills if not fill.firm]
    known = firm[: tail.paired] + exchange[: tail.paired]
    if not arrivals.isdisjoint(known):
        known = []
    is_in_step = _is_in_step(tail, firm, exchange, len(known) // 2, venue)
    passed_over = set(known) if is_in_step else set()
    tied = [fill for fill in tail.fills if fill not in passed_over]
    outcome = tie_out(tail.book(venue, tied, passed_over), grace)
    if passed_over and outcome.findings:
        tied, outcome = tail.fills, tie_out(tail.book(venue, tail.fills), grace)  # A cause may lie in any fill.
    amiss = Amiss.of(outcome.findings, (fill.id for fill in tied if fill.id not in outcome.match_ids))
    if {fill.id for fill in tail.earlier.fills if fill.id in amiss.broken} != tail.broken:
        raise NeedsWholeOrder
    outcome.due_us = _earliest(outcome.due_us, tail.settled_due_us)
    is_clean = (
        is_in_step and not outcome.findings and len(outcome.match_ids) == len(tied) - abs(len(firm) - len(exchange))
    )
    tail.paired = min(len(firm), len(exchange)) if is_clean else 0
    # By its id too, or orders that fill in step would all try in the same round, and make that one slow.
    if (len(tail.fills) + tail.book_id) // _SETTLE_EVERY > (before + tail.book_id) // _SETTLE_EVERY:
        tail = _settled(tail, amiss, venue, grace)
    return Advance(tail, tied, outcome)


def _is_in_step(tail: Tail, firm: list[Fill], exchange: list[Fill], known: int, venue: Venue) -> bool:
    """Whether the sides are exact pairs as far as the shorter goes. The matcher then takes those, whatever follows."""
    if len(venue.pairings) > 1 or tail.broken or not (firm and exchange):
        return False
    if tail.closures and any(fill.id in tail.closures for fill in tail.fills):
        return False
    [tolerance], first = venue.pairings.values(), firm[0]
    ours, theirs = firm[known:], exchange[known:]
    return (
        all(fill.symbol == first.symbol and fill.side == first.side for fill in ours + theirs)
        and all(is_exact_pair(a, b, tolerance) for a, b in zip(ours, theirs, strict=False))
        # Were the fills left over too small to tell the totals apart, the matcher would try to absorb them.
        and (len(ours) == len(theirs) or not same(total_qty(firm), total_qty(exchange), tolerance.qty))
    )


def _matchers_order(fill: Fill) -> tuple[object, ...]:
    """That of `BookSet.live`."""
    exec_id = (fill.exec_id or "").encode()
    return fill.valid_us, len(exec_id), exec_id, fill.price, fill.qty, fill.firm, fill.source, fill.id


def _earliest(*times_us: int | None) -> int | None:
    return min((each for each in times_us if each is not None), default=None)


def _settled(tail: Tail, amiss: Amiss, venue: Venue, grace: Grace) -> Tail:
    """Moves into the totals the first fills, as far as nothing that the tail admits could change what they are."""
    records = {(fill.firm, fill.source) for fill in tail.fills} | {record[:2] for record in tail.filled}
    if len(tail.fills) < _SETTLE_EVERY:
        return tail
    chosen, earlier = settling.choose(tail.fills, records, tail.closures, tail.earlier, amiss, venue)
    if not chosen:
        return tail
    head = [fill for fill in tail.fills if fill in chosen]
    may_wait = len(venue.pairings) > 1 or len(records) == 1
    owed_us = tie_out(replace(tail, earlier=NOTHING_EARLIER).book(venue, head), grace).due_us if may_wait else None
    return replace(
        tail,
        fills=[fill for fill in tail.fills if fill not in chosen],
        paired=max(0, tail.paired - len(head) // 2),
        filled=[(*record, size) for record, size in tail.totals(venue, head).items()],
        earlier=earlier,
        broken=tail.broken | {fill.id for fill in head if fill.id in amiss.broken},
        until_us=max(tail.until_us, settling.end_us(head)),
        settled_due_us=_earliest(owed_us, tail.settled_due_us),
    )
