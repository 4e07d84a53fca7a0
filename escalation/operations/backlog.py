"""Folds a large load's venues in several processes at once."""

from collections.abc import Iterator

from escalation.operations import settling
from journal import statistics
from journal.spool import Spool
from recon.operations import rounds


def share(at_hand: Spool) -> Iterator[settling.Settled]:
    """Takes one round after another, until all that is left is either little or in another process's hands."""
    while groups := rounds.side_by_side():
        statistics.refresh()
        attempts = (settling.settle_round(venues, wait=False, at_hand=at_hand) for venues in groups)
        if (settled := next((each for each in attempts if each.venues), None)) is None:
            return
        yield settled
