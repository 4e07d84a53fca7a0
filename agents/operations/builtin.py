"""Runs the built-in agent, a batch of exceptions at a time."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter

from django.db import transaction

from access.domain.roles import BUILT_IN
from agents.domain.builtin import BuiltIn
from escalation.domain.case_events import AgentFailed
from escalation.domain.state import CaseState, Status
from escalation.operations import events, gate
from escalation.queries import agent_turns, cases
from escalation.queries.case_files import Dossier
from journal import queries as journal
from journal import statistics
from recon.domain.book import FOREVER_US
from recon.operations import folding
from recon.queries import statements

logger = logging.getLogger(__name__)

CASES_AT_ONCE = 5_000
# Matching waits while answers are recorded, as both need the venue's lock.
ANSWERS_AT_ONCE = 500


def answer_all() -> None:
    awaiting = agent_turns.awaiting("built-in").order_by("venue", "symbol", "first_us", "id")
    for case_ids in _batches(awaiting.values_list("venue", "symbol", "id")):
        answer(case_ids)


def answer_after_round(changed: Iterable[CaseState]) -> None:
    """For a command's own round, once it has committed. Its exceptions need not be read back.

    It leaves for `answer_all` the venues where more is to be folded, since that may bring an exception's pair.
    """
    unfinished = set(folding.venues_with_work(FOREVER_US))
    if unfinished and statements.exist():
        return
    statistics.refresh()
    latest = {case.id: case for case in changed if case.venue not in unfinished}
    for batch in _batches(sorted((case.venue, case.symbol, case.id) for case in latest.values() if case.awaits)):
        # Answers are recorded in large lots, since the round has just held the same locks for longer.
        answer(batch, seen=latest, at_once=CASES_AT_ONCE)


def _batches(by_symbol: Iterable[tuple[str, str, int]]) -> Iterator[list[int]]:
    """A symbol's unknown keys and orders compete for each other, so they are always in one batch."""
    batch: list[int] = []
    for _, of_symbol in groupby(by_symbol, itemgetter(0, 1)):
        batch += [case_id for _, _, case_id in of_symbol]
        if len(batch) >= CASES_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def answer(
    case_ids: Sequence[int], seen: Mapping[int, CaseState] | None = None, at_once: int = ANSWERS_AT_ONCE
) -> None:
    with journal.snapshot():
        found = sorted(cases.as_they_stand(case_ids, seen or {}).values(), key=attrgetter("id"))
        waiting = [case for case in found if case.awaits == "built-in" and case.status == Status.OPEN]
        if not waiting:
            return
        dossier = Dossier.of(waiting, sparing=True)
    agent, answers = BuiltIn(), []
    for case in waiting:
        if file := dossier.files.get(case.id):
            try:
                answers.append(gate.Answer(case.id, agent(file)))
            except Exception as error:
                logger.exception("The built-in agent failed.", extra={"fields": {"exception": case.id}})
                _give_up(case, type(error).__name__)
    checked = gate.check(dossier, answers)
    answered = checked.answered
    for start in range(0, len(answered), at_once):
        gate.admit(BUILT_IN, "built-in", checked.only(answered[start : start + at_once]))


@transaction.atomic
def _give_up(seen: CaseState, why: str) -> None:
    case = gate.locked(seen.id)
    if case.version == seen.version:
        events.append([gate.handing_over(case, AgentFailed, BUILT_IN, why)])
