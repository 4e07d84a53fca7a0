"""Which stored books have to be folded together with some rows.

Books that share no name cannot affect each other. Ids come round again, often daily, so sharing a name is not
enough either: a book matters if it used the name at about that time or later, or if it might still own it.
"""

import polars as pl

from journal.domain.time import DAY_US
from recon.domain.chains import SKEW_US
from recon.domain.events import Events, day, mentions
from recon.domain.settings import EXCHANGE, FIRM

_LAST_DAY = 2**31 - 1


def questions(rows: Events, arriving: bool) -> pl.DataFrame:
    """For each name and symbol, the days that matter. An arriving row can also change what was stored after it."""
    last_day = pl.lit(_LAST_DAY, pl.Int64) if arriving else (pl.col("last_us") + SKEW_US) // DAY_US
    return (
        mentions(rows)
        .group_by("name", "symbol")
        .agg(pl.col("first_us", "opens_us").min(), pl.col("last_us").max(), pl.col("counts").all())
        .with_columns(from_day=(pl.col("first_us") - SKEW_US) // DAY_US, to_day=last_day)
        .collect()
    )


def contemporaries(asked: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """The aliases that were in use on the days asked about, each beside its question."""
    return asked.join(aliases, on="name", suffix="_book").filter(
        pl.col("last_day") >= pl.col("from_day"), pl.col("first_day") <= pl.col("to_day")
    )


def unanswered(asked: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """The names that no order of their symbol had taken on the day, so that an older one may own them."""
    that_day = pl.col("opened_us").is_between(pl.col("first_us") // DAY_US * DAY_US, pl.col("first_us"))
    answered = found.filter(pl.col("counts"), pl.col("symbol") == pl.col("symbol_book"), that_day)
    opened = (pl.col("opens_us") <= pl.col("first_us")).fill_null(False)
    return asked.filter(~(opened & pl.col("counts"))).join(answered, on=["name", "symbol"], how="anti")


def predecessors(asked: pl.DataFrame, aliases: pl.DataFrame) -> pl.Series:
    """The latest older order of each symbol, and enough others to tell whether the name is one order's or several's.

    Old strays matter too: they may have been waiting for this link, and new ones with their id join them.
    """
    older = asked.join(aliases, on="name", suffix="_book")
    orders = older.filter(pl.col("opened_us") <= pl.col("first_us"), ~pl.col("by_exec_id"))
    recency = pl.col("opened_us").rank("min", descending=True)
    latest_of_symbol = (recency.over("name", "symbol", "symbol_book") == 1) & (
        pl.col("symbol") == pl.col("symbol_book")
    )
    wanted = orders.filter(latest_of_symbol.fill_null(False) | (recency.over("name", "symbol") <= 2))["book_id"]
    return pl.concat([wanted, older.filter(pl.col("opened_us").is_null())["book_id"]])


def named_fills(fills: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Each exec id that these rows name, with what a fill must be like to be the one meant. Null is no condition."""
    amends, borrows = pl.col("action") != "new", pl.col("borrows_key")
    own = pl.when(borrows | amends).then("exec_id")
    named = fills.filter("found_by_exec_id").with_columns(named=pl.coalesce("ref_exec_id", "supersedes", own))
    named = named.drop_nulls("named").with_columns(day=day("stamp_us"))
    alike = ["venue", "firm", "source", "symbol", "day"]
    may_be_amended = (pl.col("action") != "bust") & pl.col("exec_id").ne_missing(pl.col("ref_exec_id"))
    targets = (
        known[[*alike[:-1], "exec_id", "ref_exec_id", "action", "counts", "replaced", "stamp_us"]]
        .filter(pl.col("exec_id").is_in(named["named"].implode()), "counts", ~pl.col("replaced"), may_be_amended)
        .select(*alike[:-1], day=day("stamp_us"), named="exec_id", has_target=True)
        .unique()
    )
    # Exec ids come round again, and an amendment that names a fill of its own day can mean no earlier one.
    is_plain, only_borrows = amends & pl.col("supersedes").is_null(), ~amends & pl.col("supersedes").is_null()
    since_day = pl.when(is_plain & pl.col("has_target")).then("day").when(only_borrows).then(pl.col("day") - 2)
    return named.join(targets, on=[*alike, "named"], how="left").select(
        "venue",
        "named",
        since_day=since_day,
        until_day=pl.when(pl.col("supersedes").is_null()).then(pl.col("day") + 2),
        only_side=pl.when(~borrows).then(pl.when("firm").then(pl.lit(FIRM)).otherwise(pl.lit(EXCHANGE))),
        only_symbol=pl.when(is_plain, ~borrows).then("symbol"),
    )


def is_within_reach() -> pl.Expr:
    """For stored fills, each beside a row of `named_fills`."""
    tests = (
        day("valid_us") >= pl.col("since_day"),
        day("valid_us") <= pl.col("until_day"),
        pl.col("source_side") == pl.col("only_side"),
    )
    return pl.all_horizontal(test.fill_null(True) for test in tests)
