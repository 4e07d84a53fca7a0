"""Finds what an act would do, by doing it and rolling it back."""

from collections.abc import Callable

from escalation.domain import second_person
from escalation.domain.case_events import id_in
from escalation.domain.second_person import Impact
from escalation.operations import settling
from escalation.queries import history, policy
from journal import log


def impact_of(act: Callable[[], object]) -> Impact:
    """The act, and all the matching that follows from it, run through the real code and leave nothing behind.

    Feeds go on writing meanwhile. Do not hold the log's lock. Whatever else is stored at the same venues, but not
    yet matched, counts as the act's. That can only make it wait when it need not.
    """
    with log.rehearsing() as first_seq:
        act()
        unfounded = settling.settle_own_work()
        subjects = history.entries().filter(seq__gte=first_seq).order_by().values_list("subject", flat=True)
        case_ids = unfounded.union(map(id_in, subjects))
        after = history.stored_states(case_ids)
    before, in_force = history.stored_states(case_ids), policy.in_force()
    confirmed = history.confirmed_breaks(before)
    found = []
    for case_id, case in after.items():
        was = before.get(case_id)
        if fate := second_person.fate_of(was, case, case_id in unfounded):
            why = second_person.why_two_people(in_force, was, case_id in confirmed) if was else None
            found.append(second_person.reached(was, case, fate, why if in_force.second_person else None))
    return Impact.of(found)
