"""What each arriving row is, given the rows with its id that came before it."""

import polars as pl

COLUMNS = ("deal_id", "partner", "lots", "valid_us", "symbol", "action")


def sort_out(arriving: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The arriving rows without repeats, and with `conflicts` and `is_alone` flags.

    A row conflicts if an earlier deal has its id and other content. A deal is alone if no other row has its id.
    A cancellation is its id and time.
    """
    rows = pl.concat([stored.select(COLUMNS), arriving.select(COLUMNS)]).with_row_index("place")
    shared = rows.filter(pl.col("deal_id").is_duplicated())
    cancels, lots = pl.col("action") == "cancel", pl.col("lots")
    if shared.is_empty():
        return arriving.with_columns(conflicts=False, is_alone=~cancels)
    # A file with no symbol column says nothing against one that has it.
    symbols = shared.filter(~cancels).drop_nulls("symbol").unique("deal_id", keep="first")
    shared = shared.join(symbols.select("deal_id", first_symbol="symbol"), "deal_id", "left", maintain_order="left")
    size = pl.when(lots.str.contains(".", literal=True)).then(lots.str.replace(r"\.?0*$", "")).otherwise(lots)
    content = (pl.col("partner"), size, pl.coalesce("symbol", "first_symbol"))
    identity = pl.struct("deal_id", "action", "valid_us", *(pl.when(~cancels).then(part) for part in content))
    repeats = shared.filter(~identity.is_first_distinct())["place"]
    conflicts = shared.filter(~cancels).filter(~pl.col("deal_id").is_first_distinct())["place"]
    place = pl.int_range(stored.height, rows.height, dtype=pl.UInt32)
    return arriving.with_columns(
        conflicts=place.is_in(conflicts.implode()),
        is_alone=~cancels & ~place.is_in(shared["place"].implode()),
    ).filter(~place.is_in(repeats.implode()))
