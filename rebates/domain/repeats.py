"""What each arriving row is, given the rows with its id that came before it."""

import polars as pl

COLUMNS = ("deal_id", "partner", "lots", "valid_us", "symbol", "action")


def sort_out(arriving: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The arriving rows without repeats, and with `conflicts` and `is_alone` flags.

    A row conflicts if an earlier deal has its id and other content. A deal is alone if no other row has its id.
    A cancellation is its id and time.
    """
    rows = pl.concat([stored.sort("id")[list(COLUMNS)], arriving[list(COLUMNS)]]).with_row_index("place")
    shared = rows.filter(pl.col("deal_id").is_duplicated())
    cancels, lots = pl.col("action") == "cancel", pl.col("lots")
    if shared.is_empty():
        return arriving.with_columns(conflicts=False, is_alone=~cancels)
    # A file with no symbol column says nothing against one that has it.
    first_symbol = pl.when(~cancels).then("symbol").drop_nulls().first().over("deal_id")
    size = pl.when(lots.str.contains(".", literal=True)).then(lots.str.replace(r"\.?0*$", "")).otherwise(lots)
    content = (pl.col("partner"), size, pl.coalesce("symbol", first_symbol))
    identity = pl.struct("deal_id", "action", "valid_us", *(pl.when(~cancels).then(part) for part in content))
    is_later_deal = ~cancels & ~pl.struct("deal_id", "action").is_first_distinct()
    found = shared.select("place", repeats=~identity.is_first_distinct(), conflicts=is_later_deal)

    def flag(values: pl.Series | bool) -> pl.Series:
        return pl.repeat(False, rows.height, eager=True).scatter(found["place"], values)[stored.height :]

    return arriving.with_columns(conflicts=flag(found["conflicts"]), is_alone=~cancels & ~flag(True)).filter(
        ~flag(found["repeats"])
    )
