"""Checks that the caches equal a replay. Run it in one snapshot."""

from collections.abc import Iterator

from escalation.domain.facts import changed_facts
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import cases, history
from recon.queries import verification


def case_faults() -> Iterator[str]:
    names, untold = CaseState.__struct_fields__, set(Case.objects.values_list("id", flat=True).iterator())
    for some in history.every_state():
        kept = history.stored_states(some.keys())
        untold -= some.keys()
        for told in some.values():
            case = kept.get(told.id)
            if case is None:
                yield f"Exception {told.id} is on the log but not in the queues."
            elif case != told:
                differing = [name for name in names if getattr(case, name) != getattr(told, name)]
                yield f"Exception {told.id} differs from its log entries in: {', '.join(differing)}."
    for case_id in sorted(untold):
        yield f"Exception {case_id} is not on the log."


def book_faults() -> Iterator[str]:
    open_cases = history.states_where("status = 'open'").values()
    still_open = {(case.venue, case.subject, case.kind): case for case in open_cases}
    for result in verification.cache_faults(cases.raised_fill_ids(still_open.values())):
        if isinstance(result, str):
            yield result
            continue
        for finding in result.findings:
            case = still_open.get((finding.venue, finding.subject, finding.kind))
            if case is None or changed_facts(case, finding):
                yield f"A replay finds a {finding.kind} on {finding.venue} {finding.subject} that no exception shows."
