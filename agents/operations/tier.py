"""The agent tier in one go, for commands that have no workers."""

from agents.operations import builtin, leases, model
from escalation.queries import agent_turns


def run() -> None:
    """Lets each agent that runs inside Tieout answer all that awaits it."""
    if agent_turns.awaiting().exists():
        builtin.answer_all()
        model.answer_all()
        leases.hand_over_overdue()
