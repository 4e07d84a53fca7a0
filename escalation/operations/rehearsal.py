"""Finds what an act would do, by doing it and rolling it back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from escalation.domain import second_person
from escalation.domain.case_events import id_in
from escalation.domain.second_person import Fate, Impact
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.operations import settling
from escalation.queries import history, policy
from journal import copies, locks, log, queries
from recon.models import Alias, Book, LiveTail, Position, Segment, Tally, TradedDay, Work
from recon.queries import books, own_work

# An act that bears on more fills is rehearsed aside. That costs a copy of the books, which is not worth it for fewer.
MOST_FILLS_IN_PLACE = 10_000
MOST_FILLS_COPIED_FOR_A_PAGE = 1_000_000
# All that a round changes in place, and the locks that a feed or a round may wait for. The rest is only added to.
_CACHES = (Alias, Book, Case, LiveTail, Position, Segment, Tally, TradedDay, Work)
_THEIR_LOCKS = ("venue", "log", "instruments", "settings", "policy")


@dataclass(frozen=True)
class _Outcome:
    """The exceptions that a rehearsal touched, by id, as it left them at once and after grace."""

    venues: set[str]
    at_once: dict[int, CaseState]
    after_grace: dict[int, CaseState]
    unfounded: set[int]

    def fate_of(self, case_id: int, before: CaseState | None) -> tuple[Fate, CaseState] | None:
        """What happens at once, unless only the end of grace lowers it."""
        stages = [states[case_id] for states in (self.at_once, self.after_grace) if case_id in states]
        fates = [(second_person.fate_of(before, after, case_id in self.unfounded), after) for after in stages]
        found = [(fate, after) for fate, after in fates if fate and (fate.lowers or case_id in self.at_once)]
        return min(found, key=lambda each: not each[0].lowers, default=None)


@contextmanager
def aside() -> Iterator[None]:
    """All inside runs on a private copy of the books and exceptions, holds up no matching, and is rolled back."""
    with log.rehearsing(), locks.waived(*_THEIR_LOCKS):
        copies.stand_in_for(_CACHES)
        yield


class _TooLarge(Exception):
    pass


def impact_of_any_size(act: Callable[[], object], is_large: bool = False) -> Impact:
    """`is_large` spares an act that is itself slow from being tried in place first."""

    def if_small() -> None:
        act()
        if own_work.fills_concerned() > MOST_FILLS_IN_PLACE:
            raise _TooLarge

    if not is_large:
        with suppress(_TooLarge):
            return impact_of(if_small)
    with aside():
        return impact_of(act)


def impact_for_a_page(act: Callable[[], object]) -> Impact:
    """For a small act that is only looked at. It holds up no matching, unless the books take too long to copy."""
    if sum(books.counts_by_state().values()) > MOST_FILLS_COPIED_FOR_A_PAGE:
        return impact_of(act)
    with aside():
        return impact_of(act)


def impact_of(act: Callable[[], object]) -> Impact:
    """The act, and all the matching that follows from it, run through the real code and leave nothing behind.

    Feeds go on writing meanwhile, provided that the caller does not hold the log's lock.
    """
    outcome = _rehearsed(act)
    before = history.stored_states(outcome.after_grace.keys())
    fates = {case_id: end for case_id in outcome.after_grace if (end := outcome.fate_of(case_id, before.get(case_id)))}
    if lowered := [case_id for case_id, (fate, _) in fates.items() if fate.lowers]:
        # Rows that a feed has just sent, or that are waiting out their grace, are not the act's doing.
        without_it = _rehearsed(lambda: None, outcome.venues)
        for case_id in lowered:
            if _figures(without_it.fate_of(case_id, before[case_id])) == _figures(fates[case_id]):
                del fates[case_id]
    in_force, confirmed = policy.in_force(), history.confirmed_breaks(lowered)
    found = []
    for case_id, (fate, after) in fates.items():
        was, needs_two = before.get(case_id), None
        if was and in_force.second_person:
            needs_two = second_person.why_two_people(in_force, was, case_id in confirmed)
        found.append(second_person.reached(was, after, fate, needs_two))
    return Impact.of(found)


def _rehearsed(act: Callable[[], object], venues: Iterable[str] = ()) -> _Outcome:
    with log.rehearsing() as first_seq:
        first_seq = max(first_seq, queries.head_seq() + 1)  # It may be within another rehearsal.
        act()
        settled = settling.settle_own_work(venues)
        at_once = history.stored_states(settled.unfounded | _touched_since(first_seq))
        so_far = queries.head_seq()
        settling.end_grace_of_open_exceptions(settled.venues)
        later = history.stored_states(_touched_since(max(first_seq, so_far + 1)))
    return _Outcome(settled.venues, at_once, at_once | later, settled.unfounded)


def _touched_since(seq: int) -> set[int]:
    return set(map(id_in, history.entries().filter(seq__gte=seq).order_by().values_list("subject", flat=True)))


def _figures(outcome: tuple[Fate, CaseState] | None) -> object:
    if outcome is None:
        return None
    fate, case = outcome
    return fate, case.value, case.position, case.cash, case.firm_fill_ids, case.exchange_fill_ids
