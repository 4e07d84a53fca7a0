"""A supervisor's decisions on held rows."""

from collections.abc import Collection, Sequence

from django.db import transaction

from access.domain.proposals import checked_reason
from access.domain.roles import Actor, require
from journal import locks
from journal.errors import Conflict, Missing, Refused
from rebates.domain import log_events
from rebates.domain.terms import ACCEPTABLE, Cause
from rebates.models import Hold, HoldDecision, Restoration
from rebates.operations import accrual, row_changes, writing
from rebates.queries import deal_rows, holds


@transaction.atomic
def dismiss(actor: Actor, held_rows: Sequence[int], reason: str) -> int:
    """The rows stay stored, and earn or cancel nothing unless they are restored."""
    rows, reason = _begin(actor, held_rows), checked_reason(reason)
    if Hold.objects.filter(id__in=rows).count() != len(rows):
        raise Conflict("Some of those rows are no longer held.")
    decisions = [{"held_row": row, "accepted": False, "by": actor.name, "reason": reason} for row in rows]
    with row_changes.following(deal_rows.by_id(rows)["deal_id"]):
        writing.decide(actor.name, {HoldDecision: decisions}, log_events.HoldsDismissed(rows=rows, reason=reason))
    return len(rows)


@transaction.atomic
def restore(actor: Actor, dismissed_rows: Sequence[int], reason: str) -> list[int]:
    """Each row accrues, or is held again if it still has cause. Returns the ids to send to the workers."""
    rows, reason = _begin(actor, dismissed_rows), checked_reason(reason)
    if holds.dismissals().filter(held_row__in=rows).count() != len(rows):
        raise Conflict("Some of those rows are not dismissed.")
    restorations = [{"held_row": row, "by": actor.name, "reason": reason} for row in rows]
    with row_changes.following(deal_rows.by_id(rows)["deal_id"]):
        writing.decide(actor.name, {Restoration: restorations}, log_events.HoldsRestored(rows=rows, reason=reason))
    return accrual.runs_to_send(most=1)


@transaction.atomic
def accept(actor: Actor, held_row: int, reason: str) -> list[int]:
    """The row counts as it is, in place of any other with its id. Returns the ids to send to the workers."""
    _begin(actor, [held_row])
    hold, reason = Hold.objects.filter(id=held_row, cause__in=ACCEPTABLE).first(), checked_reason(reason)
    if hold is None:
        raise Missing(f"Row {held_row} is not held as a conflicting, re-booked or far-future deal.")
    deal_ids = deal_rows.by_id([held_row])["deal_id"]
    event = log_events.DealAccepted(deal_id=deal_ids[0], held_row=held_row, cause=hold.cause, reason=reason)
    decision = {"held_row": held_row, "accepted": True, "by": actor.name, "reason": reason}
    with row_changes.following(deal_ids):
        writing.decide(actor.name, {HoldDecision: [decision]}, event)
    accrual.try_again(Hold.objects.filter(id=held_row, cause=Cause.FAR_FUTURE))
    return accrual.runs_to_send(most=1)


def _begin(actor: Actor, rows: Collection[int]) -> list[int]:
    require(actor, "manage-rebates")
    if not rows:
        raise Refused("Choose at least one row.")
    locks.hold(*writing.ALL_LOCKS)
    return sorted(set(rows))
