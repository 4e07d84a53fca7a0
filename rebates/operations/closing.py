"""Closing a period, and deciding changes to a closed one."""

from decimal import Decimal

from django.db import transaction

from access.domain.proposals import checked_reason
from access.domain.roles import Actor, require
from journal import locks
from journal.domain.time import from_us, to_us
from journal.errors import Conflict, Missing, Refused
from journal.queries import now
from rebates.domain import log_events
from rebates.domain.exact import plain
from rebates.domain.periods import NEVER_US
from rebates.domain.terms import StatementKey
from rebates.models import Adjustment, CarryForward, Closing, Payout, Statement
from rebates.operations import statements, writing
from rebates.queries import periods
from rebates.queries.terms import terms_of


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
    following = _next_open_period(found[0])
    short = {
        StatementKey(each.partner, programme, period): each.carried_forward for each in found if each.carried_forward
    }
    takers = {key: key._replace(period=following) for key in short}
    carries = [
        {
            **key._asdict(),
            "statement": key.id,
            "amount": short[key],
            "taken_in": following,
            "taken_by_statement": taker.id,
        }
        for key, taker in takers.items()
    ]
    event = log_events.PeriodClosed(
        programme=programme,
        period=period,
        currency=found[0].currency,
        totals={each.partner: f"{each.total:f}" for each in found},
        carried_forward={key.partner: plain(amount) for key, amount in short.items()},
    )
    writing.decide(actor.name, {Closing: [closing], Payout: payouts, CarryForward: carries}, event)
    # Asked under the log's lock, so that whatever is not in these totals is logged after them.
    if not periods.is_up_to_date(found[0]):
        raise Conflict(f"Some deals of {period} are still being accrued or checked.")
    statements.refresh([*(StatementKey(each.partner, programme, period) for each in found), *takers.values()])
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
    row = {
        **decided,
        "by": actor.name,
        "reason": checked_reason(reason),
        "statement": key.id,
        "paid_by_statement": payer and payer.id,
    }
    event_type = log_events.ChangeApproved if approve else log_events.ChangeDeclined
    writing.decide(
        actor.name, {Adjustment: [row]}, event_type(**decided, reason=row["reason"], currency=statement.currency)
    )
    statements.refresh([key, payer] if payer else [key])
    return payer.period if payer else None


def _next_open_period(statement: Statement) -> str:
    programme = terms_of().basis(statement.programme)
    closed = set(Closing.objects.filter(programme=statement.programme).values_list("period", flat=True))
    period = programme.period_at(statement.ends_us)
    while period.name in closed:
        period = programme.period_at(period.ends_us)
    return period.name


def _begin(actor: Actor) -> None:
    require(actor, "manage-rebates")
    locks.hold(writing.STORING, writing.CHECKING)
