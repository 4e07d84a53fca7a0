"""Stores what a file says about positions, and asks for them to be compared."""

from collections.abc import Iterable, Sequence

import polars as pl

from journal import batches
from readers import schemas
from recon.domain.book import NEVER_US
from recon.domain.settings import EXCHANGE
from recon.models import Adjustment, Holding, HoldingDay, Work
from recon.queries import positions

KINDS = ("positions", "firm-positions")


def store(
    draft: batches.Draft, held: Sequence[pl.DataFrame], adjusting: Sequence[pl.DataFrame], clearer: str, side: str
) -> dict[str, int]:
    """Gives the counts for the batch's details. `clearer` is only for holdings."""
    if not (adjusting or any(rows.height for rows in held)):
        return {}
    holdings = pl.concat([schemas.HOLDINGS.to_frame(), *held])
    adjustments = pl.concat([schemas.ADJUSTMENTS.to_frame(), *adjusting])
    if holdings.height:
        rows = holdings.with_columns(venue=pl.lit(clearer), source_side=pl.lit(side))
        draft.add(Holding, rows)
        days = rows.select("venue", "source_side", "date", "account").unique(maintain_order=True)
        draft.add(HoldingDay, days.with_columns(line=pl.lit(0, pl.Int64)))
        draft.tags.add(f"venue:{clearer}")
    if adjustments.height:
        draft.add(Adjustment, adjustments.with_columns(source_side=pl.lit(side)))
    if holdings.height or adjustments.height:
        ask_to_compare({*positions.clearers(), *([clearer] if holdings.height and side == EXCHANGE else [])})
    counts = {"positions": holdings["symbol"].count(), "adjustments": adjustments.height}
    return {name: count for name, count in counts.items() if count}


def ask_to_compare(clearers: Iterable[str] | None = None) -> None:
    """By default, every clearer's positions."""
    wanted = positions.clearers() if clearers is None else sorted(clearers)
    Work.objects.bulk_create(Work(venue=clearer, first_us=NEVER_US, last_us=NEVER_US) for clearer in wanted)
