"""One fill delivered twice counts once."""

import polars as pl

from journal.domain.time import DAY_US
from recon.domain.events import day
from recon.domain.updating import updated

_CONTENT = ("venue", "firm", "source", "symbol", "side", "exec_id", "action", "ref_exec_id", "qty", "price", "when")
_TERMS = ("account", "fee", "commission", "other_fees", "fee_currency", "settle_date", "variant")


def deliveries(fills: pl.DataFrame, *order: str | pl.Expr) -> pl.DataFrame:
    """The rows that may be repeats, with in `stands_for` the id of the row that counts for each.

    `order` says which order a row belongs to. Rows that cannot have a repeat are left out.
    """
    has_id = pl.col("exec_id").is_not_null()
    fills = fills.with_columns(when=pl.when(has_id).then(day("stamp_us")).otherwise("stamp_us"))
    # A cheap hash finds the few suspects, which are then compared in full.
    suspects = fills.filter(pl.struct("firm", "exec_id", "when", "qty").hash().is_duplicated())
    if suspects["no_order_ids"].any():
        # A line that a statement gives again with other terms is a restatement. Two equal lines in one are two trades.
        terms = pl.struct("trade_date", "currency", *_TERMS).hash()
        suspects, order = suspects.with_columns(terms=pl.when("no_order_ids").then(terms)), (*order, "terms")
        has_id &= ~pl.col("no_order_ids") | (pl.col("resolution_us") < DAY_US)
    same_trade = (*_CONTENT, *order)
    # The same trade in two accounts is two fills, but a delivery that names no account repeats one that does.
    named = pl.col("written_account")
    account = pl.when(pl.col("compared").any().over(same_trade)).then(named.fill_null(named.min().over(same_trade)))
    nth = pl.when(has_id).then(0).otherwise(pl.col("id").rank("ordinal").over(*same_trade, "held_in", "batch_id"))
    # Terms are taken from whichever delivery has them, but time and currency only from the one that counts.
    is_outdated = pl.col("replaced")
    if suspects["replaced"].any():
        is_outdated &= pl.struct("stamp_us", "currency").hash().n_unique().over(same_trade) > 1
    return (
        suspects.with_columns(held_in=account)
        .with_columns(nth=nth)
        .sort(is_outdated, "stamp_us", "resolution_us", pl.col("currency").is_null(), "id")
        .with_columns(stands_for=pl.col("id").first().over(*same_trade, "held_in", "nth"))
    )


def mark(fills: pl.DataFrame) -> pl.DataFrame:
    """Adds `stands_for`.

    The row that counts takes the earliest receipt, the most decimals and the highest terms of its deliveries.
    """
    # A bust's own order ids say nothing: it belongs wherever its target does.
    own = [pl.when(pl.col("action") == "new").then(column).alias(f"own_{column}") for column in ("book", "stray")]
    is_omitted = pl.col("omitted").fill_null(False) | pl.col("replaced")
    shared = deliveries(fills.with_columns(own), "own_book", "own_stray").select(
        "id",
        "stands_for",
        pl.col("received_us").min().over("stands_for"),
        pl.col("complete").any().over("stands_for"),
        pl.col("replaced").all().over("stands_for"),
        is_omitted.all().over("stands_for").alias("omitted"),
        pl.col("decimals").max().over("stands_for"),
        *(_highest(name).over("stands_for") for name in _TERMS),
    )
    return updated(fills.with_columns(stands_for="id"), shared)


def _highest(term: str) -> pl.Expr:
    """A delivery that was replaced gives way to the one that corrected its terms."""
    return pl.coalesce(pl.when(~pl.col("replaced")).then(term).max(), pl.col(term).max()).alias(term)


def share_links(fills: pl.DataFrame) -> pl.DataFrame:
    """A decision about a fill holds for each delivery of it."""
    if fills["linked"].null_count() == fills.height:
        return fills
    shared = deliveries(fills, "client", "venue_name", "key_name").select(
        "id", *(pl.coalesce(column, pl.col(column).max().over("stands_for")) for column in ("linked", "teaches"))
    )
    return updated(fills, shared)
