"""The one path for whatever people do to exceptions: lock, check each one, record them all, fold again."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from django.db import transaction

from access.domain.roles import DESK, Actor, require
from escalation.domain.case_events import CASE_EVENTS, Decided, Proposed
from escalation.models import Case
from escalation.operations import acts, settling
from escalation.operations.deciding import reaching
from escalation.operations.deciding.plans import Plan, carry_out
from escalation.queries import cases, history, policy
from journal import locks, queries
from journal.domain.time import to_us
from journal.errors import Conflict, Missing, Refused, TooLarge
from journal.models import Entry
from recon.operations import folding

MOST_AT_ONCE = 50_000


class Stale(Conflict):
    def __init__(self, entries: list[Entry]) -> None:
        last = entries[-1].read(CASE_EVENTS)
        what = last.verb().replace("-", " ")
        super().__init__(f"Exception {last.id} has changed since you saw it: {what} by {entries[-1].actor}.")
        self.case_id = last.id
        self.entries = entries


@dataclass
class ActionResult:
    """What was done, or in a preview what would be."""

    version: int
    done: list[Case] = field(default_factory=list)
    proposed: list[tuple[Case, str]] = field(default_factory=list)  # With why each needs a second person.
    refused: dict[int, Refused] = field(default_factory=dict)

    @property
    def accepted(self) -> list[Case]:
        return [*self.done, *(case for case, _ in self.proposed)]

    def single(self) -> Case:
        """For an action on one exception: it as it now stands, or else its refusal is raised."""
        for refusal in self.refused.values():
            raise refusal
        return Case.objects.get(id=self.accepted[0].id)


class ActionContext:
    """The exceptions that one request concerns, as they stand, and the checks that every action shares."""

    def __init__(self, actor: Actor, case_ids: Iterable[int], version: int | None) -> None:
        self.actor = actor
        self.now = queries.now()
        self.policy_version, self.policy = policy.versioned()
        self.head = queries.head_seq()
        if version is not None and not 0 <= version <= self.head:
            raise Refused(f"There is no version {version}: the log ends at {self.head}.")
        self.version = self.head if version is None else version
        self.cases = cases.by_id(case_ids)
        self._pending_with = cases.proposed_with_others()

    def case(self, case_id: int) -> Case:
        if case_id not in self.cases:
            raise Missing(f"There is no exception {case_id}.")
        return self.cases[case_id]

    def as_seen(self, case_id: int) -> Case:
        case = self.case(case_id)
        if changes := self._changes.get(case_id):
            raise Stale(changes)
        return case

    def still_open(self, case_id: int) -> Case:
        case = self.as_seen(case_id)
        if case.status != Case.Status.OPEN:
            raise Conflict(f"Exception {case_id} is already resolved.")
        return case

    def undecided(self, case_id: int) -> Case:
        case = self.still_open(case_id)
        if case.proposal or case_id in self._pending_with:
            proposal_id = self._pending_with.get(case_id, case_id)
            raise Conflict(f"A decision on exception {proposal_id} awaits approval. Approve or reject that first.")
        self.require_free(case)
        self.require_rank(case)
        return case

    def require_free(self, case: Case) -> None:
        if (holder := case.holder_at(self.now)) not in (None, self.actor.name):
            raise Conflict(f"{holder} holds exception {case.id}. Assign it to yourself to take it over.")

    def require_rank(self, case: Case) -> None:
        if case.escalated:
            require(self.actor, "decide-escalated")

    @cached_property
    def confirmed_breaks(self) -> dict[int, int]:
        """A break that has since grown, or that a colleague has reopened, still ends only with an approval."""
        return history.confirmed_breaks(self.cases)

    @cached_property
    def _changes(self) -> dict[int, list[Entry]]:
        return changes_since([case for case in self.cases.values() if case.version > self.version], self.version)


def changes_since(among: Iterable[Case], version: int) -> dict[int, list[Entry]]:
    """The entries that make a decision stale. Comments and claims do not."""
    found = defaultdict(list)
    for entry in history.of_cases(case.id for case in among).filter(seq__gt=version):
        if (event := entry.read(CASE_EVENTS)).OUTDATES_DECISIONS:
            found[event.id].append(entry)
    return dict(found)


Planner = Callable[[int], Plan]


def act(
    actor: Actor,
    case_ids: Iterable[int],
    prepare: Callable[[ActionContext], Planner],
    *,
    version: int | None = None,
    also: Iterable[int] = (),
    preview: bool = False,
    alters_books: bool = False,
) -> ActionResult:
    """Plans each exception by itself, so that one refusal stops no other, and carries out the rest together."""
    require(actor, "decide")
    wanted = list(dict.fromkeys(case_ids))
    require_few_enough(wanted)
    concerned, is_checked = {*wanted, *also}, alters_books and actor.role in DESK
    if preview and not (is_checked and len(wanted) > 1):
        with queries.snapshot():
            context = ActionContext(actor, concerned, version)
            return _result(context, *_planned(context, wanted, prepare))
    venues = cases.venues_of(concerned)
    if version is not None:
        # A fill that is stored but not yet folded must count as a change, and stay folded if the decision is refused.
        _catch_up(venues)
    with transaction.atomic():
        if is_checked:
            locks.hold(acts.LOCK)
        folding.lock(*venues)
        context = ActionContext(actor, concerned, version)
        plans, refused = _planned(context, wanted, prepare)
        plans, lowered = reaching.checked(plans, refused) if is_checked else (plans, {})
        if not preview:
            carry_out(plans)
            reaching.record(plans, lowered)
    if alters_books and not preview:
        _catch_up(venues)
    return _result(context, plans, refused)


def require_few_enough(case_ids: list[int]) -> None:
    if len(case_ids) > MOST_AT_ONCE:
        raise TooLarge(f"One action covers up to {MOST_AT_ONCE:,} exceptions. Narrow the selection.")


def _catch_up(venues: list[str]) -> None:
    if behind := set(venues) & set(folding.venues_with_work(to_us(queries.now()))):
        settling.settle_round(behind, wait=True)


def _planned(
    context: ActionContext, case_ids: list[int], prepare: Callable[[ActionContext], Planner]
) -> tuple[list[Plan], dict[int, Refused]]:
    plan_for = prepare(context)
    plans, refused = [], {}
    taken: set[int] = set()
    for case_id in case_ids:
        try:
            plan = plan_for(case_id)
            touched = {change.case.id for change in plan.changes}
            if isinstance(own := plan.changes[0].event, Proposed | Decided):
                touched.update(own.decision.with_ids)
            if twice := touched & taken:
                raise Conflict(f"Exception {min(twice)} is already part of another decision in this action.")
        except Refused as refusal:
            refused[case_id] = refusal.with_traceback(None)
            continue
        taken |= touched
        plans.append(plan)
    return plans, refused


def _result(context: ActionContext, plans: list[Plan], refused: dict[int, Refused]) -> ActionResult:
    done = [plan.case for plan in plans if not plan.awaits]
    return ActionResult(context.version, done, [(plan.case, plan.awaits) for plan in plans if plan.awaits], refused)
