"""Brings holds, accruals and reversals into line when rows with a deal's id change what they come to."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from journal import bulk
from rebates.domain.row_states import State
from rebates.domain.terms import Held
from rebates.models import Hold, PendingReversal
from rebates.operations import accrual, reversals
from rebates.queries import deal_rows
from rebates.queries.deal_rows import States


def follow(before: States, after: States) -> list[int]:
    """Returns the rows that count now and did not before, for the caller to have accrued."""
    changed = {row: state for row, state in after.items() if state != before.get(row)}
    reversals.queue([row for row in changed if before.get(row) == State.COUNTS])
    Hold.objects.filter(id__in=[row for row in changed if isinstance(before.get(row), Held)]).delete()
    hold({row: state for row, state in changed.items() if isinstance(state, Held)})
    return [row for row, state in changed.items() if state == State.COUNTS]


def hold(rows: Mapping[int, Held]) -> None:
    schema = bulk.schema_of(Hold)
    bulk.write(Hold, pl.DataFrame([(row, *why) for row, why in rows.items()], schema, orient="row"))


@contextmanager
def following(deal_ids: pl.Series) -> Iterator[None]:
    """For a decision about these deals, made inside the block. The caller holds all of the rebate locks."""
    reversals.reverse_queued()
    before = deal_rows.states_of(deal_ids)
    yield
    after = deal_rows.states_of(deal_ids)
    # With no worker at work, a deal that stops counting can be taken back at once, which frees its row for a new hold.
    stopped = [row for row, state in before.items() if state == State.COUNTS != after[row]]
    accrual.dequeue(stopped)
    reversals.reverse(stopped)
    counting = follow(
        {row: state for row, state in before.items() if state != State.COUNTS or after[row] == state}, after
    )
    # A deal that was cancelled while it waited for a worker is waiting still.
    reprieved = PendingReversal.objects.filter(id__in=counting)
    waiting = set(reprieved.values_list("id", flat=True))
    reprieved.delete()
    accrual.enqueue_rows([row for row in counting if row not in waiting])
