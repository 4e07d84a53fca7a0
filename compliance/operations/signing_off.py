"""Closing a venue's day. It stays open to later events: see `later_changes`."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import msgspec
from django.db import transaction

from access.domain.roles import Actor, require
from compliance.domain import days
from compliance.domain.days import SignOff
from compliance.queries import days as stored
from escalation.domain.decisions import checked_note
from escalation.operations import settling
from escalation.queries import policy
from journal import checkpoints, log, queries
from journal.domain.time import to_us
from journal.errors import Conflict, Forbidden, Refused
from recon.operations import folding


def request(
    actor: Actor,
    venue: str,
    day: date,
    reasons: Mapping[int, str],
    *,
    other_reason: str = "",
    seen: int | None = None,
    nothing_to_report: bool = False,
    note: str = "",
) -> SignOff:
    """`other_reason` carries the open exceptions that have none of their own, and were raised by the entry `seen`."""
    require(actor, "sign-off")
    note = checked_note(note, "Saying that a source had nothing to report" if nothing_to_report else "")
    # A log that cannot be signed must not be signed off.
    checkpoints.sign()
    with transaction.atomic():
        folding.lock(venue)
        if (status := stored.sign_off(venue, day).status) in ("awaiting-approval", "signed-off"):
            raise Conflict(f"{venue} {day} is already {status.replace('-', ' ')}.")
        head = queries.head()
        assert head
        ready = _ready(venue, day)
        if ready.missing and not nothing_to_report:
            raise Refused(f"{venue} {day} cannot be signed off: nothing has come from {', '.join(ready.missing)}.")
        put_forward = days.Request(
            venue=venue,
            day=day,
            first_us=ready.first_us,
            end_us=ready.end_us,
            covers_seq=head.seq,
            covers_us=to_us(head.at),
            carried=_carried(venue, ready.end_us, reasons, other_reason, seen),
            nil_sources=ready.missing,
            note=note,
        )
        _record(actor, days.REQUESTED, venue, day, msgspec.to_builtins(put_forward))
        if not policy.in_force().second_person:
            _record(actor, days.APPROVED, venue, day, {"requested_by": actor.name, "one_person_desk": True})
    checkpoints.sign()
    return stored.sign_off(venue, day)


def approve(actor: Actor, venue: str, day: date, version: int) -> SignOff:
    require(actor, "sign-off")
    checkpoints.sign()
    with transaction.atomic():
        folding.lock(venue)
        pending = _pending(venue, day, version)
        if pending.requested_by == actor.name and policy.in_force().second_person:
            raise Forbidden("A second, different person must approve the sign-off.")
        _ready(venue, day)
        _pending(venue, day, version)  # Taking in what was stored since may have made it lapse.
        _record(actor, days.APPROVED, venue, day, {"requested_by": pending.requested_by})
    checkpoints.sign()
    return stored.sign_off(venue, day)


@transaction.atomic
def reject(actor: Actor, venue: str, day: date, version: int, reason: str) -> SignOff:
    require(actor, "sign-off")
    reason = checked_note(reason, "Sending a sign-off back")
    folding.lock(venue)
    pending = _pending(venue, day, version)
    _record(actor, days.REJECTED, venue, day, {"requested_by": pending.requested_by, "reason": reason})
    return stored.sign_off(venue, day)


def _pending(venue: str, day: date, version: int) -> SignOff:
    found = stored.sign_off(venue, day)
    if found.status != "awaiting-approval" or found.version != version:
        raise Conflict(f"That sign-off of {venue} {day} no longer awaits approval: it was decided, or the day changed.")
    return found


def _ready(venue: str, day: date) -> stored.Readiness:
    ready = stored.readiness(venue, day)
    if not ready.unmatched_yet:
        # A bust of this day's fill may be stored under a later day's time.
        settling.settle_round([venue], wait=True)
        ready = stored.readiness(venue, day)
    if ready.obstacles:
        raise Refused(f"{venue} {day} cannot be signed off: {'; '.join(ready.obstacles)}.")
    return ready


def _carried(
    venue: str, end_us: int, reasons: Mapping[int, str], other_reason: str, seen: int | None
) -> list[days.Carried]:
    seen_at = queries.time_of(seen) if seen else None
    carried = []
    for case_id, raised_at in stored.to_carry(venue, end_us).values_list("id", "raised_at"):
        reason = checked_note(reasons.get(case_id, ""))
        if not reason and seen_at and raised_at > seen_at:
            raise Conflict(f"Exception {case_id} was raised after you looked at the day. Look at it again.")
        if not (reason := reason or checked_note(other_reason)):
            raise Refused(f"Exception {case_id} is open, and needs a reason to be carried forward.")
        carried.append(days.Carried(case_id, reason))
    return carried


def _record(actor: Actor, kind: str, venue: str, day: date, body: dict[str, Any]) -> None:
    log.append_one(days.event(kind, actor.name, venue, day, body))
