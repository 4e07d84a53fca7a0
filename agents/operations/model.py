"""Runs the language model on what awaits it, within the day's budget."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from django.conf import settings

from access.domain.roles import Actor, Role
from agents.models import Lease
from agents.operations import leases
from agents.queries import leases as stored
from escalation.domain.gate.case_file import CaseFile
from escalation.queries import agent_turns
from journal import queries as journal
from journal.errors import Refused

if TYPE_CHECKING:
    from agents.proposers.model import Reply

logger = logging.getLogger(__name__)

# This bounds how far the budget can be overshot, and leaves a worker threads for the built-in agent.
CASES_AT_ONCE = 2


def asker() -> Callable[..., "Reply"]:
    """The configured model. Its libraries are slow to import, so that waits until it is needed."""
    if not settings.TIEOUT_LLM_MODEL:
        raise Refused("No model is set in TIEOUT_LLM_MODEL.")
    try:
        from agents.proposers import model
    except ImportError:
        raise Refused("A language model needs the optional packages: install tieout[llm].") from None
    config = model.Config(
        name=settings.TIEOUT_LLM_MODEL,
        url=settings.TIEOUT_LLM_URL,
        key=settings.TIEOUT_LLM_KEY,
        seconds=settings.TIEOUT_LLM_SECONDS,
        steps=settings.TIEOUT_LLM_STEPS,
    )

    def ask(
        file: CaseFile, brief: dict[str, Any], look: model.LookUp | None = None, seconds: float = config.seconds
    ) -> "Reply":
        return model.ask(replace(config, seconds=min(seconds, config.seconds)), file, brief, look)

    return ask


def answer_all() -> None:
    if not settings.TIEOUT_LLM_MODEL or not agent_turns.awaiting("model").exists():
        return
    actor = Actor(f"model:{settings.TIEOUT_LLM_MODEL}", Role.AGENT)
    while lease := leases.grant(actor, "model", CASES_AT_ONCE):
        try:
            reply = _consult(actor, lease)
        except Refused as refusal:
            leases.give_up(lease, str(refusal))
            continue
        record = {
            "model": settings.TIEOUT_LLM_MODEL,
            "prompt_version": reply.prompt_version,
            "reply": reply.said[: leases.LONGEST_RECORD],
            "tokens": reply.tokens,
        }
        if reply.failure:
            logger.warning(reply.failure, extra={"fields": {"exception": lease.case_id}})
            leases.give_up(lease, reply.failure, record)
        else:
            with suppress(Refused):  # The gate has logged it, and handed the exception to a person.
                leases.propose(actor, lease.pk, reply.proposal, record)


def _consult(actor: Actor, lease: Lease) -> "Reply":
    tokens, cost_usd = stored.model_spend(lease.granted_at)
    if tokens >= settings.TIEOUT_LLM_DAILY_TOKENS or cost_usd >= settings.TIEOUT_LLM_DAILY_USD:
        raise Refused("The model's budget for today is spent.")
    ask = asker()
    seconds_left = max(1, (lease.expires_at - journal.now()).total_seconds())
    reply = ask(*stored.case_file(lease), partial(leases.look_up, actor, lease.pk), seconds_left)
    Lease.objects.filter(id=lease.pk).update(tokens=reply.tokens, cost_usd=reply.cost_usd)
    return reply
