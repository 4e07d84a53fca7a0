"""Stored rows, made ready for the fold: each source's settings applied, and ids turned into names."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cache

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from readers.currencies import MINOR_UNITS
from readers.schemas import ORDER_IDS
from recon.domain import charges, conventions, frames, identifying, trade_dates
from recon.domain.numbers import EXACT, PLACES, unit
from recon.domain.reference import Reference
from recon.domain.settings import FIRM, Settings, SourceSettings

# A name is an id with its kind and venue. The id leads, so that an index of names can be searched by id.
SEPARATOR = "\x1f"
# How far back a bust that names no id looks for its fill, in a record that has no order ids.
CANCELLED_WITHIN_DAYS = 14


class IdKind(StrEnum):
    """The letter that says, within a stored name, what kind of id it holds."""

    CLIENT_ORDER = "c"
    VENUE_ORDER = "v"
    KEY = "k"
    EXEC = "x"
    DAY = "d"  # Stands in for the order id of a row whose file has none.
    TIMESTAMP = "n"  # Stands in for the id of a fill that has none at all.


_MAJORS = {code: minor.major for code, minor in MINOR_UNITS.items()}
_LARGEST = Decimal("9" * 20)
_STREAM = ("venue", "source_side", "source")


@dataclass(frozen=True)
class Events:
    fills: pl.DataFrame  # frames.PREPARED_FILLS
    orders: pl.DataFrame  # frames.PREPARED_ORDERS

    def __add__(self, other: "Events") -> "Events":
        def union(mine: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
            return pl.concat([mine, theirs.join(mine, on="id", how="anti")]) if theirs.height else mine

        return Events(union(self.fills, other.fills), union(self.orders, other.orders))


def name(column: str | pl.Expr, kind: IdKind) -> pl.Expr:
    return pl.concat_str(column, pl.lit(SEPARATOR + kind), "venue")


def name_of(identifier: str, kind: IdKind, venue: str) -> str:
    return f"{identifier}{SEPARATOR}{kind}{venue}"


def units(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Decimal(38, PLACES)).to_physical()


def day(column: str) -> pl.Expr:
    return pl.col(column) // DAY_US


def prepare_orders(orders: pl.DataFrame, settings: Settings, reference: Reference) -> pl.DataFrame:
    """Takes stored order events with their batch's `received_us` and `counts` (false once withdrawn)."""
    orders = identifying.identified(_in_units_of_firms_fills(orders, settings), settings, reference.directory)
    return orders.with_columns(**_order_columns())[frames.PREPARED_ORDERS.names()]


@cache
def _order_columns() -> dict[str, pl.Expr]:
    return {
        "client": name("client_order_id", IdKind.CLIENT_ORDER),
        "orig": name("orig_client_order_id", IdKind.CLIENT_ORDER),
        "venue_name": name("venue_order_id", IdKind.VENUE_ORDER),
        "key_name": name("key", IdKind.KEY),
        "qty": units("qty"),
        "currency": pl.col("currency").replace(_MAJORS),
        # An inferred order bears the time of the firm's first fill, and the venue's first may be earlier.
        "valid_us": pl.when("inferred").then(day("valid_us") * DAY_US).otherwise("valid_us"),
    }


def prepare_fills(fills: pl.DataFrame, links: pl.DataFrame, settings: Settings, reference: Reference) -> pl.DataFrame:
    """Takes stored fills with the facts of their batches, and the links that name them."""
    fills = fills.with_columns(
        seen_us="valid_us", blur_us=pl.lit(0, pl.Int64), borrows_key=False, minor_places=pl.lit(0, pl.Int8)
    )
    if settings.sources and fills.height:
        streams = fills.partition_by(_STREAM, as_dict=True)
        fills = pl.concat(_as_source(rows, settings.source(*stream)) for stream, rows in streams.items())
    fills = identifying.identified(fills, settings, reference.directory)
    fills = _with_terms(_in_major_units(fills).with_columns(firm=pl.col("source_side") == FIRM), settings, reference)
    fills = _by_day(fills.with_columns(trade_date=trade_dates.trade_date(settings)))
    return fills.hstack(_links_of(fills, links)).with_columns(**_fill_columns())[frames.PREPARED_FILLS.names()]


def _links_of(fills: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    if links.is_empty():
        return links[["linked", "teaches"]].clear(fills.height)
    return fills[["id"]].join(links.rename({"fill_id": "id"}), "id", "left", maintain_order="left").drop("id")


@cache
def _fill_columns() -> dict[str, pl.Expr]:
    """Made once, since on a live round's few rows Polars takes longer to build these than to work them out."""
    amends = pl.col("action") != "new"
    anonymous = pl.all_horizontal(pl.col(ORDER_IDS).is_null()) & pl.col("day_name").is_null()
    point = pl.col("price").str.find(".", literal=True)
    return {
        "client": name("client_order_id", IdKind.CLIENT_ORDER),
        "venue_name": name("venue_order_id", IdKind.VENUE_ORDER),
        "key_name": name("key", IdKind.KEY),
        "linked": name("linked", IdKind.KEY),
        "ref_exec_id": pl.when(amends).then(pl.coalesce("ref_exec_id", "supersedes")),
        "found_by_exec_id": amends | pl.col("supersedes").is_not_null() | anonymous | pl.col("borrows_key"),
        "qty": units("qty"),
        "price": units("price"),
        "decimals": (pl.col("price").str.len_bytes() - point - 1).fill_null(0).cast(pl.Int8),
        "stamp_us": pl.col("valid_us"),
    }


def _by_day(fills: pl.DataFrame) -> pl.DataFrame:
    """A row whose file has no order ids, or only its sender's own, is filed by its date and instrument."""
    if not fills["no_order_ids"].any():
        return fills.with_columns(no_order_ids=False, day_name=pl.lit(None, pl.String))
    is_by_day = pl.col("no_order_ids").fill_null(False) & ~pl.col("borrows_key")
    label = pl.concat_str(pl.col("trade_date").cast(pl.String), "symbol", separator=" ")
    return fills.with_columns(
        pl.when(~is_by_day).then(pl.col(ORDER_IDS)).name.keep(),
        no_order_ids=is_by_day,
        day_name=pl.when(is_by_day).then(name(label, IdKind.DAY)),
    )


def _with_terms(fills: pl.DataFrame, settings: Settings, reference: Reference) -> pl.DataFrame:
    fills = charges.stated(fills).with_columns(
        pl.when("compared").then(pl.col("settle_date", "variant")).name.keep(), written_account="account"
    )
    learnt = reference.conventions
    negative = learnt.negative_streams(settings, fills)
    return conventions.with_firms_accounts(conventions.with_charges_negated(fills, negative), settings, learnt)


def _in_major_units(fills: pl.DataFrame) -> pl.DataFrame:
    if MINOR_UNITS.keys().isdisjoint(fills["currency"].unique()):
        return fills
    factors = {code: str(minor.factor) for code, minor in MINOR_UNITS.items()}
    places = {code: minor.places for code, minor in MINOR_UNITS.items()}
    return _scaled(fills, "price", pl.col("currency").replace_strict(factors, default="1")).with_columns(
        pl.col("currency").replace(_MAJORS),
        minor_places=pl.col("currency").replace_strict(places, default=pl.col("minor_places"), return_dtype=pl.Int8),
    )


def _in_units_of_firms_fills(orders: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Orders are counted as the firm counts its fills, so `contract_sizes` on its side scales both."""
    names = {source.name for source in settings.sources if source.side == FIRM and source.contract_sizes}
    if not names or orders.is_empty():
        return orders
    pieces = []
    for (venue, sized), rows in orders.group_by("venue", pl.col("qty").is_not_null(), maintain_order=True):
        sources = (settings.source(str(venue), FIRM, name) for name in sorted(names, key=lambda name: name or ""))
        source = next((source for source in sources if source.contract_sizes), None)
        if source and sized and source.order_size == "quantity":
            rows = _scaled(rows, "qty", _by_symbol(source.contract_sizes))
        pieces.append(rows)
    return pl.concat(pieces)


def _by_symbol(factors: dict[str, Decimal]) -> pl.Expr:
    as_text = {symbol: str(factor) for symbol, factor in factors.items()}
    return pl.col("symbol").fill_null("*").replace_strict(as_text, default=as_text.get("*", "1"))


def _as_source(fills: pl.DataFrame, source: SourceSettings) -> pl.DataFrame:
    fills = identifying.without_scaled_evidence(fills, source)
    for rule in source.id_rules:
        fills = fills.with_columns(rule.applied(pl.col(rule.field)).replace("", None))
    for column, factors in (("qty", source.contract_sizes), ("price", source.price_scales)):
        if factors:
            fills = _scaled(fills, column, _by_symbol(factors))
    if source.price_scales:
        # A scale of a hundredth on prices that are marked as pence is that very conversion.
        converts = (
            pl.lit(not source.minor_to_major)
            & (_by_symbol(source.price_scales).cast(pl.Float64) == 0.01)
            & pl.col("currency").is_in(list(_MAJORS))
        )
        fills = fills.with_columns(
            currency=pl.when(converts).then(pl.col("currency").replace(_MAJORS)).otherwise("currency")
        )
    if source.minor_to_major:
        fills = _in_major_units(fills)
    # `blur_us` widens a fill's window once it has its order; `seen_us` is a time by which that order existed.
    blur_us, later_us = {"execution": (0, 0), "order": (366 * DAY_US, SECOND_US), "day": (DAY_US // 2,) * 2}[
        source.summary_time
    ]
    return fills.with_columns(
        pl.col("symbol").replace(source.symbols),
        pl.col("currency").replace(source.currencies),
        seen_us=pl.col("valid_us") + later_us,
        blur_us=pl.lit(blur_us, pl.Int64),
        borrows_key=source.key_from_exec_id,
    )


def _scaled(fills: pl.DataFrame, column: str, factor: pl.Expr) -> pl.DataFrame:
    """Multiplies each distinct value once, in Python, which keeps both every digit and the decimals written."""
    fills = fills.with_columns(factor=factor)
    distinct = fills.select(column, "factor").unique()
    products = [_product(Decimal(value), Decimal(by)) for value, by in distinct.iter_rows()]
    scaled = distinct.with_columns(scaled=pl.Series(products, dtype=pl.String))
    return (
        fills.join(scaled, on=[column, "factor"], maintain_order="left")
        .with_columns(pl.col("scaled").alias(column))
        .drop("factor", "scaled")
    )


def _product(value: Decimal, factor: Decimal) -> str:
    product = EXACT.multiply(value, factor.normalize(EXACT))
    # A scale that pushes a number out of range is a wrong setting; held at the edge, it still shows as a break.
    if product and not (smallest := Decimal(unit(PLACES)).scaleb(-PLACES)) <= product.copy_abs() <= _LARGEST:
        product = min(max(product.copy_abs(), smallest), _LARGEST).copy_sign(product)
    return format(product, f".{min(PLACES, max(0, -int(product.as_tuple().exponent)))}f")


def _on_earlier_days(busts: pl.LazyFrame) -> pl.LazyFrame:
    """Each row as if it were of each day on which the fill that it cancels may have been made."""
    date = pl.col("day_name").str.head(10).str.to_date("%F", strict=False) - pl.duration(days="back")
    return (
        busts.with_columns(back=pl.int_ranges(1, CANCELLED_WITHIN_DAYS + 1))
        .explode("back", empty_as_null=False)
        .with_columns(
            day_name=date.cast(pl.String) + pl.col("day_name").str.slice(10),
            stamp_us=pl.col("stamp_us") - (pl.col("back") + 1) * DAY_US,
        )
    )


def mentions(events: Events, *by: str) -> pl.LazyFrame:
    """Each name that these rows use, with the symbol, the span of its use, and when a row first gave it to an order.

    Rows that share no name cannot affect each other, so this is all that is needed to find what to fold together.
    """
    keep = [*by, "symbol", "counts"]
    never = pl.lit(None, pl.Int64)
    span = (pl.col("stamp_us").min().alias("first_us"), pl.col("seen_us").max().alias("last_us"))

    def named(rows: pl.LazyFrame, columns: list[str], opens_us: pl.Expr = never) -> pl.LazyFrame:
        long = rows.with_columns(opens_us=opens_us).unpivot(columns, index=[*keep, "first_us", "last_us", "opens_us"])
        return long.drop("variable").rename({"value": "name"}).drop_nulls("name")

    ids = ["client", "venue_name", "key_name", "linked", "day_name"]
    given = [column for column in ids if events.fills[column].null_count() < events.fills.height] or ids[:1]
    found = [named(events.fills.lazy().group_by(*keep, *given).agg(*span), given)]
    if events.fills["found_by_exec_id"].any():
        own = pl.coalesce(name("exec_id", IdKind.EXEC), name(pl.col("stamp_us").cast(pl.String), IdKind.TIMESTAMP))
        rows = (
            events.fills.lazy()
            .filter("found_by_exec_id")
            .with_columns(own=own, target=name(pl.coalesce("ref_exec_id", "supersedes"), IdKind.EXEC))
        )
        found.append(named(rows.group_by(*keep, "own", "target").agg(*span), ["own", "target"]))
        by_figures = rows.filter(pl.col("action") == "bust", pl.col("ref_exec_id").is_null()).drop_nulls("day_name")
        found.append(named(_on_earlier_days(by_figures).group_by(*keep, "day_name").agg(*span), ["day_name"]))
    if events.orders.height:
        rows = events.orders.lazy().with_columns(first_us="valid_us", last_us="valid_us")
        follows = pl.col("orig").is_not_null()
        opens = pl.col("counts") & ((pl.col("status") == "accepted") | follows)
        # An acknowledgement gives a venue id to the order that it repeats, whose first fills may come before it.
        sent = ("client", "symbol", "side", "qty", "session", day("valid_us"))
        sent_us = pl.when(opens & ~follows, pl.col("venue_name").is_null()).then("valid_us").min().over(sent)
        found += [
            named(rows, ["client"], pl.when(opens).then("valid_us")),
            # A replace may give a new venue id to an order of an earlier day.
            named(rows, ["venue_name"], pl.when(opens & ~follows).then(pl.min_horizontal("valid_us", sent_us))),
            named(rows, ["orig", "key_name"]),
        ]
    return pl.concat(found)
