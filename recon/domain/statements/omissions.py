"""What a file says of the earlier rows that it omits.

A file that repeats earlier rows is either their list sent again, or an extract of it: a stretch of time, or some
venues, accounts, symbols or one side. An extract omits many rows for one reason. A list that is sent again omits few.
"""

from enum import StrEnum

import polars as pl

from readers.schemas import ORDER_IDS
from recon.domain.statements.corrected_rows import DAY, EXECUTION, differ, is_retimed
from recon.domain.statements.restating import RECORD

# "Few" is one trade, or up to this many if the file repeats this many rows for each.
_FEW = 10
_WHOSE = ("venue", "source", "account")
_WHAT = ("symbol", "side")


class Verdict(StrEnum):
    TAKEN_OUT = "taken-out"
    IN_DOUBT = "in-doubt"  # It still counts, but cannot tie out until someone says which file is right.
    NOT_COVERED = "not-covered"  # The file is an extract, so it still counts.


def with_identities(new: pl.DataFrame, earlier: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds `same` to outlined rows, which is equal for each file's row of one execution."""
    # One export may have a column that the other lacks.
    given = [name for name in (*ORDER_IDS, "account") if new[name].count() and earlier[name].count()]
    unnamed = pl.col("exec_id").is_null()
    content = pl.when(unnamed).then(pl.struct("valid_us", "qty", "price").hash()).alias("content")
    nth = pl.when(unnamed).then(pl.int_range(pl.len()).over("file_id", "same")).alias("nth")
    rows = pl.concat([new, earlier]).with_columns(same=pl.struct(*DAY, "exec_id", *given, *_WHAT, content).hash())
    if rows["exec_id"].has_nulls():
        rows = rows.with_columns(same=pl.struct("same", nth).hash())
    return rows[: new.height], rows[new.height :]


def judged(new: pl.DataFrame, earlier: pl.DataFrame, is_whole: bool) -> pl.DataFrame:
    """The earlier rows that the new file omits, each with a `verdict`, but for those that a rolling window has passed.

    Both have identities. `stands` is false for an earlier row that another file has replaced: it is no evidence, but
    is judged too, since that file may be withdrawn.
    """
    is_repeated = pl.col("same").is_in(new["same"].implode())
    verdicts = _by_evidence(new, earlier.filter(is_repeated.any().over("file_id")))
    omitted = earlier.filter(~is_repeated).join(verdicts, on="same", how="left", maintain_order="left")
    if is_whole:
        days = new.select(*DAY, "account", is_covered=True).unique()
        omitted = omitted.join(days, on=[*DAY, "account"], how="left", nulls_equal=True, maintain_order="left")
        verdict = pl.when("is_covered").then(_lit(Verdict.TAKEN_OUT)).otherwise("verdict")
        omitted = omitted.with_columns(verdict=verdict).drop("is_covered")
    return omitted.drop_nulls("verdict")


def dropped_amendments(
    repeated: pl.DataFrame, own: pl.DataFrame, earlier: pl.DataFrame, is_whole: bool
) -> pl.DataFrame:
    """The earlier busts and corrections that a list drops, though it repeats their fills and goes on past them."""
    is_spanned = pl.col("valid_us") < repeated.select(pl.col("valid_us").max()).to_series()
    if is_whole:
        is_spanned |= pl.col("trade_date").is_in(repeated["trade_date"].implode())
    targets = repeated.select(*RECORD, ref_exec_id="exec_id")
    named = earlier.filter(is_spanned).join(targets, on=targets.columns, how="semi")
    return named.join(own, on=targets.columns, how="anti")


def _by_evidence(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    listed = _in_order(earlier).with_columns(is_repeated=pl.col("same").is_in(new["same"].implode()))
    repeated, omitted = listed.filter("is_repeated"), listed.filter(~pl.col("is_repeated"))
    if omitted.is_empty():
        return pl.DataFrame(schema={"same": pl.UInt64, "verdict": pl.String})
    added = new.join(listed, on="same", how="anti")
    omitted = _with_reasons(_with_trades(omitted, new), new, repeated, added)
    few = min(_FEW, max(1, repeated.height // _FEW))

    has_moved_on = added.select((pl.col("valid_us") >= listed.select(pl.col("valid_us").max()).item()).any()).item()
    passed = pl.col("trade_date") < new.select(pl.col("trade_date").min()).item()
    # A window that has moved on loses rows at its start. One trade from the start of a long day is less likely so.
    if has_moved_on and (repeated.height < _FEW or _trades(omitted.filter("before")) > 1):
        passed |= pl.col("before")
    unseen = omitted.filter(passed)
    open_rows = omitted.filter(~passed)
    not_covered = [unseen.clear() if has_moved_on else unseen]
    reasons = (*(f"other_{name}" for name in (*_WHOSE, *_WHAT)), "before", "after")
    while _trades(largest := max((open_rows.filter(reason) for reason in reasons), key=_trades)) > few:
        not_covered.append(largest)
        open_rows = open_rows.join(largest, on="same", how="anti")

    count = _trades(open_rows)
    # A file of corrected rows alone lists nothing but them.
    is_list = has_unchanged(new, earlier) or count * _FEW <= repeated.height
    is_sure = ~pl.any_horizontal("before", "after", "no_order_ids", *(f"other_{name}" for name in _WHOSE))
    for name in _WHAT:
        if new[name].n_unique() == 1:
            is_sure &= ~pl.col(f"other_{name}")
    is_sure &= count * 2 <= repeated.height
    verdict = pl.when(is_sure).then(_lit(Verdict.TAKEN_OUT)).otherwise(_lit(Verdict.IN_DOUBT))
    if not is_list or count > repeated.height:
        verdict = _lit(Verdict.NOT_COVERED)
    kept = (rows.select("same", verdict=_lit(Verdict.NOT_COVERED)) for rows in not_covered)
    return pl.concat([open_rows.select("same", verdict=verdict), *kept])


def _in_order(earlier: pl.DataFrame) -> pl.DataFrame:
    """Each execution once, with its `place` in time. Rows of one moment keep their file's order, read oldest first."""
    is_newest_first = (pl.col("valid_us").first() > pl.col("valid_us").last()).over("file_id")
    return (
        earlier.with_columns(pl.col("stands").any().over("same"))
        .sort("valid_us", "file_id", pl.when(is_newest_first).then(-pl.col("id")).otherwise("id"))
        .unique("same", keep="first", maintain_order=True)
        .with_row_index("place")
    )


def _with_trades(omitted: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """An order that is gone altogether is one trade, however many fills it had."""
    order = pl.concat_str("venue", pl.coalesce(ORDER_IDS), separator="\t")
    is_gone = ~order.is_in(new.select(order.unique()).to_series().implode()) & ~pl.col("no_order_ids")
    return omitted.with_columns(trade=pl.when(is_gone).then(order.hash()).otherwise("same"))


def _trades(omitted: pl.DataFrame) -> int:
    return omitted.filter("stands")["trade"].n_unique()


def _with_reasons(
    omitted: pl.DataFrame, new: pl.DataFrame, repeated: pl.DataFrame, added: pl.DataFrame
) -> pl.DataFrame:
    """Adds a column for each reason for which an extract would omit a row."""
    first_us, last_us = new.select(first=pl.col("valid_us").min(), last=pl.col("valid_us").max()).row(0)
    # A row in which the symbol, side or account was corrected, or with no exec id a figure, is omitted and added.
    named = omitted.join(
        added.drop_nulls("exec_id"), [*DAY, "exec_id", *ORDER_IDS, "valid_us"], "semi", nulls_equal=True
    )
    revised = pl.concat([named, omitted.join(added, on=EXECUTION, how="semi", nulls_equal=True)])["same"]
    is_gone = ~pl.col("same").is_in(revised.implode())

    def is_other(name: str) -> pl.Expr:
        if not (new[name].count() and omitted[name].count()):
            return pl.lit(False)
        return is_gone & ~pl.col(name).is_in(new[name].unique().implode(), nulls_equal=True)

    return omitted.with_columns(
        **{f"other_{name}": is_other(name) for name in (*_WHOSE, *_WHAT)},
        before=is_gone & (pl.col("valid_us") <= first_us) & (pl.col("place") < repeated["place"][0]),
        after=is_gone & (pl.col("valid_us") >= last_us) & (pl.col("place") > repeated["place"][-1]),
    )


def has_unchanged(new: pl.DataFrame, earlier: pl.DataFrame) -> bool:
    """Whether it repeats any row as that stands."""
    # Of a file with no order ids, the stretch that the new one spans has just been replaced, changed or not.
    latest = earlier.filter(pl.col("stands") | pl.col("no_order_ids"))
    pairs = new.join(latest, on="same", suffix="_other")
    return not pairs.select((differ() | is_retimed()).all()).item()


def _lit(verdict: Verdict) -> pl.Expr:
    return pl.lit(verdict.value)
