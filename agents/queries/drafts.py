"""Rules drafted from people's decisions, and what each would do. Nothing here writes."""

from collections import defaultdict
from dataclasses import dataclass, replace

import polars as pl

from agents.domain import drafting
from agents.domain.drafting import Habit
from agents.queries import past
from agents.queries.past import Decided
from escalation.domain.gate.case_file import CaseFile
from escalation.models import Case
from escalation.queries import cases, changes
from escalation.queries.case_files import Dossier, order_ids
from escalation.queries.history import stored_states
from journal import queries
from journal.errors import Missing
from recon.domain import states
from recon.domain.book_set import BookSet
from recon.domain.findings import FindingClass
from recon.domain.fold import Fold
from recon.domain.settings import Settings
from recon.queries import replay
from recon.queries import settings as stored_settings

_SAMPLE = 30


@dataclass(frozen=True)
class Draft:
    habit: Habit
    case_ids: list[int]  # The decisions that it is drawn from.
    change_id: int | None  # Its proposal, while that awaits approval.
    is_from_decisions: bool = True  # If not, its exceptions are still open.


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
        return _drafts(past.recall_matches())


def _drafts(history: past.Past) -> list[Draft]:
    matches = [
        (each.case.id, each.order.id if each.order else each.case.book_id, each.file)
        for each in history.decided
        if each.file and (each.order or each.lets_fee_stand)
    ]
    return _drawn_from(matches, history.fold.book_set, drafting.FEWEST_DECISIONS)


def that_settle(case_id: int) -> list[Draft]:
    """The rules that would settle most open exceptions like this one, judged from a sample. Nobody has decided them."""
    with queries.snapshot():
        model = Case.objects.filter(id=case_id).first()
        if model is None:
            return []
        alike = cases.still_open().filter(venue=model.venue, kind=model.kind, causes=model.causes, id__gte=case_id)
        sample = list(alike.order_by("id")[:_SAMPLE])
        suggested = [
            case.suggestion["case_ids"]
            if case.suggestion and case.suggestion["action"] == "suggest-match"
            else [case.id]
            for case in sample
        ]
        found = stored_states({each for case_ids in suggested for each in case_ids})
        book_set = replay.book_set({case.book_id for case in found.values()})
        files = Dossier(found, book_set).files
        # A suggestion names its unknown keys first, and their order last.
        matches = [
            (first, found[last].book_id, files[first])
            for first, last in dict.fromkeys((case_ids[0], case_ids[-1]) for case_ids in suggested)
            if first in files and found[last].key
        ]
        drafted = _drawn_from(matches, book_set, max(2, len(sample) // 2))
    return [replace(draft, is_from_decisions=False) for draft in drafted]


def _drawn_from(matches: list[tuple[int, int, CaseFile]], book_set: BookSet, fewest: int) -> list[Draft]:
    """Each match is an exception's id, its order's book, and its file."""
    ids = order_ids(book_set, [book_id for _, book_id, file in matches if file.is_stray])
    seen: dict[Habit, list[int]] = defaultdict(list)
    for case_id, book_id, file in matches:
        for habit in drafting.of_attachment(file, ids[book_id]) if file.is_stray else drafting.of_match(file):
            seen[habit].append(case_id)
    pending = {each.content.draft: each.id for each in changes.proposals(changes.proposal_entries(pending=True))}
    found = [
        Draft(habit, sorted(case_ids), pending.get(habit.id))
        for habit, case_ids in (seen | drafting.across_symbols(seen)).items()
        # A contract trades for months only, and its name is a matter of fact and not of habit.
        if len(case_ids) >= fewest or habit.is_alias
    ]
    return sorted(found, key=lambda draft: (-len(draft.case_ids), draft.habit.id))


def rehearse(draft_id: str, like: int | None = None) -> Rehearsal:
    """`like` is an open exception, for a draft that `that_settle` drew from it."""
    with queries.snapshot():
        draft = next((each for each in (that_settle(like) if like else drafts()) if each.habit.id == draft_id), None)
        if draft is None:
            raise Missing("There is no such draft. It may have been approved already.")
        version, current = stored_settings.versioned()
        proposed, decided = (
            drafting.adopted(current, draft.habit, queries.now().year),
            past.decided_at(draft.habit.venue),
        )
        nearby = past.with_neighbours([each.case for each in decided], current)
        still_open = cases.still_open().filter(venue=draft.habit.venue).exclude(kind=FindingClass.OVER_FILL)
        troubled = list(still_open.order_by("-id")[: past.MOST_CASES])
        before, after = (_Outcome(past.undecided_fold([*nearby, *troubled], each)) for each in (current, proposed))
    return Rehearsal(
        draft,
        proposed,
        version,
        closes=[case for case in troubled if after.ties_out(case) and not before.ties_out(case)],
        repeats=[
            each.case
            for each in decided
            if each.order and after.ties_out(each.case) and not before.ties_out(each.case)
            if not _contradiction(each, before, after)
        ],
        contradicts=[(each.case, why) for each in decided if (why := _contradiction(each, before, after))],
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
    if decided.action == "suggest-break" and not decided.lets_fee_stand and after.matched(case) - before.matched(case):
        return "A person found this to be a real break; the rule would match it."
    return None
