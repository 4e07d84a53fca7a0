"""What each row with one deal's id comes to. At most one of them counts, and none is dropped unseen."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from rebates.domain.terms import Cause, Held


class State(StrEnum):
    COUNTS = "counts"
    CANCELLED = "cancelled"
    REPLACED = "replaced"
    DISMISSED = "dismissed"
    WITHDRAWN = "withdrawn"
    CANCELLATION = "cancellation"


CONFLICT = Held(Cause.CONFLICT, "An earlier deal has this id and other content.")
REBOOKED = Held(Cause.REBOOKED, "It has the id of a deal that was cancelled.")
NO_DEAL = Held(Cause.NO_DEAL, "It cancels a deal that has not come.")


class DealRow(NamedTuple):
    """Ids rise in the order of arrival, and rows and decisions share one series of them."""

    id: int
    deal_id: str
    cancels: bool
    valid_us: int
    withdrawn: bool = False
    dismissed: bool = False
    accepted_in: int = 0  # The id of the decision that let it count, if one did.


def states(rows: Sequence[DealRow]) -> dict[int, State | Held]:
    """`rows` are all those with one deal's id, in the order of arrival."""
    deals = [row for row in rows if not (row.cancels or row.withdrawn)]
    cancellations = [row for row in rows if row.cancels and not (row.withdrawn or row.dismissed)]
    # The last that a person accepted, or else the first that came.
    chosen = max(deals, key=lambda row: row.accepted_in, default=None)

    def state_of(row: DealRow) -> State | Held:
        if row.withdrawn:
            return State.WITHDRAWN
        if row.dismissed:
            return State.DISMISSED
        if row.cancels:
            return State.CANCELLATION if deals else NO_DEAL
        if row == chosen:
            return _of_chosen(row, cancellations)
        if row == deals[0] or row.accepted_in:
            return State.REPLACED
        return REBOOKED if cancellations else CONFLICT

    return {row.id: state_of(row) for row in rows}


def _of_chosen(deal: DealRow, cancellations: Sequence[DealRow]) -> State | Held:
    undecided = [each for each in cancellations if each.id > deal.accepted_in]
    if not undecided:
        return State.COUNTS
    # A cancellation may overtake its deal, but it cannot have been made before it.
    if all(each.id < deal.id and each.valid_us < deal.valid_us for each in undecided):
        return REBOOKED
    return State.CANCELLED
