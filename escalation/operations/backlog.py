"""Folds a large load's venues two rounds at a time, so that one computes while the other waits for PostgreSQL."""

from collections.abc import Callable
from functools import partial

from escalation.operations import settling
from journal import statistics
from journal.spool import Spool
from journal.threads import two_at_a_time
from recon.operations import rounds


def settle(at_hand: Spool, on_round: Callable[[settling.Settled], None]) -> None:
    """As `settling.settle` does."""
    if groups := rounds.side_by_side():
        statistics.refresh()
        for settled in two_at_a_time(partial(settling.settle_round, wait=True, at_hand=at_hand), groups):
            on_round(settled)
    settling.settle(at_hand, on_round)
