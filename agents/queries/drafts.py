"""Rules drafted from people's decisions, and what each would do. Nothing here writes."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from agents.domain import drafting
from agents.domain.drafting import Habit
from agents.queries import past
from agents.queries.past import Decided
from escalation.models import Case
from escalation.queries import cases, changes
from escalation.queries.case_files import order_ids
from journal import queries
from journal.errors import Missing
from recon.domain import states
from recon.domain.fold import Fold
from recon.domain.settings import Settings
from recon.queries import settings as stored_settings


@dataclass(frozen=True)
class Draft:
    habit: Habit
    case_ids: list[int]  # The decisions that it is drawn from.
    change_id: int | None  # Its proposal, while that awaits approval.


@dataclass(frozen=True)
class Rehearsal:
    """What a draft would do, found by folding stored rows again under it."""

    draft: Draft
    settings: Settings
    version: int  # Of the settings that it was made from.
    closes: list[Case]  # Open exceptions.
    repeats: list[Case]  # Past matches that it would have made by itself.
    contradicts: list[tuple[Case, str]]


def drafts() -> list[Draft]:
    with queries.snapshot():
        return _drafts(past.recall())


def _drafts(history: past.Past) -> list[Draft]:
    matches = [(each.case, each.order, each.file) for each in history.decided if each.order and each.file]
    ids = order_ids(history.fold.book_set, [order.id for _, order, file in matches if file.is_stray])
    seen: dict[Habit, list[int]] = defaultdict(list)
    for case, order, file in matches:
        for habit in drafting.of_attachment(file, ids[order.id]) if file.is_stray else drafting.of_match(file):
            seen[habit].append(case.id)
    pending = {each.content.draft: each.id for each in changes.proposals(changes.proposal_entries(pending=True))}
    found = [
        Draft(habit, sorted(case_ids), pending.get(habit.id))
        for habit, case_ids in seen.items()
        if len(case_ids) >= drafting.FEWEST_DECISIONS
    ]
    return sorted(found, key=lambda draft: (-len(draft.case_ids), draft.habit.id))


def rehearse(draft_id: str) -> Rehearsal:
    with queries.snapshot():
        draft = next((each for each in drafts() if each.habit.id == draft_id), None)
        if draft is None:
            raise Missing("There is no such draft. It may have been approved already.")
        version, current = stored_settings.versioned()
        proposed, history = drafting.adopted(current, draft.habit), past.recall(draft.habit.venue)
        still_open = cases.still_open().filter(venue=draft.habit.venue).exclude(kind="over-fill")
        troubled = list(still_open.order_by("-id")[: past.MOST_CASES])
        before, after = (_Outcome(past.undecided_fold(history.nearby + troubled, each)) for each in (current, proposed))
    return Rehearsal(
        draft,
        proposed,
        version,
        closes=[case for case in troubled if after.ties_out(case) and not before.ties_out(case)],
        repeats=[
            each.case
            for each in history.decided
            if each.order and after.ties_out(each.case) and not before.ties_out(each.case)
            if not _contradiction(each, before, after)
        ],
        contradicts=[(each.case, why) for each in history.decided if (why := _contradiction(each, before, after))],
    )


class _Outcome:
    def __init__(self, fold: Fold) -> None:
        matched = fold.fills.filter(pl.col("state").is_in(list(states.OF_SHAPE.values())))
        self._matched = set(matched["id"])
        self._orders = dict(fold.fills.filter(pl.col("stray").is_null()).select("id", "book").iter_rows())

    def ties_out(self, case: Case) -> bool:
        return self._matched.issuperset(case.fill_ids)

    def matched(self, case: Case) -> set[int]:
        return self._matched.intersection(case.fill_ids)

    def orders(self, case: Case) -> set[int]:
        return {self._orders[fill_id] for fill_id in case.fill_ids if fill_id in self._orders}


def _contradiction(decided: Decided, before: _Outcome, after: _Outcome) -> str | None:
    case = decided.case
    if decided.order and after.orders(case) - before.orders(case) - {decided.order.id}:
        return (
            f"A person gave these fills to {decided.order.client_order_id}; the rule would give them to another order."
        )
    if decided.action == "suggest-break" and after.matched(case) - before.matched(case):
        return "A person found this to be a real break; the rule would match it."
    return None
