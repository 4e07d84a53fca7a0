"""What the stored rows imply is still to be done, for `rebuild` to restore and `verify` to compare."""

from typing import NamedTuple

import polars as pl

from journal import bulk
from rebates.domain.row_states import State
from rebates.domain.terms import Held
from rebates.queries import deal_rows
from rebates.queries.postings import STANDS

_POSTED = f"EXISTS (SELECT FROM rebates_posting posting WHERE posting.deal_row = deal.id AND {STANDS})"
_DEAL = pl.Schema({"id": pl.Int64, "valid_us": pl.Int64})


class Outstanding(NamedTuple):
    unaccrued: pl.DataFrame
    unreversed: pl.DataFrame
    held: dict[int, Held]  # For want of a decision. Those that lack terms are among the unaccrued.


def everything() -> Outstanding:
    states = deal_rows.all_states()
    not_counting = pl.Series([row for row, state in states.items() if state != State.COUNTS], dtype=pl.Int64)
    select = "SELECT id, valid_us FROM rebates_deal deal WHERE"
    return Outstanding(
        bulk.read(f"{select} NOT {_POSTED}", [], _DEAL).filter(~pl.col("id").is_in(not_counting.implode())),
        bulk.read(f"{select} id = ANY(%s) AND {_POSTED}", [bulk.array(not_counting)], _DEAL),
        {row: state for row, state in states.items() if isinstance(state, Held)},
    )
