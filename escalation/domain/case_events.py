"""All that can happen to an exception, and the words for it. `lifecycle.apply` says what each one does."""

import sys
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar, Literal

import msgspec

from escalation.domain.decisions import ACTION_LABELS, Action, Decision, reason_label
from escalation.domain.facts import Facts
from escalation.domain.gate.suggestions import Suggestion
from escalation.domain.policy import AgentKind, Tier
from escalation.domain.state import FactChanges, Placement, PlacementChanges, Resolution, Stake
from journal.domain.events import Catalogue, LogEvent
from journal.domain.words import exact, spaced, words
from recon.domain.findings import FindingClass
from recon.domain.log_events import Directive

PREFIX = "exception."
SUGGESTION_TITLES = {
    "suggest-match": "Match suggested",
    "suggest-break": "Break suggested",
    "escalate": "No suggestion",
}
_CLASSES = {
    FindingClass.UNKNOWN_KEY: "An unknown key",
    FindingClass.MISSING_PAIR: "A missing pair",
    FindingClass.OVER_FILL: "An over-fill",
}
_TIERS = {Tier.HUMAN: "a person", Tier.AGENT: "an agent", Tier.DETERMINISTIC: "the rules"}
_ENDINGS: dict[str, str] = {
    Resolution.RULE: "Closed by rule",
    Resolution.LAPSED: "Lapsed: the order allowed it",
    Resolution.UNDONE: "Undone",
}


def subject_of(case_id: int) -> str:
    return f"exception:{case_id}"


def id_in(subject: str) -> int:
    return int(subject.removeprefix("exception:"))


class CaseEvent(LogEvent, frozen=True, kw_only=True, omit_defaults=True):
    VERSION = 2
    TITLE: ClassVar[str]
    # Whether a decision that was made without seeing it must be looked at again.
    OUTDATES_DECISIONS: ClassVar[bool] = True

    at_stake: Stake  # As this event leaves it.
    note: str = ""

    @property
    def id(self) -> int:
        return self.at_stake.id

    @classmethod
    def verb(cls) -> str:
        return cls.KIND.removeprefix(PREFIX)

    def log_subject(self) -> str:
        return subject_of(self.id)

    def log_tags(self) -> Sequence[str]:
        stake = self.at_stake
        return [f"venue:{stake.venue}", f"class:{stake.kind}", *([f"order:{stake.key}"] if stake.key else [])]

    def title(self) -> str:
        """A few words, which stand alone on the exception's own page."""
        return self.TITLE

    def details(self) -> Sequence[str]:
        """Whatever else a reader needs, in whole sentences."""
        return ()

    def sentence(self) -> str:
        worth = f"{exact(self.at_stake.value)} {self.at_stake.currency or 'in no stated currency'}"
        return " ".join([f"{self.title()}: exception {self.id}, worth {worth}.", *self.details()])

    def remarks(self) -> Sequence[str]:
        return [self.note]


# What the engine and the policy do.


class Raised(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.raised"
    TITLE = "Raised"
    subject: str
    facts: Facts
    placement: Placement
    unknown_id: str | None = None
    previous_id: int | None = None
    took_over_from: int | None = None
    known_us: int | None = None
    lapses_until_us: int | None = None

    def details(self) -> Sequence[str]:
        name = self.facts.client_order_id or self.unknown_id
        about = " ".join(filter(None, [self.at_stake.venue, self.facts.symbol, name and f"order {name}"]))
        found = f"{_CLASSES[self.at_stake.kind]} ({', '.join(map(spaced, self.facts.causes))}) on {about}."
        upsets = [f"It upsets the decision on exception {self.previous_id}."] if self.previous_id else []
        return [found, *upsets, *_routed(self.placement)]


Voided = Literal["suggestion", "proposal", "confirmed-break"]


class Revised(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.revised"
    TITLE = "Changed by new events"
    facts: FactChanges
    placement: PlacementChanges = PlacementChanges()
    voids: tuple[Voided, ...] = ()
    took_over_from: int | None = None

    def details(self) -> Sequence[str]:
        return [*_routed(self.placement), *(f"The {spaced(what)} no longer stands." for what in self.voids)]


class Rerouted(CaseEvent, frozen=True, kw_only=True):
    """The silent feed for which it was held has spoken, and has not explained it."""

    KIND = "exception.rerouted"
    TITLE = "Looked at again"
    OUTDATES_DECISIONS = False
    placement: PlacementChanges

    def details(self) -> Sequence[str]:
        return _routed(self.placement)


def _routed(placement: Any) -> list[str]:
    to = f" to {_TIERS[placement.tier]}" if placement.tier else ""
    return [f"Routed{to}: {placement.route}."] if placement.route else []


class Resolved(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.resolved"
    resolution: Resolution

    def title(self) -> str:
        return _ENDINGS[self.resolution]

    def details(self) -> Sequence[str]:
        if self.resolution == Resolution.LAPSED:
            return ["An order version that came within grace had authorised it."]
        if self.resolution == Resolution.UNDONE:
            return ["The decision that caused it was undone."]
        return ["Its fills are accounted for."]


class Reopened(CaseEvent, frozen=True, kw_only=True):
    """A rule had closed it because of a decision on another exception, and that decision is being undone."""

    KIND = "exception.reopened"
    TITLE = "Opened again"
    undone_on: int

    def details(self) -> Sequence[str]:
        return [f"The decision on exception {self.undone_on} was undone."]


class Affected(CaseEvent, frozen=True, kw_only=True):
    """A person has done something else, such as loading a file, that makes a rule end it or lower its value."""

    KIND = "exception.affected"
    OUTDATES_DECISIONS = False
    deed: str
    ends: bool
    approved_by: str | None = None

    def title(self) -> str:
        return f"{'Ended' if self.ends else 'Lowered'} by choosing to {self.deed}"

    def details(self) -> Sequence[str]:
        return [f"That was approved by {self.approved_by}."] if self.approved_by else []


# Who holds it. That says nothing about what should be decided.


class Claimed(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.claimed"
    TITLE = "Claimed"
    OUTDATES_DECISIONS = False
    owner: str
    until: datetime


class Released(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.released"
    TITLE = "Released"
    OUTDATES_DECISIONS = False


class Assigned(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.assigned"
    OUTDATES_DECISIONS = False
    owner: str

    def title(self) -> str:
        return f"Assigned to {self.owner}"


class Commented(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.commented"
    TITLE = "Commented"
    OUTDATES_DECISIONS = False


# What passes between the desk and the counterparty. It decides nothing.


class Asked(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.asked"
    OUTDATES_DECISIONS = False
    counterparty: str
    answer_by: datetime
    sent_in: int  # The entry that has the message and its workbook.
    to: tuple[str, ...] = ()  # Nobody, if the person sent the workbook themselves.
    again: bool = False

    def title(self) -> str:
        return f"Chased {self.counterparty}" if self.again else f"Sent to {self.counterparty}"

    def details(self) -> Sequence[str]:
        mailed = [f"It was e-mailed to {', '.join(self.to)}."] if self.to else []
        return [*mailed, f"An answer is due by {self.answer_by:%Y-%m-%d %H:%M} UTC."]


class Answered(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.answered"
    OUTDATES_DECISIONS = False
    counterparty: str

    def title(self) -> str:
        return f"Recorded the answer of {self.counterparty}"


class KeptFile(msgspec.Struct, frozen=True):
    name: str
    size: int
    sha256: str


class Attached(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.file-attached"
    OUTDATES_DECISIONS = False
    file: KeptFile

    def title(self) -> str:
        return f"Attached {self.file.name}"


# Decisions that wait for a second person.


class Proposed(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.proposed"
    decision: Decision
    by: str
    why: str  # Why it needs a second person.
    seen_seq: int  # The end of the log as its maker saw it.
    policy_version: int

    def title(self) -> str:
        return f"Proposed: {ACTION_LABELS[self.decision.action].lower()}{_reason(self.decision)}"

    def details(self) -> Sequence[str]:
        return [f"It needs a second person, because {self.why}."]

    def remarks(self) -> Sequence[str]:
        return [self.decision.note]


class ProposalEnded(CaseEvent, frozen=True, kw_only=True):
    proposed_by: str


class ProposalRejected(ProposalEnded, frozen=True, kw_only=True):
    KIND = "exception.rejected"
    TITLE = "Proposal rejected"

    def details(self) -> Sequence[str]:
        return [f"It was proposed by {self.proposed_by}."]


class ProposalWithdrawn(ProposalEnded, frozen=True, kw_only=True):
    KIND = "exception.withdrawn"
    TITLE = "Proposal withdrawn"


# Decisions.


class Decided(CaseEvent, frozen=True, kw_only=True):
    """A decision that closes several exceptions has one such event for each. The first holds its particulars."""

    ACTION: ClassVar[Action]
    decision: Decision
    policy_version: int
    closes: bool = False
    takes_from_agents: bool = False
    part_of: int | None = None  # The first exception, on the others' events.
    together_with: tuple[int, ...] = ()  # The others, on the first one's.
    directives: tuple[Directive, ...] = ()
    book_id: int | None = None  # The order's book, if its fills move there.
    proposed_by: str | None = None
    approved_by: str | None = None
    approval_note: str = ""
    one_person_desk: bool = False

    def deed(self) -> str:
        return self.TITLE

    def title(self) -> str:
        approving = f", as {self.proposed_by} proposed" if self.approved_by else ""
        return f"{self.deed()}{_reason(self.decision)}{approving}"

    def details(self) -> Sequence[str]:
        together = [f"It was closed together with exception {self.part_of}."] if self.part_of else []
        return [*together, *(["It follows an agent's suggestion."] if self.decision.basis else [])]

    def remarks(self) -> Sequence[str]:
        return [self.decision.note, self.approval_note]


def _reason(decision: Decision) -> str:
    return f" ({reason_label(decision.action, decision.reason).lower()})" if decision.reason else ""


class Difference(msgspec.Struct, frozen=True):
    position: Decimal
    cash: Decimal


class Matched(Decided, frozen=True, kw_only=True):
    KIND = "exception.matched"
    TITLE = "Matched by hand"
    ACTION = "match"
    difference: Difference | None = None


class Linked(Decided, frozen=True, kw_only=True):
    KIND = "exception.linked"
    TITLE = "Attached to an order"
    ACTION = "link"
    client_order_id: str | None = None

    def deed(self) -> str:
        return f"Attached to order {self.client_order_id or self.decision.key}"


class OrderRegistered(Decided, frozen=True, kw_only=True):
    KIND = "exception.order-registered"
    TITLE = "Order registered"
    ACTION = "register-order"
    key: str
    batch_id: int | None = None  # Of the new order's row. It is known only once that is stored.


class BreakConfirmed(Decided, frozen=True, kw_only=True):
    KIND = "exception.break-confirmed"
    TITLE = "Confirmed as a break"
    ACTION = "confirm-break"
    correct_by: datetime
    # What an undo puts back.
    was_due_at: datetime
    was_escalated: bool = False


class WrittenOff(Decided, frozen=True, kw_only=True):
    KIND = "exception.written-off"
    TITLE = "Written off"
    ACTION = "write-off"


class Adjusted(Decided, frozen=True, kw_only=True):
    KIND = "exception.adjusted"
    TITLE = "Adjustment booked"
    ACTION = "adjust"


class OverFillClosed(Decided, frozen=True, kw_only=True):
    KIND = "exception.over-fill-closed"
    TITLE = "Over-fill closed"
    ACTION = "close-over-fill"


class Escalated(Decided, frozen=True, kw_only=True):
    KIND = "exception.escalated"
    TITLE = "Escalated"
    ACTION = "escalate"


class Undone(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.undone"
    undoes: int  # The decision's entry.
    undone_verb: str
    revokes: int | None = None  # The same entry, if it had directives.
    reopens: bool = False
    superseded: bool = False  # It stays closed, because a newer exception has its fills.
    due_at: datetime | None = None  # After a confirmed break, the deadline that it had before.
    escalated: bool | None = None  # Null leaves it as it is.

    def title(self) -> str:
        return f"Undone: {ending_label(self.undone_verb).lower()}"

    def details(self) -> Sequence[str]:
        return [f"The decision was entry {self.undoes}."]


# What agents and the gate do. Advice changes no fact, so only confirming a suggestion needs to have seen it.


# It passes to the gate when that is about to close it alone.
PassesTo = Literal["person", "gate", AgentKind]


class Suggested(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.suggested"
    OUTDATES_DECISIONS = False
    suggestion: Suggestion
    passes_to: PassesTo
    causes: tuple[str, ...] = ()
    part_of: int | None = None  # The first exception that the suggestion covers, on the others' events.
    transcript: dict[str, Any] = {}  # Such as a model's name and reply.

    def title(self) -> str:
        return SUGGESTION_TITLES[self.suggestion.action]

    def details(self) -> Sequence[str]:
        order = self.suggestion.client_order_id
        return [f"It would tie out as order {order}."] if order else []

    def remarks(self) -> Sequence[str]:
        return [self.suggestion.reason]


class SuggestionRejected(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.suggestion-rejected"
    TITLE = "Suggestion rejected"
    OUTDATES_DECISIONS = False
    agent: str
    part_of: int | None = None  # The exception on which it was rejected, on the others' events.


class SuggestionWithdrawn(CaseEvent, frozen=True, kw_only=True):
    KIND = "exception.suggestion-withdrawn"
    TITLE = "Suggestion withdrawn"
    OUTDATES_DECISIONS = False


class Unanswered(CaseEvent, frozen=True, kw_only=True):
    """No usable answer came. An open exception is a person's from then on."""

    OUTDATES_DECISIONS = False
    causes: tuple[str, ...]
    agent: str | None = None  # Where it is not the entry's actor.
    transcript: dict[str, Any] = {}


class AnswerRefused(Unanswered, frozen=True, kw_only=True):
    KIND = "exception.proposal-refused"
    TITLE = "The gate refused an answer"


class AgentFailed(Unanswered, frozen=True, kw_only=True):
    KIND = "exception.agent-failed"
    TITLE = "No answer"


class AgentTimedOut(Unanswered, frozen=True, kw_only=True):
    KIND = "exception.agent-timed-out"
    TITLE = "No answer in time"


class HandedOver(Unanswered, frozen=True, kw_only=True):
    KIND = "exception.handed-over"
    TITLE = "Handed to a person"


CASE_EVENTS = Catalogue(CaseEvent, sys.modules[__name__])
DECISION_EVENTS = {known.ACTION: known for known in CASE_EVENTS.types.values() if issubclass(known, Decided)}


def ending_label(verb: str) -> str:
    """For an exception's `resolution`, or a decision's verb."""
    decided = CASE_EVENTS.types.get(PREFIX + verb)
    return _ENDINGS.get(verb) or getattr(decided, "TITLE", words(verb))
