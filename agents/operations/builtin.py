"""Runs the built-in agent, a batch of exceptions at a time."""

import logging
from collections.abc import Sequence

from django.db import transaction

from access.domain.roles import BUILT_IN
from agents.domain.builtin import BuiltIn
from escalation.domain.case_events import AgentFailed
from escalation.operations import events, gate
from escalation.queries import agent_turns
from escalation.queries.case_files import Dossier

logger = logging.getLogger(__name__)

# Matching waits for a batch, as both hold the venue's lock.
CASES_AT_ONCE = 2_000


def answer_all() -> None:
    # By symbol and time, so that an unknown key and its order are in one batch.
    case_ids = list(
        agent_turns.awaiting("built-in").order_by("venue", "symbol", "first_us", "id").values_list("id", flat=True)
    )
    for start in range(0, len(case_ids), CASES_AT_ONCE):
        answer(case_ids[start : start + CASES_AT_ONCE])


@transaction.atomic
def answer(case_ids: Sequence[int]) -> None:
    cases = [case for case in gate.locked(case_ids) if case.awaits == "built-in" and case.status == "open"]
    if not cases:
        return
    dossier, agent = Dossier.of(cases), BuiltIn()
    answers, failures = [], []
    for case in cases:
        if file := dossier.files.get(case.id):
            try:
                answers.append(gate.Answer(case.id, agent(file)))
            except Exception as error:
                logger.exception("The built-in agent failed.", extra={"fields": {"exception": case.id}})
                failures.append(gate.handing_over(case, AgentFailed, BUILT_IN, type(error).__name__))
    gate.admit(BUILT_IN, "built-in", dossier, answers)
    events.record(failures)
