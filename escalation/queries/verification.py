"""Checks that the caches equal a replay. Run it in one snapshot."""

from collections.abc import Iterator

from escalation.domain.facts import facts
from escalation.models import Case
from escalation.queries import cases, history
from recon.queries import verification


def case_faults() -> Iterator[str]:
    names = [field.name for field in Case._meta.fields]
    kept = Case.objects.in_bulk()
    for told in history.cases():
        case = kept.pop(told.id, None)
        if case is None:
            yield f"Exception {told.id} is on the log but not in the queues."
        elif differing := [name for name in names if getattr(case, name) != getattr(told, name)]:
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
            if case is None or any(getattr(case, name) != value for name, value in facts(finding).items()):
                yield f"A replay finds a {finding.kind} on {finding.venue} {finding.subject} that no exception shows."
