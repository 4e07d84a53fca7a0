"""A language model as an agent. It is shown a case file, may look further, and gives a typed answer."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import pydantic_ai
from asgiref.sync import async_to_sync, sync_to_async
from pydantic import BaseModel, Field, create_model
from pydantic_ai import Agent, Tool, UsageLimits, capture_run_messages
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import Model
from pydantic_ai.usage import RunUsage

from agents.domain import briefs, look_ups
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.proposals import MAX_REASON
from journal.errors import Refused

pydantic_ai.BANNER_ENABLED = False

PROMPT_VERSION = hashlib.sha256((briefs.INSTRUCTIONS + look_ups.DESCRIPTION).encode()).hexdigest()[:12]
_MOST_OUTPUT_TOKENS = 2_000

LookUp = Callable[[dict[str, object]], dict[str, Any]]


@dataclass(frozen=True)
class Config:
    name: str  # The provider, a colon, and the provider's name for the model.
    url: str
    key: str
    seconds: float
    steps: int


@dataclass(frozen=True)
class Reply:
    proposal: dict[str, Any] | None
    failure: str | None
    said: str  # All of it, look-ups and malformed attempts included.
    tokens: int
    cost_usd: Decimal
    prompt_version: str = PROMPT_VERSION


class _Answer(BaseModel):
    """Your answer to this exception."""

    reason: str = Field(min_length=1, max_length=MAX_REASON)
    fill_ids: list[int] = Field(default=[], description="The fills that the answer relies on.")
    position: str | None = Field(default=None, description="For a break, as a decimal number.")
    cash: str | None = Field(default=None, description="For a break, as a decimal number.")
    alternatives: list[int] = Field(default=[], description="Ids of candidates that are equally good.")


def ask(config: Config, file: CaseFile, brief: dict[str, Any], look: LookUp | None) -> Reply:
    usage, proposal, failure = RunUsage(), None, None
    with capture_run_messages() as messages:
        try:
            proposal = async_to_sync(_run)(config, file, brief, look, usage).model_dump()
        except Refused as refusal:
            failure = str(refusal)
        except Exception as error:
            # Only its kind: a provider's message may quote the key that it refused.
            failure = f"The model gave no answer ({type(error).__name__.lstrip('_')})."
    parts = [part for message in messages if isinstance(message, ModelResponse) for part in message.parts]
    said = [
        part.content if isinstance(part, TextPart) else {part.tool_name: part.args}
        for part in parts
        if isinstance(part, TextPart | ToolCallPart)
    ]
    return Reply(proposal, failure, json.dumps(said), usage.total_tokens, usage.cost or Decimal(0))


async def _run(
    config: Config, file: CaseFile, brief: dict[str, Any], look: LookUp | None, usage: RunUsage
) -> BaseModel:
    files = {each.id: each for each in (file, *file.related)}

    def matched_fills(exception_id: int) -> list[dict[str, Any]] | str:
        """The fills that are not in question, of the order of this exception or of a candidate."""
        return briefs.other_fills(files[exception_id]) if exception_id in files else "That is not in the case file."

    def rivals(exception_id: int) -> list[dict[str, Any]] | str:
        """The other exceptions that could claim a candidate's fills."""
        if exception_id not in files:
            return "That is not in the case file."
        others = [other for other in files[exception_id].candidates if other is not file]
        return [briefs.summary(other) for other in others[: briefs.MOST_CANDIDATES]]

    async def look_up(what: look_ups.What, symbol: str | None = None, minutes: int = 10) -> dict[str, Any] | str:
        assert look is not None
        try:
            # On the caller's thread, which has the connection to the database.
            return await sync_to_async(look)({"what": what, "symbol": symbol, "minutes": minutes})
        except Refused as refusal:
            return str(refusal)

    action: Any = Literal[tuple(dict.fromkeys([*(["suggest-match"] if look else []), *file.actions]))]
    agent = Agent(
        _model(config),
        output_type=create_model("Answer", __base__=_Answer, action=(action, ...)),
        instructions=briefs.INSTRUCTIONS,
        tools=[matched_fills, rivals, *([Tool(look_up, description=look_ups.DESCRIPTION)] if look else [])],
        model_settings={"max_tokens": _MOST_OUTPUT_TOKENS},
    )
    prompt = json.dumps({name: value for name, value in brief.items() if name != "other_fills_of_order"})
    limits = UsageLimits(request_limit=config.steps)
    async with agent:
        return (await agent.run(prompt, usage=usage, usage_limits=limits, timeout=config.seconds)).output


def _model(config: Config) -> Model:
    provider, _, name = config.name.partition(":")
    url, key = config.url or None, config.key or None
    if provider == "anthropic" and name:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url))
    if provider in ("openai", "local") and name:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        if provider == "local" and not url:
            raise Refused("A local model needs its server's address in TIEOUT_LLM_URL.")
        # With no key given, the client would send a local server the one in OPENAI_API_KEY.
        key = key or ("none" if provider == "local" else None)
        return OpenAIChatModel(name, provider=OpenAIProvider(api_key=key, base_url=url))
    raise Refused("TIEOUT_LLM_MODEL must be anthropic:NAME, openai:NAME or local:NAME.")
