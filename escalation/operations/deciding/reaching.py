"""Decisions are held to the same check as other acts: attaching one fill can end a far larger exception."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from escalation.domain.case_events import Decided
from escalation.domain.second_person import Reached
from escalation.operations import acts, rehearsal
from escalation.operations.deciding.plans import Plan, carry_out
from escalation.queries import cases
from journal.errors import Refused

# By a plan's own exception: the others that it ends or shrinks.
Lowered = dict[int, list[Reached]]


def checked(plans: Sequence[Plan], refused: dict[int, Refused]) -> tuple[list[Plan], Lowered]:
    """The plans to follow. One that may not do all that it would is replaced, or else moved to `refused`."""
    by_id = {plan.case.id: plan for plan in plans}
    while True:
        lowered, is_settled = _lowered([plan for plan in by_id.values() if plan.reach]), True
        for case_id, others in lowered.items():
            reach = by_id[case_id].reach
            assert reach is not None
            try:
                if instead := reach.instead(others):
                    by_id[case_id], is_settled = instead, False
            except Refused as refusal:
                refused[case_id], is_settled = refusal.with_traceback(None), False
                del by_id[case_id]
        if is_settled:
            return list(by_id.values()), lowered


def record(plans: Sequence[Plan], lowered: Lowered) -> None:
    told: set[int | None] = set()
    causes = []
    for plan in plans:
        for each in lowered.get(plan.case.id, ()):
            if plan.reach and each.id not in told:
                told.add(each.id)
                causes.append((each, acts.Cause(plan.reach.deed, plan.reach.by, plan.reach.approved_by)))
    acts.record_causes(causes)


def _lowered(plans: Sequence[Plan]) -> Lowered:
    """All are rehearsed together. An exception is put down to the plans at its order, or else its venue, or to all."""
    named = {change.case.id for plan in plans for change in plan.changes}
    if not plans or not cases.others_are_open(named):
        return {}
    impact = rehearsal.impact_of(partial(carry_out, plans))
    others = {each.id: each for each in impact.exceptions if each.id and each.is_lowered and each.id not in named}
    about: dict[object, list[int]] = defaultdict(list)
    for plan in plans:
        case, event = plan.case, plan.changes[0].event
        keys = {case.key, *(each.key for each in (event.directives if isinstance(event, Decided) else ()))}
        for clue in (*keys - {None}, case.book_id, ("venue", case.venue), "anywhere"):
            about[clue].append(case.id)
    lowered: Lowered = defaultdict(list)
    for case in cases.by_id(others).values():
        other = others[case.id]
        suspects = {*about[case.key], *about[case.book_id]} or about["venue", case.venue] or about["anywhere"]
        for case_id in suspects if other.needs_two or other.escalated else [min(suspects)]:
            lowered[case_id].append(other)
    return lowered
