"""Stored holdings and adjustments, and folded fills, in the names and units in which they are compared."""

from collections.abc import Callable
from fractions import Fraction

import polars as pl

from readers.currencies import MINOR_UNITS
from recon.domain import identifying
from recon.domain.conventions import Stream
from recon.domain.events import units
from recon.domain.instruments.directory import Description, Directory
from recon.domain.positions import frames
from recon.domain.settings import FIRM, Settings
from recon.domain.sources import DEFAULT_SOURCE

AccountOf = Callable[[Stream, str], str]


def as_their_sources_mean(rows: pl.DataFrame, settings: Settings, account_of: AccountOf) -> pl.DataFrame:
    """For stored holdings or adjustments. Applies each source's names and sizes, and adds what `identifying` reads."""
    pieces = [rows.clear().with_columns(size=pl.lit(1, pl.Int128), per=pl.lit(1, pl.Int128))]
    for (venue, side), own in rows.partition_by("venue", "source_side", as_dict=True).items():
        source, stream = settings.source(venue, side, DEFAULT_SOURCE), Stream(venue, side == FIRM, DEFAULT_SOURCE)
        sizes = {symbol: Fraction(size) for symbol, size in source.contract_sizes.items()}
        usual = sizes.pop("*", Fraction(1))

        def of_size(part: str, sizes: dict[str, Fraction] = sizes, usual: Fraction = usual) -> pl.Expr:
            parts = {symbol: getattr(size, part) for symbol, size in sizes.items()}
            return pl.col("symbol").replace_strict(parts, default=getattr(usual, part), return_dtype=pl.Int128)

        pieces.append(
            identifying.without_scaled_evidence(own, source).with_columns(
                pl.col("symbol").replace(source.symbols),
                pl.col("account").replace({name: account_of(stream, name) for name in own["account"].unique() if name}),
                size=of_size("numerator"),
                per=of_size("denominator"),
            )
        )
    return pl.concat(pieces).with_columns(
        firm=pl.col("source_side") == FIRM,
        source=pl.lit(DEFAULT_SOURCE),
        valid_us=pl.col("date").cast(pl.Datetime("us")).cast(pl.Int64),
    )


def identified(rows: pl.DataFrame, settings: Settings, directory: Directory) -> pl.DataFrame:
    absent = [pl.lit(None, pl.String).alias(name) for name in ("price", "currency") if name not in rows]
    rows = identifying.identified(rows.with_columns(absent), settings, directory)
    divisors = {code: 10**minor.places for code, minor in MINOR_UNITS.items()}
    return rows.with_columns(
        qty=units("qty") * pl.col("size") // pl.col("per"),
        price=units("price") // pl.col("currency").replace_strict(divisors, default=1),
        currency=pl.col("currency").replace({code: minor.major for code, minor in MINOR_UNITS.items()}),
    )


def renamed(rows: pl.DataFrame, directory: Directory, year: int) -> pl.DataFrame:
    """For rows that were named earlier, or without what the statements of positions say about codes."""
    names = {name: directory.identify(Description(name, year)).name for name in rows["symbol"].unique()}
    return rows.with_columns(pl.col("symbol").replace({old: new for old, new in names.items() if old != new}))


def counted(fills: pl.DataFrame) -> pl.DataFrame:
    """Of placed fills, the firm's that make its positions, with signed quantities. A spread is held as its legs."""
    standing = fills.filter(
        "firm", pl.col("id") == pl.col("stands_for"), ~pl.col("void"), ~pl.col("replaced"), pl.col("orphan").is_null()
    )
    signed = pl.when(pl.col("side") == "buy").then("qty").otherwise(pl.lit(0, pl.Int128) - pl.col("qty"))
    return standing.filter(pl.col("leg") | ~pl.col("leg").any().over("book")).with_columns(
        qty=signed, date="trade_date"
    )


def flows(fills: pl.DataFrame) -> pl.DataFrame:
    """Takes `counted` fills."""
    return (
        fills.with_columns(account="written_account")
        .sort("valid_us", "id")
        .group_by("venue", "source", "clearer", "date", "account", "symbol")
        .agg(pl.col("qty").sum(), pl.col("price", "currency", "multiplier", "valuation").last())
        .select(frames.FLOWS.names())
    )


def in_firms_accounts(rows: pl.DataFrame, account_of: AccountOf) -> pl.DataFrame:
    """For flows, which are kept in the accounts that their fills wrote."""
    written = rows.select("venue", "source", "account").unique().drop_nulls()
    names = [account_of(Stream(venue, True, source), account) for venue, source, account in written.iter_rows()]
    mapped = written.with_columns(ours=pl.Series(names, dtype=pl.String))
    return rows.join(mapped, on=written.columns, how="left").with_columns(account="ours").drop("ours")


def as_text(column: str) -> pl.Expr:
    """Units as a decimal with no spare zeros."""
    digits = pl.col(column).abs().cast(pl.String).str.zfill(19)
    text = pl.concat_str(digits.str.head(-18), pl.lit("."), digits.str.tail(18)).str.replace(r"\.?0*$", "")
    return pl.concat_str(pl.when(pl.col(column) < 0).then(pl.lit("-")).otherwise(pl.lit("")), text).alias(column)
