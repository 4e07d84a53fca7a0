"""Stored fills beside what became of them."""

from collections.abc import Iterator, Sequence

import polars as pl
from django.db.models import Q

from journal import bulk
from recon.domain import caches, states
from recon.domain.book import FOREVER_US, NEVER_US
from recon.models import Book, ChildFill, Segment, Work
from recon.queries import books, neighbourhood
from recon.queries.stored import View, no_ids

NUMBERS = ("qty", "price", "fee")


def all_described(
    venues: Sequence[str] = (), span_us: tuple[int, int] = (NEVER_US, FOREVER_US)
) -> Iterator[pl.DataFrame]:
    """Every fill that counts, or those of some venues and times, in the export's columns. Call it in one snapshot."""
    at_venues = Q(venue__in=venues) if venues else Q()
    in_span = pl.col("valid_us").is_between(*span_us)
    unfolded = Work.objects.filter(at_venues, part__table=ChildFill.LOG_NAME).select_related("part").order_by("id")
    pending = list({(work.part, work.venue): None for work in unfolded if work.part})
    placed = [no_ids()]
    yield described(bulk.schema_of(ChildFill).to_frame(), books.by_id(no_ids()))
    overlapping = Book.objects.filter(at_venues, last_us__gte=span_us[0], first_us__lte=span_us[1])
    for ids in books.in_chunks(overlapping.exclude(states="")):
        kept = books.by_id(ids)
        fill_ids = kept["fill_ids"].explode(empty_as_null=False)
        yield described(bulk.select_among(ChildFill, "id", fill_ids).filter(in_span), kept)
        if pending:
            placed.append(fill_ids)
    for part, venue in pending:
        rows = bulk.select(ChildFill, "id BETWEEN %s AND %s AND venue = %s", [part.first_id, part.last_id, venue])
        yield described(rows.filter(in_span, ~pl.col("id").is_in(pl.concat(placed).implode())), books.by_id(no_ids()))


def described(fills: pl.DataFrame, kept_books: pl.DataFrame, view: View | None = None) -> pl.DataFrame:
    """Stored rows with their key, match and state in these books. A row in none of them is waiting."""

    def moment(column: str) -> pl.Expr:
        return pl.from_epoch(column, "us").dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")

    orders = kept_books.filter("is_order").select(book="id", order_key="subject", order_client_id="client_order_id")
    facts = (view or View.at()).batch_facts(fills["batch_id"]).filter("counts")
    return (
        fills.join(facts.with_columns(transaction_time=moment("received_us")), on="batch_id")
        .join(caches.placements(kept_books), on="id", how="left")
        .join(orders, on="book", how="left")
        .sort("id")
        .select(
            *("source_side", "venue", "exec_id"),
            pl.col("order_key").alias("key"),
            *("client_order_id", "symbol", "side", "qty", "price"),
            moment("valid_us").alias("valid_time"),
            *("transaction_time", "match_id"),
            pl.col("state").fill_null(states.WAITING).replace_strict(states.NAMES, return_dtype=pl.String),
            *("id", "source", "venue_order_id", "order_client_id", "currency", "account", "fee", "fee_currency"),
            *("action", "ref_exec_id", "batch_id", "line"),
        )
    )


def book_holding(fill_id: int) -> Book | None:
    """None if the fill was withdrawn, or has not been folded yet."""
    view = View.at()
    rows = view.events(pl.Series([fill_id]), no_ids())
    candidates = neighbourhood.sharing_names(rows, arriving=False) if rows.fills.height else no_ids()
    settled = Segment.objects.filter(book_id__in=candidates.to_list(), fill_ids__contains=[fill_id]).values("book_id")
    return Book.objects.filter(Q(fill_ids__contains=[fill_id]) | Q(id__in=settled), id__in=candidates.to_list()).first()
