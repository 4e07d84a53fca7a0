"""What only a person decides: held rows, closing a period, and changes to a closed one."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from django.db import transaction

from access.domain.roles import Actor, require
from escalation.domain.decisions import checked_reason
from journal import bulk, locks
from journal.domain.time import from_us, to_us
from journal.errors import Conflict, Missing, Refused
from journal.models import Row
from journal.queries import now
from rebates.domain import log_events
from rebates.domain.exact import plain
from rebates.domain.periods import NEVER_US
from rebates.domain.terms import Cause, StatementKey
from rebates.models import Adjustment, Closing, Deal, Hold, HoldDecision, Payout, Statement
from rebates.operations import accrual, deals, statements, writing
from rebates.queries import periods
from rebates.queries.terms import terms_of


@transaction.atomic
def dismiss(actor: Actor, held_rows: Sequence[int], reason: str) -> int:
    """The rows stay stored, and earn nothing."""
    _begin(actor)
    wanted = set(held_rows)
    if not wanted:
        raise Refused("Choose at least one held row.")
    if Hold.objects.filter(id__in=wanted).delete()[0] != len(wanted):
        raise Conflict("Some of those rows are no longer held.")
    signed = _signed(actor, reason)
    rows = [{"held_row": row, "accepted": False, **signed} for row in sorted(wanted)]
    _record(actor, {HoldDecision: rows}, log_events.HoldsDismissed(rows=sorted(wanted), reason=signed["reason"]))
    return len(wanted)


@transaction.atomic
def accept(actor: Actor, held_row: int, reason: str) -> list[int]:
    """A conflicting row replaces the deal that has its id. Returns the ids to send to the workers."""
    _begin(actor)
    if not Hold.objects.filter(id=held_row, cause=Cause.CONFLICT).delete()[0]:
        raise Missing(f"Row {held_row} is not held as a conflicting duplicate.")
    deal_id = Deal.objects.get(id=held_row).deal_id
    rows = bulk.select(Deal, "deal_id = %s", [deal_id])
    if "cancel" in rows["action"]:
        raise Conflict(f"Deal {deal_id} has been cancelled.")
    undecided = Hold.objects.filter(id__in=rows["id"].to_list(), cause=Cause.CONFLICT).values_list("id", flat=True)
    deals.queue_reversals(rows.filter(~rows["id"].is_in([held_row, *undecided])))
    runs = accrual.enqueue(rows.filter(id=held_row))
    signed = _signed(actor, reason)
    event = log_events.DealReplaced(deal_id=deal_id, held_row=held_row, reason=signed["reason"])
    _record(actor, {HoldDecision: [{"held_row": held_row, "accepted": True, **signed}]}, event)
    return runs


@transaction.atomic
def close_period(actor: Actor, programme: str, period: str) -> int:
    """Fixes what each partner is paid for the period, and says how many statements that is."""
    _begin(actor)
    found = list(Statement.objects.filter(programme=programme, period=period).order_by("partner"))
    if not found:
        raise Missing(f"Programme {programme} has no statement for {period}.")
    if found[0].closed:
        raise Conflict(f"{period} is already closed.")
    if found[0].ends_us == NEVER_US:
        raise Refused("A lifetime period never ends, so it cannot be closed.")
    if found[0].ends_us > to_us(now()):
        raise Refused(f"{period} does not end until {from_us(found[0].ends_us):%Y-%m-%d %H:%M} UTC.")
    closing = {"programme": programme, "period": period, "by": actor.name}
    payouts = [{"statement": each.id, "earned": each.earned, "total": each.total} for each in found]
    totals = {each.partner: f"{each.total:f}" for each in found}
    event = log_events.PeriodClosed(programme=programme, period=period, currency=found[0].currency, totals=totals)
    _record(actor, {Closing: [closing], Payout: payouts}, event)
    # Asked under the log's lock, so that whatever is not in these totals is logged after them.
    if not periods.is_up_to_date(found[0]):
        raise Conflict(f"Some deals of {period} are still being accrued or checked.")
    statements.refresh([StatementKey(each.partner, programme, period) for each in found])
    return len(found)


@transaction.atomic
def decide_change(actor: Actor, statement_id: int, amount: Decimal, reason: str, *, approve: bool) -> str | None:
    """Approves or declines the change to a closed statement that the actor saw. Says which period will pay it."""
    _begin(actor)
    statement = periods.statement(statement_id)
    if not statement.unapproved:
        raise Conflict("This statement has no change that waits for approval.")
    if statement.unapproved != amount:
        raise Conflict(f"The change is now {plain(statement.unapproved)} {statement.currency}. Look at it again.")
    key = StatementKey(statement.partner, statement.programme, statement.period)
    payer = key._replace(period=_next_open_period(statement)) if approve else None
    decided = {**key._asdict(), "amount": plain(amount), "paid_in": payer and payer.period}
    row = {**decided, **_signed(actor, reason), "statement": key.id, "paid_by_statement": payer and payer.id}
    event_type = log_events.ChangeApproved if approve else log_events.ChangeDeclined
    _record(actor, {Adjustment: [row]}, event_type(**decided, reason=row["reason"], currency=statement.currency))
    statements.refresh([key, payer] if payer else [key])
    return payer.period if payer else None


def _next_open_period(statement: Statement) -> str:
    programme = terms_of().programmes[statement.programme][0].programme
    closed = set(Closing.objects.filter(programme=statement.programme).values_list("period", flat=True))
    period = programme.period_at(statement.ends_us)
    while period.name in closed:
        period = programme.period_at(period.ends_us)
    return period.name


def _begin(actor: Actor) -> None:
    require(actor, "manage-rebates")
    locks.hold(writing.STORING, writing.CHECKING)


def _signed(actor: Actor, reason: str) -> dict[str, str]:
    return {"by": actor.name, "reason": checked_reason(reason)}


def _record(actor: Actor, rows: Mapping[type[Row], Sequence[Mapping[str, Any]]], event: log_events.RebateEvent) -> None:
    draft = writing.derived_draft("Rebate decision")
    for model, own in rows.items():
        writing.add(draft, model, own)
    writing.seal(draft, actor.name, event)
