"""Closing a venue's day. It stays open to later events, which show as differences from what was signed."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from django.db import transaction

from access.domain.roles import Actor, require
from access.operations import proposals
from access.queries import proposals as stored_proposals
from compliance.domain.days import DayStatus, Request, SignOff
from compliance.domain.log_events import Carried, SignOffRequested, day_subject
from compliance.operations import verifying
from compliance.queries import days
from compliance.queries.comparison import Comparison
from escalation.domain.decisions import checked_note
from escalation.operations import settling
from escalation.queries import history, policy
from journal import queries
from journal.domain.time import to_us
from journal.errors import Conflict, Refused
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
    """`other_reason` carries the open exceptions that have none of their own. `seen` is the last entry looked at."""
    require(actor, "sign-off")
    note = checked_note(note, "Saying that a source had nothing to report" if nothing_to_report else "")
    # A log that cannot be signed must not be signed off.
    verifying.signed_head()
    with transaction.atomic():
        folding.lock(venue)
        ready = _matched(venue, day)
        standing = days.sign_off(venue, day)
        if standing.status in (DayStatus.AWAITING_APPROVAL, DayStatus.SIGNED_OFF):
            raise Conflict(f"{venue} {day} is already {standing.status.replace('-', ' ')}.")
        _require_no_obstacles(venue, day, ready)
        if ready.missing and not nothing_to_report:
            raise Refused(f"{venue} {day} cannot be signed off: nothing has come from {', '.join(ready.missing)}.")
        if standing.overtaken:
            _lapse_if_overtaken(standing.overtaken)
        put_forward = SignOffRequested(
            venue=venue,
            day=day,
            first_us=ready.first_us,
            end_us=ready.end_us,
            covers_seq=ready.seq,
            covers_us=to_us(queries.time_of(ready.seq) or queries.now()),
            carried=_carried(venue, ready.end_us, reasons, other_reason, seen),
            nil_sources=ready.missing,
            note=note,
        )
        proposals.propose(actor, put_forward, alone=policy.why_alone())
    verifying.signed_head()
    return days.sign_off(venue, day)


def approve(actor: Actor, proposal_id: int, note: str = "") -> SignOff:
    require(actor, "sign-off")
    verifying.signed_head()
    asked = stored_proposals.one(proposal_id, SignOffRequested)
    venue, day = asked.content.venue, asked.content.day
    with transaction.atomic():
        folding.lock(venue)
        ready = _matched(venue, day)
        # The refusal is raised outside the transaction, so that the lapse is kept.
        cause = asked.is_pending and _lapse_if_overtaken(asked)
        if not cause:
            with proposals.approving(actor, proposal_id, SignOffRequested, note=note, alone=policy.why_alone()):
                _require_no_obstacles(venue, day, ready)
    if cause:
        raise Conflict(f"{venue} {day} must be put forward again. {cause}")
    verifying.signed_head()
    return days.sign_off(venue, day)


def answer(actor: Actor, venue: str, day: date, version: int, *, approve_it: bool, reason: str = "") -> SignOff:
    """Approves or sends back the request `version`. Sending back one's own withdraws it."""
    require(actor, "sign-off")
    if version not in [each.id for each in stored_proposals.pending(SignOffRequested, subject=day_subject(venue, day))]:
        raise Conflict(f"That sign-off of {venue} {day} no longer awaits approval: it was decided, or the day changed.")
    if approve_it:
        return approve(actor, version, reason)
    proposals.decline(actor, version, SignOffRequested, reason)
    return days.sign_off(venue, day)


def lapse_overtaken() -> None:
    """Takes out of the approvers' queue each request whose day has changed."""
    for pending in stored_proposals.pending(SignOffRequested):
        with suppress(Conflict):  # Somebody has just answered it.
            _lapse_if_overtaken(pending)


def _lapse_if_overtaken(pending: Request) -> str:
    """Returns the cause, if it has lapsed."""
    found = Comparison([pending.content]).with_now(pending.content)
    if not found:
        return ""
    more = f" There are {len(found) - 1:,} more changes." if len(found) > 2 else ""
    cause = "The day has changed. " + " ".join(each.sentence for each in found[: 1 if more else 2]) + more
    proposals.lapse(pending, cause)
    return cause


def _matched(venue: str, day: date) -> days.Readiness:
    ready = days.readiness(venue, day)
    if ready.unmatched_yet:
        return ready
    # A bust of this day's fill may be stored under a later day's time.
    settling.settle_round([venue], wait=True)
    return days.readiness(venue, day)


def _require_no_obstacles(venue: str, day: date, ready: days.Readiness) -> None:
    if ready.obstacles:
        raise Refused(f"{venue} {day} cannot be signed off: {'; '.join(ready.obstacles)}.")


def _carried(venue: str, end_us: int, reasons: Mapping[int, str], other_reason: str, seen: int | None) -> list[Carried]:
    columns = ("id", "version", "kind", "symbol", "value", "currency")
    still_open = list(days.to_carry(venue, end_us).values_list(*columns, named=True))
    moved = [case.id for case in still_open if seen and case.version > seen]
    as_seen = history.states(history.of_cases(moved).filter(seq__lte=seen or 0))
    for case in (case for case in still_open if seen and case.version > seen):
        if case.id not in as_seen or case.value > as_seen[case.id].value:
            what = "has grown" if case.id in as_seen else "was raised"
            raise Conflict(f"Exception {case.id} {what} after you looked at the day. Look at it again.")
    carried = []
    for case in still_open:
        if not (reason := checked_note(reasons.get(case.id, "")) or checked_note(other_reason)):
            raise Refused(f"Exception {case.id} is open, and needs a reason to be carried forward.")
        carried.append(Carried(case.id, reason, case.kind, case.symbol, case.value, case.currency))
    return carried
