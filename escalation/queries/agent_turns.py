"""Who may answer, what waits for them, and how far they may go alone."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.db.models import QuerySet

from access.domain.roles import GATE, Role
from access.models import Token
from escalation.domain.case_events import CASE_EVENTS, Decided, Raised, Revised, Suggested
from escalation.domain.gate.autonomy import Allowance
from escalation.domain.gate.switch import AgentsResumed, AgentsStopped
from escalation.domain.policy import AgentKind, Policy, Tier
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import cases, history, policy
from journal.domain.time import SECOND_US
from journal.models import Entry
from recon.domain.numbers import EXACT
from recon.models import Book, Work

_NEAR_US = 60 * SECOND_US


def agents_in_turn(in_force: Policy) -> list[AgentKind]:
    """The policy's agents, less those that nobody has set up."""
    absent = {
        "built-in": lambda: False,
        "model": lambda: not settings.TIEOUT_LLM_MODEL,
        "outside": lambda: not Token.objects.filter(machine_role=Role.AGENT, revoked_at=None).exists(),
    }
    return [kind for kind in dict.fromkeys(in_force.agents) if not absent[kind]()]


def awaiting(kind: AgentKind | None = None) -> QuerySet[Case]:
    found = cases.still_open().filter(awaits__isnull=False)
    return found.filter(awaits=kind) if kind else found


def last_switch() -> Entry | None:
    # Asked for the latest alone, PostgreSQL may read the whole log backwards in the hope of finding one early.
    switches = Entry.objects.filter(kind__in=(AgentsStopped.KIND, AgentsResumed.KIND))
    return max(switches, key=lambda entry: entry.seq, default=None)


def is_stopped() -> bool:
    entry = last_switch()
    return entry is not None and entry.kind == AgentsStopped.KIND


def spent_on(moment: datetime) -> dict[str, Decimal]:
    """The value closed with no person in that UTC day. Undoing a closure gives nothing back."""
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    spent: dict[str, Decimal] = defaultdict(Decimal)
    for entry in Entry.objects.filter(kind__in=history.DECIDED, actor=GATE.name, at__gte=midnight).iterator():
        if isinstance(event := entry.read(CASE_EVENTS), Decided) and not event.part_of:
            for currency, value in event.decision.basis["value"].items():
                spent[currency] = EXACT.add(spent[currency], Decimal(value))
    return dict(spent)


def allowance(now: datetime) -> Allowance:
    in_force = policy.in_force()
    may_act = any(limits.unilateral for limits in in_force.thresholds.values())
    return Allowance(in_force, is_stopped(), spent_on(now) if may_act else {})


def out_of_agents_hands(case_ids: Collection[int]) -> set[int]:
    """Those that were routed to a person, that a person has touched, or on which an agent has failed."""
    return {
        event.id
        for event in (entry.read(CASE_EVENTS) for entry in history.of_cases(case_ids))
        if (
            event.placement.tier != Tier.AGENT
            if isinstance(event, Raised)
            else not isinstance(event, Revised | Suggested)
        )
    }


def unsettled_around(strays: Collection[CaseState]) -> set[int]:
    """Those beside which a fill is still waiting, or not yet folded: it may turn out to be a rival."""
    venues = {case.venue for case in strays}
    spans = defaultdict(list)
    waiting = Book.objects.filter(venue__in=venues, due_us__isnull=False)
    for venue, symbol, *span in waiting.values_list("venue", "symbol", "first_us", "last_us"):
        spans[venue, symbol].append(span)
    for venue, *span in Work.objects.filter(venue__in=venues).values_list("venue", "first_us", "last_us"):
        spans[venue, None].append(span)
    return {
        case.id
        for case in strays
        for first_us, last_us in spans[case.venue, case.symbol] + spans[case.venue, None]
        if first_us - _NEAR_US <= case.last_us and case.first_us <= last_us + _NEAR_US
    }
