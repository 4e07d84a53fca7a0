"""Checks that the caches equal a replay. Run it in one snapshot."""

from collections.abc import Iterator

from escalation.domain.facts import changed_facts
from escalation.domain.state import CaseState
from escalation.queries import cases, history
from recon.queries import verification


def case_faults() -> Iterator[str]:
    names, kept = CaseState.__struct_fields__, history.stored_states()
    for told in history.states(history.entries().iterator()).values():
        case = kept.pop(told.id, None)
        if case is None:
            yield f"Exception {told.id} is on the log but not in the queues."
        elif case != told:
            differing = [name for name in names if getattr(case, name) != getattr(told, name)]
            yield f"Exception {told.id} differs from its log entries in: {', '.join(differing)}."
    for case_id in kept:
        yield f"Exception {case_id} is not on the log."


def book_faults() -> Iterator[str]:
    still_open = {(case.venue, case.subject, case.kind): case for case in cases.still_open()}
    for result in verification.cache_faults(cases.raised_fill_ids(still_open.values())):
        if isinstance(result, str):
            yield result
            continue
        for finding in result.findings:
            case = still_open.get((finding.venue, finding.subject, finding.kind))
            if case is None or changed_facts(case, finding):
                yield f"A replay finds a {finding.kind} on {finding.venue} {finding.subject} that no exception shows."
