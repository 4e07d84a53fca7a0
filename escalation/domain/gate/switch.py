"""The switch that stops the gate from closing anything alone."""

from journal.domain.events import LogEvent


class Switched(LogEvent, frozen=True, kw_only=True):
    def log_subject(self) -> str:
        return "agents"


class AgentsStopped(Switched, frozen=True, kw_only=True):
    KIND = "agents.stopped"

    def sentence(self) -> str:
        return "Stopped agents from closing anything alone."


class AgentsResumed(Switched, frozen=True, kw_only=True):
    KIND = "agents.resumed"

    def sentence(self) -> str:
        return "Let agents close exceptions alone again, within the policy's limits."
