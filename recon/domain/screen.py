"""Settles in columns what most orders need: their stretches, their evident groups, and that none is over-filled.

A screen only ever confirms what `book.tie_out` would conclude, and leaves all else to it.
"""

from dataclasses import dataclass

import polars as pl

from recon.domain import states
from recon.domain.groups import AVERAGE_DECIMALS, BASIS_POINTS
from recon.domain.matching import LONG_STRETCH
from recon.domain.numbers import NOISE, ONE, PLACES

_TIMING = ("valid_us", "slack_us", "resolution_us")
_COLUMNS = ("row", "id", "qty", "price", "decimals", *_TIMING)
_LARGEST_QTY = 1e12 * ONE  # Sums of more might not fit in 128 bits.
# Averages are compared as floats here, so one near the edge of what is allowed is left to exact arithmetic.
_SAFE_SHARE, _FLOAT_ERROR = 0.99, 1e-13


@dataclass(frozen=True)
class Screened:
    matched: pl.DataFrame  # row, match_id, state: the fills of the stretches that are evident.
    knotted: pl.DataFrame  # row, stretch: the fills of the others, in order. Their groups have to be searched for.
    doubtful: pl.Series  # The books of which the screen says nothing.


def screen(fills: pl.DataFrame) -> Screened:
    """Takes one pairing's live fills, sorted by book and time, each with a `row` by which to name it."""
    rows = fills.with_columns(lead=_running(pl.when("firm").then("qty").otherwise(0 - pl.col("qty"))))
    doubtful = _doubtful_books(rows)
    rows = rows.select("firm", "book", *_COLUMNS, stretch=_stretch()).filter(~pl.col("book").is_in(doubtful.implode()))
    firm, exchange = _in_step(rows.filter("firm"), rows.filter(~pl.col("firm")))
    matched, failed = _confirm(firm, exchange)
    found = [matched]
    if len(failed):
        firm, exchange = (_among(side, failed) for side in (firm, exchange))
        sizes = _sizes(firm, exchange)
        # The matcher may cut a long stretch where running quantities meet, and then it could group otherwise.
        twins = sizes.filter(pl.col("fills") == pl.col("their_fills"), 2 * pl.col("fills") <= LONG_STRETCH)["stretch"]
        lines = sizes.filter(pl.col("fills") != pl.col("their_fills"), pl.col("parts") == 1)["stretch"]
        found.append(_confirm(*(_by_twin(_among(side, twins)) for side in (firm, exchange)))[0])
        found.append(_confirm(*_by_price(_among(firm, lines), _among(exchange, lines)))[0])
    knotted = _among(rows, failed).join(pl.concat(found[1:] or [matched.clear()]), on="row", how="anti")
    return Screened(pl.concat(found), knotted.select("row", "stretch").sort("row"), doubtful)


def _opens_book() -> pl.Expr:
    return pl.col("book").ne_missing(pl.col("book").shift())


def _running(qty: pl.Expr) -> pl.Expr:
    """The running total within each book. One sum over all the rows is far quicker than one for each book."""
    total = qty.cum_sum()
    return total - (total - qty).filter(_opens_book()).gather(_opens_book().cum_sum() - 1)


def _stretch() -> pl.Expr:
    """Cuts where `matching.stretches` does. `lead` is the firm's running quantity, less the exchange's."""
    # Each book's times are moved past those of the one before, so that no window reaches into another book.
    time = pl.col("book").cast(pl.Int128) * pl.lit(2**64, pl.Int128) + pl.col("valid_us")
    reach = pl.col("slack_us") + pl.col("resolution_us")
    window = pl.sum_horizontal(pl.max_horizontal(column, pl.col(column).shift()) for column in _TIMING[1:])
    pause = (
        (pl.col("valid_us").diff() > window)
        & ((time + reach).cum_max().shift() < time)
        & ((time - reach).cum_min(reverse=True) > time.shift())
    )
    return (_opens_book() | (pause & (pl.col("lead").shift() == 0))).cum_sum()


def _doubtful_books(rows: pl.DataFrame) -> pl.Series:
    """Those whose sides differ in total, that mix instruments or currencies, or whose quantities have float noise."""
    measured = rows.select(
        "book",
        size=pl.col("qty").cast(pl.Float64),
        gap=pl.col("lead").cast(pl.Float64).abs(),
        instrument=pl.col("symbol").hash() ^ pl.col("side").hash(1),
        currency=pl.when(pl.col("currency").is_not_null()).then(pl.col("currency").hash()),
    )
    books = (
        measured.with_columns(pl.col("book").set_sorted(), open_gap=pl.when(pl.col("gap") > 0).then("gap"))
        .group_by("book")
        .agg(
            pl.col("size").sum(),
            pl.col("gap").last(),
            pl.col("open_gap").min(),
            *((pl.col(column).min() != pl.col(column).max()).alias(column) for column in ("instrument", "currency")),
        )
    )
    noisy = pl.col("open_gap") * (NOISE // 10) < pl.col("size")
    return books.filter(
        pl.any_horizontal("instrument", "currency", noisy, pl.col("gap") > 0, pl.col("size") > _LARGEST_QTY)
    )["book"]


def _among(rows: pl.DataFrame, stretches: pl.Series) -> pl.DataFrame:
    return rows.filter(pl.col("stretch").is_in(stretches.implode()))


def _sizes(firm: pl.DataFrame, exchange: pl.DataFrame) -> pl.DataFrame:
    ours = firm.group_by("stretch").agg(fills=pl.len(), parts=pl.col("part").last() - pl.col("part").first() + 1)
    return ours.join(exchange.group_by("stretch").agg(their_fills=pl.len()), on="stretch")


# Each of the next three numbers the parts that might be groups, from 0 up, alike on both sides.


def _in_step(firm: pl.DataFrame, exchange: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every stretch has the same total on both sides, so one running quantity serves for all of them."""

    def numbered(side: pl.DataFrame, ours: pl.Series, theirs: pl.Series) -> pl.DataFrame:
        meets = theirs.gather(theirs.search_sorted(ours)) == ours
        return side.with_columns(part=meets.shift(fill_value=False).cum_sum())

    firm_total, exchange_total = firm["qty"].cum_sum(), exchange["qty"].cum_sum()
    return numbered(firm, firm_total, exchange_total), numbered(exchange, exchange_total, firm_total)


def _by_twin(side: pl.DataFrame) -> pl.DataFrame:
    return side.sort("stretch", "qty", "price", "row").drop("part").with_row_index("part")


def _by_price(firm: pl.DataFrame, exchange: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    both = pl.concat([firm, exchange]).sort("stretch", "price", "row")
    totals = both.group_by("stretch", "price").agg(pl.when("firm").then("qty").otherwise(0 - pl.col("qty")).sum())
    both = both.join(totals.filter(pl.col("qty") != 0), on="stretch", how="anti", maintain_order="left")
    both = both.with_columns(part=pl.struct("stretch", "price").rle_id())
    return both.filter("firm"), both.filter(~pl.col("firm"))


def _confirm(firm: pl.DataFrame, exchange: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The fills of the stretches whose every part is a pair or a run of one side's, and the other stretches."""
    parts = _described(firm).hstack(_described(exchange).rename(lambda column: f"their_{column}"))
    ours, theirs = pl.col("fills") > 1, pl.col("their_fills") > 1
    is_pair = (pl.col("qty") == pl.col("their_qty")) & (pl.col("price") == pl.col("their_price"))
    holds = (
        pl.when(~ours & ~theirs)
        .then(is_pair & _is_within("", "their_"))
        .when(~ours)
        .then(_is_within("", "their_") & _is_average("", "their_"))
        .otherwise(~theirs & _is_within("their_", "") & _is_average("their_", ""))
    )
    crossed = _among(parts.select("stretch", theirs).filter("their_fills"), parts.filter(ours)["stretch"])
    failed = pl.concat([parts.select(pl.col("stretch").filter(~holds))["stretch"], crossed["stretch"]]).unique()
    state = pl.when(ours | theirs).then(pl.lit(states.ONE_TO_MANY)).otherwise(pl.lit(states.ONE_TO_ONE))
    groups = parts.select(match_id="id", state=state, holds=~pl.col("stretch").is_in(failed.implode()))
    matched = pl.concat(side.select("row").hstack(groups[side["part"]]) for side in (firm, exchange))
    return matched.filter("holds").drop("holds"), failed


def _described(side: pl.DataFrame) -> pl.DataFrame:
    """One row for each part: its first fill, the timing of its last, and its totals."""
    part = pl.col("part")
    size, price = pl.col("qty").cast(pl.Float64), pl.col("price").cast(pl.Float64)
    totals = (
        side.select(part.set_sorted(), "decimals", size=size, notional=size * price, gross=size * price.abs())
        .group_by("part", maintain_order=True)
        .agg(pl.col("size", "notional", "gross").sum(), pl.col("decimals").max(), fills=pl.len())
    )
    ends = totals["fills"].cum_sum()
    first = side.select("id", "stretch", "qty", "price", *_TIMING)[ends - totals["fills"]]
    last = side.select(pl.col(_TIMING).name.prefix("last_"))[ends - 1]
    return first.hstack(last).hstack(totals)


def _is_within(one: str, many: str) -> pl.Expr:
    """Whether the single fill of one side is stamped in the span of the other side's. Each is named by its prefix."""

    def window(end: str) -> pl.Expr:
        return pl.sum_horizontal(pl.max_horizontal(one + column, end + column) for column in _TIMING[1:])

    first, last = many, many + "last_"
    return pl.col(one + "valid_us").is_between(
        pl.col(first + "valid_us") - window(first), pl.col(last + "valid_us") + window(last)
    )


def _is_average(one: str, many: str) -> pl.Expr:
    decimals = pl.max_horizontal(one + "decimals", (pl.col(many + "decimals") + 2).clip(upper_bound=AVERAGE_DECIMALS))
    notional = pl.col(many + "notional")
    rounding = pl.lit(10.0).pow(PLACES - decimals.cast(pl.Float64)) * pl.col(many + "size")
    allowed = pl.max_horizontal(pl.min_horizontal(rounding, notional.abs() / BASIS_POINTS), notional.abs() / NOISE)
    return (pl.col(one + "notional") - notional).abs() <= _SAFE_SHARE * allowed - _FLOAT_ERROR * pl.col(many + "gross")


def maybe_over_filled(fills: pl.DataFrame, versions: pl.DataFrame) -> pl.Series:
    """Books in which a source's running quantity passes the version in force at some fill's own time."""
    ever = versions.group_by("book").agg(pl.col("from_us").min(), pl.col("qty").first(), changes=pl.len() - 1)
    # A sum too large for 128 bits turns negative.
    beyond = pl.col("from_us").is_null() | (pl.col("running") > pl.col("qty")) | (pl.col("running") < 0)
    found = [fills["book"].clear()]
    for record in fills.select("firm", "source", "book", "valid_us", "qty").partition_by("firm", "source"):
        rows = record.select("book", "valid_us", running=_running(pl.col("qty")))
        rows = rows.join(ever, on="book", maintain_order="left")
        unchanged = rows.filter(pl.col("changes") == 0, beyond | (pl.col("valid_us") < pl.col("from_us")))
        changed = rows.filter(pl.col("changes") > 0).select("book", "valid_us", "running")
        changed = changed.join_asof(versions, left_on="valid_us", right_on="from_us", by="book", check_sortedness=False)
        found += [unchanged["book"], changed.filter(beyond)["book"]]
    return pl.concat(found).unique()
