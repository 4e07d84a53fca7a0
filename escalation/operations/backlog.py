"""Folds a large load's venues two rounds at a time, so that one computes while the other waits for PostgreSQL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.db import connections

from escalation.operations import settling
from journal import statistics
from journal.spool import Spool
from recon.operations import rounds


def settle(at_hand: Spool, on_round: Callable[[settling.Settled], None]) -> None:
    """As `settling.settle` does. The load must be committed, since each thread has a connection of its own."""

    def fold(venues: list[str]) -> settling.Settled:
        try:
            return settling.settle_round(venues, wait=True, at_hand=at_hand)
        finally:
            connections.close_all()

    if groups := rounds.side_by_side():
        statistics.refresh()
        with ThreadPoolExecutor(2) as threads:
            for settled in threads.map(fold, groups):
                on_round(settled)
    settling.settle(at_hand, on_round)
