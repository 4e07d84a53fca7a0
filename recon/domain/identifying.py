"""Gives rows their instrument's name and size. The work is done once for each distinct description."""

from collections.abc import Iterator
from decimal import Decimal

import polars as pl
from msgspec.structs import replace

from journal.domain.frames import no_rows
from journal.domain.time import from_us
from readers.currencies import MINOR_UNITS
from recon.domain.fills import Valuation
from recon.domain.instruments.directory import Description, Directory, Identity, is_worth_noting
from recon.domain.numbers import EXACT, ONE, to_units
from recon.domain.settings import FIRM, Settings, SourceSettings

_SAID = (
    *("symbol", "year", "currency", "expiry", "strike", "put_call", "isin", "cusip", "sedol"),
    *("instrument_type", "multiplier", "amount_multiplier"),
)
# What is kept of each description, beside its batch.
NOTE = pl.Schema(
    {name: pl.Int64 if name == "year" else pl.String for name in (*_SAID, "venue", "source_side", "source")}
)
_IDENTITY = pl.Schema(
    {"symbol": pl.String, "multiplier": pl.Int128, "valuation": pl.String, "currency": pl.String, "variant": pl.String}
)
_AS_A_SHARE = {"multiplier": pl.lit(ONE, pl.Int128), "valuation": pl.lit(Valuation.PRICED.value)}
_IMPLIED_TYPES = {
    "percent_of_par": (pl.col("percent_of_par"), "bond"),
    # A quantity that counts the price's own currency, as in FX dealt in the second one, is its own value.
    "qty_currency": (pl.col("qty_currency") == pl.col("currency"), "inverse"),
}


def identified(rows: pl.DataFrame, settings: Settings, directory: Directory) -> pl.DataFrame:
    """Puts the instrument's name in `symbol`, and adds `multiplier`, `valuation` and `variant`."""
    counts_units = any(source.contract_sizes for source in settings.sources)
    rows = _with_evidence(rows)
    columns = _given(rows, [*_SAID, "compared", *["venue"] * (counts_units or directory.depends_on_venue)])
    distinct = rows[columns].unique().drop_nulls("symbol") if "symbol" in columns else pl.DataFrame()
    said = [Description(**row) for row in distinct.iter_rows(named=True)]
    found = list(map(directory.identify, said))
    if counts_units:
        found = list(_per_unit_counted(said, found, settings, directory))
    if all(_is_as_written(row, identity) for row, identity in zip(said, found, strict=True)):
        return rows.with_columns(**_AS_A_SHARE, variant=pl.lit(None, pl.String))
    identities = pl.DataFrame(
        [
            [each.name for each in found],
            [to_units(each.multiplier) for each in found],
            [each.valuation.value for each in found],
            [each.currency for each in found],
            [each.variant for each in found],
        ],
        {f"its_{name}": kind for name, kind in _IDENTITY.items()},
        orient="col",
    )
    key = pl.struct(columns).hash()
    keyed = identities.with_columns(distinct.select(description=key))
    return (
        rows.with_columns(description=key)
        .join(keyed, on="description", how="left", maintain_order="left")
        .with_columns(
            *(pl.coalesce(f"its_{name}", default).alias(name) for name, default in _AS_A_SHARE.items()),
            symbol="its_symbol",
            currency=pl.coalesce("currency", "its_currency"),
            variant="its_variant",
        )
        .drop(keyed.columns)
    )


def notes(rows: pl.DataFrame) -> pl.DataFrame:
    """The descriptions among these fills or orders from which other rows may learn."""
    rows = _with_evidence(rows)
    distinct = rows[_given(rows, NOTE.names())].unique()
    said = distinct[_given(distinct, list(_SAID))].iter_rows(named=True)
    wanted = [at for at, row in enumerate(said) if row.get("symbol") and is_worth_noting(Description(**row))]
    return pl.concat([no_rows(NOTE), distinct[wanted]], how="diagonal") if wanted else no_rows(NOTE)


def directory_of(noted: pl.DataFrame, settings: Settings) -> Directory:
    """Reads the notes as each source's settings now say."""
    descriptions = []
    for (venue, side, name), rows in noted.partition_by("venue", "source_side", "source", as_dict=True).items():
        source = settings.source(venue, side, name)
        for said in without_scaled_evidence(rows, source).select(_SAID).iter_rows(named=True):
            row = Description(**said, venue=venue, firm=side == FIRM)
            descriptions.append(replace(row, symbol=source.symbols.get(row.symbol, row.symbol)))
    return Directory(settings.instruments, descriptions)


def without_scaled_evidence(rows: pl.DataFrame, source: SourceSettings) -> pl.DataFrame:
    """What a row says of its contract's size is in its own units, which a scale replaces."""

    def unless_among(factors: dict[str, Decimal], *columns: str) -> list[pl.Expr]:
        is_scaled = pl.lit(True) if "*" in factors else pl.col("symbol").is_in(list(factors))
        return [pl.when(~is_scaled).then(column).alias(column) for column in columns if factors and column in rows]

    rows = rows.with_columns(unless_among(source.contract_sizes, "multiplier", "amount", "amount_multiplier"))
    return rows.with_columns(unless_among(source.price_scales, "amount", "amount_multiplier"))


def _given(rows: pl.DataFrame, columns: list[str]) -> list[str]:
    present = set(rows.columns)
    return [column for column in columns if column in present and rows.get_column(column).count()]


def _is_as_written(row: Description, identity: Identity) -> bool:
    as_share = (row.symbol, 1, Valuation.PRICED, None)
    is_plain = (identity.name, identity.multiplier, identity.valuation, identity.variant) == as_share
    return is_plain and bool(row.currency or not identity.currency)


def _with_evidence(rows: pl.DataFrame) -> pl.DataFrame:
    years = {from_us(us).year for us in (rows["valid_us"].min(), rows["valid_us"].max()) if isinstance(us, int)}
    year = pl.lit(years.pop()) if len(years) == 1 else pl.from_epoch("valid_us", "us").dt.year()
    rows = rows.with_columns(year=year.cast(pl.Int64))
    for column in _given(rows, list(_IMPLIED_TYPES)):
        holds, kind = _IMPLIED_TYPES[column]
        rows = rows.with_columns(instrument_type=pl.when(holds).then(pl.lit(kind)).otherwise("instrument_type"))
    return _with_amount_multiplier(rows) if _given(rows, ["amount"]) else rows


def _with_amount_multiplier(rows: pl.DataFrame) -> pl.DataFrame:
    """The gross amount over quantity times price, where that is a round number such as contracts have."""
    amount, qty, price = (pl.col(name).cast(pl.Float64).abs() for name in ("amount", "qty", "price"))
    ratio, rounded = pl.col("ratio"), pl.col("ratio").round_sig_figs(3)
    # An amount is rounded to a cent at best, and a price may be a rounded average.
    error = (0.0051 / amount).clip(1e-4, 0.02)
    is_round = ((rounded >= 2) & (rounded == rounded.round())) | rounded.is_in([1.0, 0.1, 0.01, 0.001, 0.0001])
    # Beside a price in pence, the amount may be in pence or in pounds.
    factors = {code: float(minor.factor) for code, minor in MINOR_UNITS.items()}
    in_major = (
        pl.when(rounded == 1).then(1.0).otherwise(rounded / pl.col("currency").replace_strict(factors, default=1.0))
    )
    proved = pl.when(is_round, ratio.is_between(1e-6, 1e12), ((ratio - rounded) / rounded).abs() <= error)
    return (
        rows.with_columns(ratio=amount / (qty * price))
        .with_columns(amount_multiplier=proved.then(in_major.round_sig_figs(3)).cast(pl.String))
        .drop("ratio")
    )


def _per_unit_counted(
    said: list[Description], found: list[Identity], settings: Settings, directory: Directory
) -> Iterator[Identity]:
    """Where `contract_sizes` has turned contracts into units of the underlying, the multiplier has been applied."""
    sizes: dict[tuple[str, int], dict[str, Decimal]] = {}
    for row, identity in zip(said, found, strict=True):
        if (row.venue, row.year) not in sizes:
            sizes[row.venue, row.year] = {
                directory.identify(Description(source.symbols.get(symbol, symbol), row.year)).name: factor
                for source in settings.sources
                if source.venue in (None, row.venue)
                for symbol, factor in source.contract_sizes.items()
            }
        at_venue = sizes[row.venue, row.year]
        size = at_venue.get(identity.name) or at_venue.get("*") or Decimal(1)
        if size > 1 and identity.valuation == Valuation.UNKNOWN:
            yield replace(identity, valuation=Valuation.PRICED)
        elif identity.multiplier >= size > 1 and identity.valuation != Valuation.STATED:
            yield replace(identity, multiplier=EXACT.divide(identity.multiplier, size))
        else:
            yield identity
