"""Runs the built-in agent, a batch of exceptions at a time."""

import logging
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from django.db import transaction

from access.domain.roles import BUILT_IN
from agents.domain.builtin import BuiltIn
from escalation.domain.case_events import AgentFailed
from escalation.domain.state import CaseState, Status
from escalation.operations import events, gate
from escalation.queries import agent_turns, history
from escalation.queries.case_files import Dossier
from journal import queries as journal

logger = logging.getLogger(__name__)

CASES_AT_ONCE = 5_000
# Matching waits while answers are recorded, as both need the venue's lock.
ANSWERS_AT_ONCE = 500


def answer_all() -> None:
    """A symbol's unknown keys and orders compete for each other, so they are always in one batch."""
    awaiting = agent_turns.awaiting("built-in").order_by("venue", "symbol", "first_us", "id")
    batch: list[int] = []
    for _, of_symbol in groupby(awaiting.values_list("venue", "symbol", "id"), itemgetter(0, 1)):
        batch += [case_id for _, _, case_id in of_symbol]
        if len(batch) >= CASES_AT_ONCE:
            answer(batch)
            batch = []
    if batch:
        answer(batch)


def answer(case_ids: Sequence[int]) -> None:
    with journal.snapshot():
        found = sorted(history.stored_states(case_ids).values(), key=lambda case: case.id)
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
    for start in range(0, len(answered), ANSWERS_AT_ONCE):
        gate.admit(BUILT_IN, "built-in", checked.only(answered[start : start + ANSWERS_AT_ONCE]))


@transaction.atomic
def _give_up(seen: CaseState, why: str) -> None:
    case = gate.locked(seen.id)
    if case.version == seen.version:
        events.append([gate.handing_over(case, AgentFailed, BUILT_IN, why)])
