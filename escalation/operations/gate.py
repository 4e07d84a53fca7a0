"""Takes agents' answers in. Whatever is not closed here, with a named rule's proof, ends with a person."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction

from access.domain.roles import GATE, Actor, require
from escalation.domain.case_events import (
    AgentTimedOut,
    AnswerRefused,
    HandedOver,
    PassesTo,
    Suggested,
    SuggestionWithdrawn,
    Unanswered,
)
from escalation.domain.decisions import Decision
from escalation.domain.gate import aliases, autonomy, checks, suggestions
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.checks import Verdict
from escalation.domain.gate.switch import AgentsResumed, AgentsStopped
from escalation.domain.policy import AgentKind, Policy, Tier
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.operations import decisions, events
from escalation.operations.events import Act
from escalation.queries import agent_turns, cases
from escalation.queries.case_files import Dossier
from journal import locks, log
from journal import queries as journal
from journal.errors import Refused
from recon.domain.findings import FindingClass
from recon.domain.numbers import EXACT, plain
from recon.operations import folding

logger = logging.getLogger(__name__)

# The daily cap and the switch are read and spent under this lock.
_ALONE = "unilateral"
_OVERDUE_AT_ONCE = 10_000


@dataclass(frozen=True)
class Answer:
    case_id: int
    proposal: object  # Anything at all.
    record: dict[str, Any] = field(default_factory=dict)  # For the log, such as a model's name and reply.


@dataclass
class Checked:
    """What became of a batch of answers, each by the id of its exception."""

    dossier: Dossier
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    refusals: dict[int, str] = field(default_factory=dict)
    records: dict[int, dict[str, Any]] = field(default_factory=dict)
    matched: set[int] = field(default_factory=set)  # Every exception that a sound match covers.

    def only(self, case_ids: Collection[int]) -> "Checked":
        verdicts = {case_id: self.verdicts[case_id] for case_id in case_ids if case_id in self.verdicts}
        refusals = {case_id: self.refusals[case_id] for case_id in case_ids if case_id in self.refusals}
        return replace(self, verdicts=verdicts, refusals=refusals)

    @property
    def answered(self) -> list[int]:
        return [*self.verdicts, *self.refusals]

    def files_of(self, case_id: int) -> Sequence[CaseFile]:
        return self.verdicts[case_id].files if case_id in self.verdicts else [self.dossier.files[case_id]]


@transaction.atomic
def admit(agent: str, kind: AgentKind, checked: Checked) -> list[int]:
    """Records what `check` has concluded, and returns the exceptions whose answers it passed over.

    Thinking and checking hold no lock, so an answer counts only if its exceptions are still as it saw them.
    """
    named = [file.id for case_id in checked.answered for file in checked.files_of(case_id)]
    rivals = [case_id for verdict in checked.verdicts.values() for case_id in verdict.proposal.alternatives]
    seen = checked.dossier.cases
    folding.lock(*{seen[case_id].venue for case_id in (*named, *rivals)})
    current = cases.as_they_stand({*named, *rivals}, seen)
    stale = [
        case_id
        for case_id in checked.answered
        if any(file.version != current[file.id].version for file in checked.files_of(case_id))
    ]
    if stale:
        passed_over = set(stale)
        checked = checked.only([case_id for case_id in checked.answered if case_id not in passed_over])
    locks.hold(_ALONE)
    allowance = agent_turns.allowance(journal.now())
    objections = _objections(checked, current, allowance)
    next_agent = _agent_after(kind, allowance.policy)
    proposed_with = cases.proposed_with_others()
    changes, alone = [], {}
    for case_id, verdict in checked.verdicts.items():
        if case_id in checked.matched and not verdict.order:
            continue
        suggestion = suggestions.of_verdict(verdict, agent, objections.get(case_id))
        passes_to: PassesTo = "person"
        if verdict.order and not suggestion.held:
            value = {currency: plain(value) for currency, value in autonomy.stakes(verdict).items()}
            alone[suggestion.case_ids[0]] = suggestions.to_match(suggestion, value=value)
            passes_to = "gate"
        elif suggestion.action == "escalate" and next_agent and current[case_id].tier == Tier.AGENT:
            passes_to = next_agent
        changes += _withdrawals(verdict, current, checked.matched)
        for case in (current[file.id] for file in verdict.files):
            # A decision that awaits its second person would be made stale by a suggestion.
            if case.id in proposed_with:
                note = f"The decision on exception {proposed_with[case.id]} covers it, and awaits approval."
                changes.append(handing_over(case, HandedOver, GATE.name, note))
            elif not case.proposal:
                record = checked.records[case_id] if case.id == case_id else {}
                changes.append(_suggested(case, agent, suggestion, passes_to, record))
    recorded = events.append([*changes, *_refusals(checked, current, agent)], current)
    if alone:
        _close_alone(alone, recorded[-1].version)
    return stale


def check(dossier: Dossier, answers: Iterable[Answer]) -> Checked:
    """This is the slow part, and it reads only the dossier. Hold no lock."""
    checked = Checked(dossier)
    for answer in answers:
        if answer.case_id in checked.matched:
            continue
        checked.records[answer.case_id] = answer.record
        try:
            verdict = checks.check(dossier.files[answer.case_id], answer.proposal)
            if verdict.order and not checked.matched.isdisjoint(file.id for file in verdict.files):
                raise Refused("It cites fills that another of its matches has taken.")
        except Refused as refusal:
            checked.refusals[answer.case_id] = str(refusal)
        except Exception:
            # One exception that cannot be checked must not keep the rest of its batch from a person.
            logger.exception("The gate failed.", extra={"fields": {"exception": answer.case_id}})
            checked.refusals[answer.case_id] = "The gate could not check it."
        else:
            checked.verdicts[answer.case_id] = verdict
            if verdict.order:
                checked.matched.update(file.id for file in verdict.files)
    return checked


def _agent_after(kind: AgentKind, policy: Policy) -> AgentKind | None:
    in_turn = agent_turns.agents_in_turn(policy)
    return next(iter(in_turn[in_turn.index(kind) + 1 :]), None) if kind in in_turn else None


def _suggested(
    case: CaseState, agent: str, suggestion: suggestions.Suggestion, passes_to: PassesTo, record: dict[str, Any]
) -> Act:
    first_id = suggestion.case_ids[0]
    event = Suggested(
        at_stake=case.stake,
        suggestion=suggestion,
        passes_to=passes_to,
        causes=tuple(case.causes),
        part_of=None if case.id == first_id else first_id,
        transcript=record,
    )
    return agent, event


def _refusals(checked: Checked, current: dict[int, CaseState], agent: str) -> list[Act]:
    return [
        handing_over(current[case_id], AnswerRefused, agent, why, transcript=checked.records[case_id])
        for case_id, why in checked.refusals.items()
        if case_id not in checked.matched
    ]


def _close_alone(matches: dict[int, Decision], suggested_seq: int) -> None:
    """A match that is declined at this last step goes to a person, with the reason."""
    report = decisions.decide_each(GATE, matches, suggested_seq)
    for case_id, declined in report.refused.items():
        left = cases.still_open().filter(id__in=[case_id, *matches[case_id].with_ids]).order_by("id")
        events.append([handing_over(case, HandedOver, GATE.name, str(declined)) for case in left])


def _withdrawals(verdict: Verdict, current: dict[int, CaseState], matched: set[int]) -> list[Act]:
    """An earlier suggestion of a match no longer stands once a newcomer would do as well."""
    file = verdict.files[0]
    changes: list[Act] = []
    for rival in file.candidates if verdict.proposal.alternatives else ():
        if rival.id not in verdict.proposal.alternatives or rival.id in matched:
            continue
        case = current[rival.id]
        if case.suggestion and case.suggestion["action"] == "suggest-match" and not case.proposal:
            order, stray = (rival, file) if file.is_stray else (file, rival)
            if aliases.fits(order, stray):
                note = f"Exception {file.id} would tie out as well."
                changes.append((GATE.name, SuggestionWithdrawn(at_stake=case.stake, note=note)))
    return changes


def _objections(checked: Checked, current: dict[int, CaseState], allowance: autonomy.Allowance) -> dict[int, str]:
    """Why each match that may not be closed alone may not."""
    matches = {case_id: verdict for case_id, verdict in checked.verdicts.items() if verdict.order}
    held = {case_id: why for case_id, each in matches.items() if (why := autonomy.objection(each, allowance))}
    free = {case_id: verdict for case_id, verdict in matches.items() if case_id not in held}
    if not free:
        return held
    involved = [current[file.id] for verdict in free.values() for file in verdict.files]
    with_people = agent_turns.out_of_agents_hands([case.id for case in involved])
    unsettled = agent_turns.unsettled_around([case for case in involved if case.kind == FindingClass.UNKNOWN_KEY])
    doubts = _fresh_doubts(free, involved) if checked.dossier.seq != journal.head_seq() else {}
    spent = dict(allowance.spent_today)
    for case_id, verdict in free.items():
        if any(file.id in with_people for file in verdict.files):
            held[case_id] = "it is already with a person"
        elif any(file.id in unsettled for file in verdict.files):
            held[case_id] = "fills beside it are still waiting, and one may be a rival"
        elif why := doubts.get(case_id) or autonomy.objection(verdict, replace(allowance, spent_today=spent)):
            held[case_id] = why
        else:
            for currency, value in autonomy.stakes(verdict).items():
                spent[currency] = EXACT.add(spent.get(currency, 0), value)
    return held


def _fresh_doubts(matches: dict[int, Verdict], involved: list[CaseState]) -> dict[int, str | None]:
    """What closes with no person is proved again under the lock, since a rival may have come meanwhile."""
    dossier = Dossier.of(involved)
    again = check(
        dossier, [Answer(case_id, each.proposal) for case_id, each in matches.items() if case_id in dossier.files]
    )
    changed = "its fills have changed since it was checked"
    return {case_id: again.verdicts[case_id].doubt if case_id in again.verdicts else changed for case_id in matches}


def handing_over(case: Case | CaseState, how: type[Unanswered], actor: str, note: str, **particulars: Any) -> Act:
    """An agent's failure. An open exception is a person's from then on."""
    return actor, how(at_stake=case.stake, causes=tuple(case.causes), note=note, **particulars)


@transaction.atomic
def hand_over_overdue() -> None:
    """A person gets whatever the agents have left too long."""
    overdue = agent_turns.awaiting().filter(agent_due_at__lte=journal.now())
    if venues := set(overdue.values_list("venue", flat=True).distinct()):
        folding.lock(*venues)
        events.append(
            [
                handing_over(case, AgentTimedOut, GATE.name, f"No {case.awaits} agent answered in time.")
                for case in overdue.filter(venue__in=venues).order_by("id")[:_OVERDUE_AT_ONCE]
            ]
        )


@transaction.atomic
def switch(actor: Actor, stopped: bool) -> None:
    """Once a stop has returned, nothing more is closed without a person. It needs no second approval."""
    require(actor, "switch-agents")
    locks.hold(_ALONE)
    if stopped != agent_turns.is_stopped():
        log.record(actor.name, AgentsStopped() if stopped else AgentsResumed())


def locked(case_id: int) -> Case:
    """An exception as it stands, with its venue locked until the caller's transaction ends."""
    folding.lock(*cases.venues_of([case_id]))
    return Case.objects.get(id=case_id)
