"""A venue reports a spread and each of its legs, and a firm may book only the legs."""

from collections import Counter

import polars as pl

from recon.domain.fills import Fill


def with_legs_marked(fills: pl.DataFrame) -> pl.DataFrame:
    """A fill is a leg if any record of its order says that its instrument is one. `fills` have their `book`."""
    if not fills["leg"].any():
        return fills
    has_order = pl.col("book") >= 0
    fills = fills.with_columns(
        leg=pl.col("leg") | (has_order & pl.col("leg").any().over("book", "symbol")).fill_null(False)
    )
    # Where orders are inferred from the firm's legs, the spread itself has none. It goes with its first leg.
    report = ("venue", "firm", "source", "client", "venue_name", "stamp_us")
    legs = fills.filter("leg", has_order).sort("symbol", "side").group_by(report).agg(first_leg=pl.col("book").first())
    first_leg = fills.select(report).join(legs, report, "left", nulls_equal=True, maintain_order="left")["first_leg"]
    is_homeless = ~pl.col("leg") & (pl.col("book") < 0)
    return fills.with_columns(book=pl.when(is_homeless).then(first_leg).fill_null(pl.col("book")))


def shown_by_legs(fills: list[Fill]) -> list[Fill]:
    """One side's fills of the spread itself, if its legs bear them out and the other side has only legs."""
    spreads = [fill for fill in fills if not fill.leg]
    if len(spreads) in (0, len(fills)) or len({(fill.firm, fill.symbol, fill.side) for fill in spreads}) > 1:
        return []
    legs: Counter[tuple[str, str]] = Counter()
    for fill in fills:
        if fill.leg and fill.firm == spreads[0].firm:
            legs[fill.symbol, fill.side] += fill.qty
    lots = sum(fill.qty for fill in spreads)
    is_borne_out = legs and lots and all(qty % lots == 0 for qty in legs.values())
    return spreads if is_borne_out and not any(fill.orphan for fill in spreads) else []
