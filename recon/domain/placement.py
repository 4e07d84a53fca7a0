"""Puts every fill in one book: its order's, or that of the fills that share its unknown id."""

import polars as pl

from recon.domain import clocks, corrections, frames, given_up, keys, repeats, spreads
from recon.domain.events import SEPARATOR
from recon.domain.findings import Cause
from recon.domain.registry import Registry
from recon.domain.settings import EXCHANGE, FIRM, Settings
from recon.domain.updating import updated


def place(fills: pl.DataFrame, registry: Registry, samples: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Turns frames.PREPARED_FILLS into frames.PLACED_FILLS."""
    fills = clocks.with_windows(repeats.share_links(fills), samples, settings)
    fills = _named_strays(spreads.with_legs_marked(fills.with_columns(book=keys.resolve(fills, registry))))
    fills = given_up.made_void(corrections.apply(repeats.mark(fills))).with_columns(
        resolution_us=pl.max_horizontal("resolution_us", "blur_us")
    )
    if fills["book"].has_nulls():
        strays = fills.filter(pl.col("book").is_null()).select("id", book=pl.col("id").min().over("venue", "stray"))
        fills = updated(fills, strays)
    return fills[frames.PLACED_FILLS.names()]


def _unknown_id() -> pl.Expr:
    # The venue's id comes first because it outlasts replaces.
    return pl.coalesce("venue_name", "client", "key_name").str.split(SEPARATOR).list.first()


def _named_strays(fills: pl.DataFrame) -> pl.DataFrame:
    is_stray = fills["book"].fill_null(keys.AMBIGUOUS) == keys.AMBIGUOUS
    if not is_stray.any():
        return fills.with_columns(**dict.fromkeys(("stray", "unknown_id", "unknown_cause"), pl.lit(None, pl.String)))
    side = pl.when("firm").then(pl.lit(FIRM)).otherwise(pl.lit(EXCHANGE))
    label = pl.coalesce(
        pl.concat_str(pl.lit("id "), _unknown_id()),
        pl.concat_str(pl.lit("on "), pl.col("day_name").str.split(SEPARATOR).list.first()),
        pl.concat_str(pl.lit("exec "), "exec_id"),
        pl.concat_str(pl.lit("at "), "stamp_us"),
    )
    cause = (
        pl.when(pl.col("book") == keys.AMBIGUOUS)
        .then(pl.lit(Cause.AMBIGUOUS))
        .when(_unknown_id().is_null())
        .then(pl.lit(Cause.NO_IDENTIFIER))
        .otherwise(pl.lit(Cause.UNREGISTERED))
    )
    strays = fills.filter(is_stray).select(
        stray=pl.concat_str(side, label, separator=" "), unknown_id=_unknown_id(), unknown_cause=cause
    )
    among_strays = pl.select(pl.when(is_stray).then(is_stray.cum_sum() - 1)).to_series()
    return fills.with_columns(book=pl.when(~is_stray).then("book")).hstack(strays.select(pl.all().gather(among_strays)))
