"""What a change of policy or settings would do, found by the code that would do it. Nothing is kept.

A preview is plain data, as it goes on the log: `scope` says what was looked at, `figures` are counts before and
after, and `examples` are the largest of the exceptions that would differ.
"""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.db.models import Count, Sum

from access.domain.roles import SYSTEM
from escalation.domain.policy import Policy
from escalation.domain.routing import requeued
from escalation.domain.second_person import Fate, Impact, Reached, why_two_people
from escalation.domain.state import Placement
from escalation.models import Case
from escalation.operations import rehearsal, settling
from escalation.queries import cases
from escalation.queries import policy as stored_policy
from journal import queries
from journal.domain.time import to_us
from journal.domain.words import counted, exact
from recon.domain.book import FOREVER_US, NEVER_US
from recon.domain.findings import FindingClass
from recon.domain.settings import Settings
from recon.models import Tally, Work
from recon.operations import folding, settings, work

# A person waits while settings are rehearsed. Past this, only the orders with open exceptions are matched again.
MOST_FILLS = 500_000
MOST_EXAMPLES = 20

Preview = dict[str, Any]


def of(document: Policy | Settings) -> Preview:
    return with_impact(document)[0]


def with_impact(document: Policy | Settings) -> tuple[Preview, Impact | None]:
    """Call it outside any transaction. A policy ends no exception, so it has no impact."""
    if isinstance(document, Policy):
        with queries.snapshot():
            return _of_policy(document), None
    left_out = []

    def change() -> None:
        settings.change(document, SYSTEM.name)
        left_out.append(bound_rehearsal())

    with rehearsal.aside():
        # What is stored but not yet matched would otherwise be put down to the change.
        if behind := folding.venues_with_work(to_us(queries.now())):
            settling.settle_round(behind, wait=True)
        impact = rehearsal.impact_of(change)
        return _of_settings(impact, sum(left_out)), impact.abridged()


def bound_rehearsal() -> int:
    """Narrows a rehearsed change of settings that bears on too many fills, and then gives their number."""
    whole_venues = Work.objects.filter(
        part=None, first_us=NEVER_US, last_us=FOREVER_US, only_waiting=False, symbols=None, day_key=None, fill_ids=[]
    )
    venues = set(whole_venues.values_list("venue", flat=True))
    if whole_venues.filter(every_venue=True).exists():
        venues.update(folding.all_venues())
    fills: int = Tally.objects.filter(venue__in=venues).aggregate(fills=Sum("count", default=0))["fills"]
    if fills <= MOST_FILLS:
        return 0
    whole_venues.delete()
    in_question = work.MovedFills()
    for case in cases.still_open().filter(venue__in=venues):
        in_question.add(case.venue, case.fill_ids)
    in_question.leave_for_next_round()
    return fills


def _of_settings(impact: Impact, too_many_fills: int) -> Preview:
    by_class = cases.still_open().values_list("kind").annotate(Count("id"))
    before = Counter({f"{kind} exceptions": count for kind, count in by_class})
    after = before.copy()
    for each in impact.exceptions:
        after[f"{each.kind} exceptions"] += {Fate.ENDS: -1, Fate.RAISED: 1}.get(each.fate, 0)
    shown = impact.exceptions[:MOST_EXAMPLES]
    now = cases.by_id(each.id for each in shown if each.id)
    examples = [_changed(now.get(each.id or 0), each) for each in shown]
    scope = "Every stored fill that it bears on, matched again."
    if too_many_fills:
        scope = (
            f"It bears on {too_many_fills:,} fills, so only the orders with open exceptions were matched again. "
            "It may also raise exceptions on other orders."
        )
    return _preview(scope, before, after, examples, len(impact.exceptions), is_whole=not too_many_fills)


def _changed(case: Case | None, reached: Reached) -> dict[str, Any]:
    def worth(value: Decimal | None) -> str:
        return f"worth {exact(value)} {reached.currency or ''}".strip()

    old = new = ["no exception"]
    if case and reached.fate is not Fate.RAISED:
        old = [
            f"{case.kind} ({', '.join(case.causes)})",
            worth(case.value) if case.worth.is_known else "of unknown size",
        ]
    if reached.fate is not Fate.ENDS:
        new = [f"{reached.kind} ({', '.join(reached.causes)})", worth(reached.value_after)]
    if old == new:
        new = ["a smaller difference" if reached.is_lowered else "another difference"]
    return _example(reached.id, reached.venue, reached.order, old, new)


def _of_policy(proposed: Policy) -> Preview:
    current = stored_policy.in_force()
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    examples, total = [], 0
    for case in cases.still_open().order_by("-value", "id").iterator():
        placement = requeued(current, proposed, 0, case.as_state, case.placement, case.worth) or case.placement
        old, new = _treatment(current, case, case.placement), _treatment(proposed, case, placement)
        before.update(old)
        after.update(new)
        total += 1
        if old != new:
            examples.append(_example(case.id, case.venue, case.client_order_id or case.unknown_id, old, new))
    scope = f"All that is open: {counted(total, 'exception')}. It also applies to whatever is raised from then on."
    return _preview(scope, before, after, examples[:MOST_EXAMPLES], len(examples))


def _treatment(policy: Policy, case: Case, placement: Placement) -> list[str]:
    limits = policy.thresholds.get(case.currency or "")
    is_confirmed_break = bool(case.break_reason)
    facts = {
        f"{placement.queue} queue": True,
        f"{placement.tier} tier": True,
        "needs a second person": policy.second_person and why_two_people(policy, case.as_state, is_confirmed_break),
        "within the agent's limit": case.kind != FindingClass.OVER_FILL and limits and case.value < limits.unilateral,
    }
    return [fact for fact, holds in facts.items() if holds]


def _example(case_id: int | None, venue: str, name: str | None, old: Iterable[str], new: Iterable[str]) -> Preview:
    before, after = (
        ", ".join(fact for fact in mine if fact not in theirs) for mine, theirs in ((old, new), (new, old))
    )
    return {"exception": case_id, "venue": venue, "order": name, "before": before, "after": after}


def _preview(
    scope: str,
    before: Counter[str],
    after: Counter[str],
    examples: list[Preview],
    differing: int,
    is_whole: bool = True,
) -> Preview:
    figures = [
        {"name": name, "before": before[name], "after": after[name], "change": after[name] - before[name]}
        for name in sorted(before + after)
    ]
    return {"scope": scope, "is_whole": is_whole, "figures": figures, "differing": differing, "examples": examples}
