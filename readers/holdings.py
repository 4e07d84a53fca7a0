"""Statements of positions, and the rows of a statement of trades that move a position without being trades."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from readers import columns, schemas
from readers.derived import with_instrument
from readers.options import ReadOptions
from readers.questions import Question, Unanswered
from readers.spec import Column, Spec
from readers.values.numbers import is_negative, is_zero

_INSTRUMENT = [column.name for column in columns.INSTRUMENT]

# Each kind of adjustment, by the words that statements have for it.
KINDS = {
    "split": "split",
    "assignment": "assign",
    "exercise": "exercis",
    "expiry": "expir",
    "transfer": "transfer|journal|receive.?deliver|^receive$|^send$|deposit|withdraw",
    "corporate-action": "merger|spin.?off|corporate.?action|stock div|(symbol|name) change",
}
ANY_KIND = "|".join(KINDS.values())
_OUTWARD = r"\bout\b|withdraw|^send$|^deliver"

qty, side = pl.col("qty"), pl.col("long_short")


def _negated(number: pl.Expr) -> pl.Expr:
    return pl.when(is_zero(number)).then(number).otherwise("-" + number.str.strip_prefix("-"))


def _derive_holdings(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    if frame["short_qty"].count() and not frame["long_qty"].count():
        frame = frame.with_columns(long_qty="qty")  # With no column for the net, that of longs stands in for it.
    long, short = (pl.when(~is_zero(pl.col(name))).then(name) for name in ("long_qty", "short_qty"))
    has_two_columns = pl.col("long_qty").is_not_null() | pl.col("short_qty").is_not_null()
    net = (long.cast(pl.Decimal(38, 18)).fill_null(0) - short.cast(pl.Decimal(38, 18)).abs().fill_null(0)).cast(
        pl.String
    )
    signed = pl.when(side == "short").then(_negated(qty)).otherwise(qty)
    return with_instrument(frame).with_columns(
        qty=pl.when(has_two_columns).then(net.str.replace(r"\.?0{1,18}$", "")).otherwise(signed).replace("", "0")
    )


def _without_lots(rows: pl.DataFrame) -> pl.DataFrame:
    """A report may list each holding, and then the lots that make it up."""
    is_lot = (pl.col("level") == "lot").fill_null(False)
    return rows.filter(~is_lot | is_lot.all().over("date", "account", "symbol")) if rows["level"].count() else rows


POSITIONS = Spec(
    "positions",
    (
        Column(
            "date",
            "day",
            required=True,
            spellings="as of date, as of, position date, report date, business date, statement date, cob date, cob, "
            "valuation date, holding date, stichtag",
            loose_spellings="trade date, process date, run date, datum",
        ),
        replace(columns.ACCOUNT, spellings=f"{columns.ACCOUNT.spellings}, client account id"),
        replace(columns.SYMBOL, may_be_empty=True, last_spellings="isin, cusip, sedol, description"),
        Column(
            "qty",
            "number",
            required=True,
            may_be_empty=True,
            spellings="quantity, position, net position, net qty, net quantity, position qty, trade date quantity, "
            "trade date position, closing position, closing quantity, shares, holding, bestand",
            loose_spellings="pos, units, contracts, lots, size, balance, nominal",
            last_spellings="long qty, long quantity, long",
        ),
        Column(
            "long_short",
            "choice",
            spellings="l/s, long or short, side, position side, direction, b/s, buy/sell",
            choices={"long": "l, buy, b", "short": "s, sell, ss", "flat": "f"},
        ),
        Column("long_qty", "number", spellings="long quantity, long, long position", is_rare=True),
        Column("short_qty", "number", spellings="short quantity, short, short position", is_rare=True),
        Column(
            "price",
            "number",
            spellings="close price, closing price, mark price, market price, settlement price, settle price, px",
            loose_spellings="mark, close, last, last price, settle, kurs",
            is_lenient=True,
            is_rare=True,
        ),
        replace(columns.CURRENCY, spellings=f"{columns.CURRENCY.spellings}, currency primary"),
        Column("amount", "number", spellings="market value, position value, mkt value", is_lenient=True, is_rare=True),
        Column(
            "level",
            "choice",
            spellings="level of detail, data discriminator",
            choices={"lot": "", "summary": ""},
            is_lenient=True,
            is_rare=True,
        ),
        *columns.INSTRUMENT,
    ),
    _derive_holdings,
    (
        (qty.is_null(), "qty is empty"),
        (pl.col("symbol").is_null() & ~is_zero(qty), "symbol is empty"),
        ((side == "long") & is_negative(qty), "qty is negative, though the row says long"),
        ((side == "flat") & ~is_zero(qty), "it has a quantity, though the row says flat"),
        columns.BAD_MULTIPLIER,
    ),
    titles="(?i)position|holding|portfolio",
    finish=_without_lots,
)


def once_each(chunks: Iterable[pl.DataFrame], options: ReadOptions) -> None:
    """Asks about a holding that a file has twice, since that may be two lots or one row repeated."""
    if options.add_repeated_holdings:
        return
    rows = pl.concat([schemas.HOLDINGS.to_frame().with_columns(level=pl.lit("")), *chunks], how="diagonal")
    key = ["date", "account", "symbol", *_INSTRUMENT, "currency", "is_short"]
    held = rows.filter(~is_zero(qty), pl.col("level").ne_missing("lot")).with_columns(is_short=is_negative(qty))
    repeats = held.filter(pl.struct(key).is_duplicated())
    if repeats.height:
        same = repeats.join(repeats.head(1), on=key, how="semi", nulls_equal=True)
        first, second = same["line"].head(2)
        problem = f"lines {first} and {second} both hold {same['symbol'][0]} in one account on {same['date'][0]}"
        advice = "if they are separate lots, set `add_repeated_holdings`; otherwise take one out"
        raise Unanswered(Question("add_repeated_holdings", problem, advice))


def _as_adjustments(rows: pl.DataFrame) -> pl.DataFrame:
    word = pl.col("kind")
    kind = pl.coalesce(pl.when(word.str.contains(pattern)).then(pl.lit(name)) for name, pattern in KINDS.items())
    has_direction = pl.col("side").is_not_null() | is_negative(qty)
    is_outward = (
        pl.when(pl.col("side").is_not_null()).then(pl.col("side") == "sell").otherwise(word.str.contains(_OUTWARD))
    )
    local_day = ((pl.col("valid_us") + pl.col("utc_offset_s").fill_null(0) * SECOND_US) // DAY_US).cast(pl.Date)
    return (
        rows.filter(~is_zero(qty), pl.col("symbol").ne_missing(pl.col("currency")))
        .with_columns(
            kind=kind,
            date=pl.coalesce("trade_date", local_day),
            closes=~has_direction & kind.is_in(["assignment", "exercise", "expiry"]),
            qty=pl.when(is_outward).then(_negated(qty)).otherwise(qty),
        )
        .select(schemas.ADJUSTMENTS.names())
    )


# Its columns have the names of those of fills, since its rows are found among them.
ADJUSTING_ROWS = Spec(
    "adjustments",
    (
        *(
            columns.VENUE,
            columns.SYMBOL,
            columns.TIME,
            columns.DATE,
            columns.TRADE_DATE,
            columns.ACCOUNT,
            columns.CURRENCY,
        ),
        replace(columns.SIDE, required=False, is_lenient=True),
        Column("qty", "number", required=True),
        Column("kind"),
        *columns.INSTRUMENT,
    ),
    finish=_as_adjustments,
    is_by_day=True,
)


def adjusting(set_aside: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Of rows that are no trades, those that name a kind of adjustment, an instrument and a quantity."""
    if "qty" in set_aside and "symbol" in set_aside:
        moves = pl.col("non_trade").str.contains(ANY_KIND) & pl.col("symbol").str.contains(r"\w")
        rows = set_aside.filter(moves, qty.str.contains("[1-9]"))
        if rows.height:
            named = [column.name for column in ADJUSTING_ROWS.columns if column.name in rows]
            yield rows.select("line", *named, kind="non_trade")
