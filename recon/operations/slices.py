"""Beside a statement, a large load is dealt into rounds by instrument, so that each round holds whole days.

Instruments fall into bins by the first letters of their symbols, on which the spellings of one instrument agree.
A row whose symbol misleads is still folded with the right books, only later.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple
from zlib import crc32

import polars as pl
from django.db.models.functions import Length

from journal import bulk
from journal.batches import PART_ROWS
from journal.models import Row
from journal.spool import Spool
from recon.domain.events import Events
from recon.models import Book, ChildFill, OrderEvent, Work
from recon.operations import rounds
from recon.queries.stored import View

BINS = 1024
_LETTERS = 3
_ROWS_READ_AT_ONCE = 200_000


class Slice(NamedTuple):
    arrivals: Events
    book_ids: pl.Series  # Those that are due.
    later: list[Work]  # With what is left of each.


def first(view: View, work: list[Work], now_us: int, at_hand: Spool | None) -> Slice:
    """The stored rows and the due books of as many bins as make a round."""
    listed = Book.objects.filter(due_us__lte=now_us).values_list("id", "symbol", Length("states"))
    due = pl.DataFrame(list(listed), {"id": pl.Int64, "symbol": pl.String, "rows": pl.Int64}, orient="row")
    total = sum(item.rows for item in work) + int(due["rows"].sum())
    if total <= rounds.ROWS_PER_ROUND and not any(item.first_bin for item in work):
        return Slice(rounds.read(view, work, [], at_hand), due["id"], [])
    due = due.with_columns(bin=_bins(due["symbol"]))
    end = _end_of_round(work, due, total)
    fills, orders = (_rows_before(end, model, work, at_hand) for model in (ChildFill, OrderEvent))
    for item in work:
        item.first_bin = max(item.first_bin, end)
    return Slice(view.prepared(fills, orders), due.filter(pl.col("bin") < end)["id"], work if end < BINS else [])


def _bins(symbols: pl.Series) -> pl.Series:
    """Whatever has no symbol comes last, when the fills that it may name are there."""
    distinct = symbols.unique().drop_nulls()
    starts = distinct.str.to_uppercase().str.replace_all(r"\W", "").str.head(_LETTERS)
    bins = pl.Series([crc32(start.encode()) % BINS for start in starts], dtype=pl.Int64)
    return symbols.replace_strict(distinct, bins, default=BINS - 1, return_dtype=pl.Int64).fill_null(BINS - 1)


def _end_of_round(work: list[Work], due: pl.DataFrame, total: int) -> int:
    """Takes each file's rows to be spread evenly over the bins that it has left."""
    if total <= rounds.ROWS_PER_ROUND:
        return BINS
    wanted = total / ceil(total / rounds.ROWS_PER_ROUND)
    due_rows = dict(due.group_by("bin").agg(pl.col("rows").sum()).iter_rows())
    joining: dict[int, float] = defaultdict(float)
    for item in work:
        joining[item.first_bin] += item.rows / (BINS - item.first_bin)
    rows = per_bin = 0.0
    for number in range(BINS):
        per_bin += joining[number]
        rows += per_bin + due_rows.get(number, 0)
        if rows >= wanted:
            return number + 1
    return BINS


def _rows_before(end: int, model: type[Row], work: list[Work], at_hand: Spool | None) -> pl.DataFrame:
    """Takes the rows off each item's count, too."""
    pieces = [bulk.schema_of(model).to_frame()]
    for items in _a_few_parts([item for item in work if item.part and item.part.table == model.LOG_NAME]):
        rows = rounds.rows_of(model, items, [], at_hand)
        rows = rows.filter(_bins(rows["symbol"]).is_between(items[0].first_bin, end, "left"))
        part_ids = pl.Series(sorted({item.part_id for item in items}))
        parts = rows.select("venue", part=part_ids.gather(part_ids.search_sorted(rows["id"], side="right") - 1))
        taken = {(part, venue): count for part, venue, count in parts.group_by("part", "venue").len().iter_rows()}
        for item in items:
            item.rows = max(0, item.rows - taken.get((item.part_id, item.venue), 0))
        pieces.append(rounds.detached(rows))
    return bulk.compact(pl.concat(pieces, rechunk=True))


def _a_few_parts(work: list[Work]) -> Iterator[list[Work]]:
    """Parts that have got equally far, a few at a time, since each is read whole before it is sifted."""
    by_progress: dict[int, dict[int | None, list[Work]]] = defaultdict(lambda: defaultdict(list))
    for item in work:
        by_progress[item.first_bin][item.part_id].append(item)
    most = _ROWS_READ_AT_ONCE // PART_ROWS
    for by_part in by_progress.values():
        parts = list(by_part.values())
        for start in range(0, len(parts), most):
            yield [item for items in parts[start : start + most] for item in items]
