"""Each fill's share of the window, from its venue's measured clock."""

import polars as pl

from journal.domain.time import SECOND_US
from recon.domain.settings import Settings


def with_windows(fills: pl.DataFrame, samples: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Adds `dispersion_us`, that of the latest sample at or before the fill, and `slack_us`, its multiple."""
    venues = {venue: settings.venue(venue) for venue in fills["venue"].unique()}
    dispersion = pl.repeat(None, fills.height, dtype=pl.Int64, eager=True)
    by_venue = samples.sort("valid_us", "dispersion_us").partition_by("venue", as_dict=True) if samples.height else {}
    for (venue,), own in by_venue.items():
        if venue in venues:
            places = (fills["venue"] == venue).arg_true()
            earlier = own["valid_us"].search_sorted(fills["valid_us"].gather(places), side="right")
            # A fill with no earlier sample takes the null that is put first.
            dispersion.scatter(places, own["dispersion_us"].clear(1).append(own["dispersion_us"]).gather(earlier))

    def setting(field: str, scale: int = 1) -> pl.Expr:
        values = {name: float(getattr(venue, field) * scale) for name, venue in venues.items()}
        if len(set(values.values())) < 2:
            return pl.lit(max(values.values(), default=0.0))
        return pl.col("venue").replace_strict(values, return_dtype=pl.Float64)

    assumed, ceiling = setting("assumed_dispersion_s", SECOND_US), setting("dispersion_ceiling_s", SECOND_US)
    bounded = pl.coalesce(pl.lit(dispersion).cast(pl.Float64).clip(upper_bound=ceiling), assumed).round()
    return fills.with_columns(
        dispersion_us=bounded.cast(pl.Int64), slack_us=(bounded * setting("window_multiple")).round().cast(pl.Int64)
    )
