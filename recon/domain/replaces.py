"""Carries a long order's tail over a replace, an acknowledgement or an end, and over to fills under its new ids.

Rows find their order by the usual rules, but from its order rows alone. That is enough where they change nothing
about the order but its later versions, and bring no name that another book could have a claim to.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from journal.domain.time import DAY_US
from recon.domain import caches, keys, tails
from recon.domain.events import SEPARATOR, Events, IdKind
from recon.domain.overfill import Version
from recon.domain.registry import register
from recon.domain.sources import Venue
from recon.domain.tails import Tail

HEAD = ("venue", "subject", "client_order_id", "symbol", "side", "opened_us", "looped")


@dataclass(frozen=True)
class Continued:
    tail: Tail
    event_ids: list[int]
    last_us: int


class Continuing:
    """`books` are the stored ones. `rows` has all of their order rows, and new rows whose fills have signatures."""

    def __init__(self, books: pl.DataFrame, rows: Events) -> None:
        self._books = books
        self._registry = register(rows.orders)
        # A window only chooses among orders that share an id, and then the other one has a claim to it.
        self._fills = rows.fills.with_columns(book=keys.resolve(rows.fills.with_columns(slack_us=0), self._registry))
        # Without its settled fills, any order that has not ended counts as one that may still be working.
        self.aliases = caches.aliases(self._registry, self._fills, self._fills.clear(), books)

    @property
    def rows(self) -> Events:
        """Those that have come to these books."""
        is_theirs = pl.col("book").is_in(self._books["id"].implode())
        return Events(self._fills.filter(is_theirs), self._registry.events.filter(is_theirs))

    def continued(
        self, kept: Mapping[int, Tail], venues: Mapping[str, Venue], stored_aliases: pl.DataFrame
    ) -> Iterator[Continued]:
        """`stored_aliases` are the books' own, and those of any other book that the new rows may bear on."""
        rows, spoilt = self.rows, self._with_disputed_names(stored_aliases)
        orders = self._registry.orders.rename({"book": "id", "key": "subject"})
        unchanged = self._books.join(orders, on=["id", *HEAD], nulls_equal=True).filter(~pl.col("unsettled"))
        events = rows.orders.sort("id").group_by("book").agg("id", pl.col("valid_us", "received_us").max())
        unchanged = unchanged.join(events, left_on="id", right_on="book", suffix="_of_events")
        signatures = tails.signatures_by_book(rows.fills)
        for book in unchanged.iter_rows(named=True):
            tail, event_ids = kept[book["id"]], book["id_of_events"]
            stated = self._registry.versions.filter(book=book["id"]).drop("book")
            versions = [Version(*version) for version in stated.iter_rows()]
            if (
                tail.book_id not in spoilt
                and set(event_ids).issuperset(book["event_ids"])
                and book["currency"] == tail.currency
                and book["valid_us"] // DAY_US <= book["last_us"] // DAY_US
                and _only_adds_versions(tail, versions)
                and not tails.counts_from_each_replace(venues[book["venue"]], versions)
                and all(likeness in tail.signatures for likeness, _ in signatures[tail.book_id])
            ):
                # Its open pairs have yet to be held against the new versions.
                receipts = book["received_us"], tail.receipts[1]
                tail = replace(tail, versions=versions, receipts=receipts, paired=0, signatures=dict(tail.signatures))
                tail.expect(signatures[tail.book_id])
                yield Continued(tail, event_ids, max(book["last_us"], book["valid_us"]))

    def _with_disputed_names(self, stored: pl.DataFrame) -> set[int]:
        """The books that share a name with another, or that would lose a key."""
        others = self._registry.aliases.select("name", book_id="book")
        named = pl.concat([self.aliases[others.columns], stored[others.columns], others]).unique()
        shared = named.filter(pl.col("name").is_duplicated())["book_id"]
        lost = stored.join(self.aliases, on=["name", "book_id"], how="anti")
        return {*shared, *lost.filter(pl.col("name").str.contains(SEPARATOR + IdKind.KEY, literal=True))["book_id"]}


def _only_adds_versions(tail: Tail, versions: list[Version]) -> bool:
    earlier, later = versions[: len(tail.versions)], versions[len(tail.versions) :]
    is_after_the_settled = all(version.from_us - version.resolution_us > tail.until_us for version in later)
    return bool(earlier) and earlier == tail.versions and is_after_the_settled
