"""An exception that takes over another's fills takes over its need for approval."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from escalation.domain.policy import Policy
from escalation.domain.second_person import why_two_people
from escalation.domain.state import CaseState, Resolution
from escalation.queries import history
from recon.domain.findings import Finding, FindingClass


class Predecessors:
    """The exceptions of some books that are open, or that a decision closed, by the fills that they name."""

    def __init__(
        self, policy: Policy, cases: Sequence[CaseState], findings: Sequence[Finding], kept: Mapping[int, Finding]
    ) -> None:
        """`kept` is what the fold now finds for each exception that stays open: those fills are not handed on."""
        in_question = {fill.id for finding in findings for fill in finding.fills} if cases else set()
        former = [
            case
            for case in cases
            # An over-fill's fills may well be matched, so it has none to hand on.
            if case.kind != FindingClass.OVER_FILL
            and case.resolution != Resolution.RULE
            and not in_question.isdisjoint(case.fill_ids)
        ]
        confirmed = history.confirmed_breaks(case.id for case in former) if former else {}
        self._guarded_by_fill: dict[int, list[int]] = defaultdict(list)
        for case in former:
            if case.escalated or why_two_people(policy, case, case.id in confirmed):
                still_named = (fill.id for fill in kept[case.id].fills) if case.id in kept else ()
                for fill_id in set(case.fill_ids).difference(still_named):
                    self._guarded_by_fill[fill_id].append(case.id)

    def guarded_one_of(self, finding: Finding, case: CaseState | None = None) -> int | None:
        """One that needed two people, and had a fill that is new to this finding's exception."""
        if not self._guarded_by_fill or finding.kind == FindingClass.OVER_FILL or (case and case.took_over_from):
            return None
        new = {fill.id for fill in finding.fills}.difference(case.fill_ids if case else ())
        return max((case_id for fill_id in new for case_id in self._guarded_by_fill.get(fill_id, ())), default=None)
