"""Which exceptions a bulk action or an incident covers."""

from typing import Any

from django.http import QueryDict
from django.utils.http import urlencode

from escalation.domain.incidents import Incident
from escalation.operations.deciding.acting import MOST_AT_ONCE
from journal.domain.time import from_us, iso
from journal.errors import Conflict, Refused
from workbench.review import queues
from workbench.review.filters import NOT_HELD, CaseFilter, listed


def chosen_ids(desk: queues.Desk, asked: dict[str, Any]) -> list[int]:
    ids, matching = asked.get("ids"), asked.get("matching")
    if bool(ids) == bool(matching):
        raise Refused("Select some exceptions: either by their ids, or all that match a filter.")
    if ids:
        return list(ids)
    parameters = QueryDict(matching)
    # A misspelt filter would otherwise widen the action to everything.
    for name, values in parameters.lists():
        if name not in CaseFilter.base_filters or len(values) > 1 or not values[0].strip():
            raise Refused(f"The filter {name} is unknown, blank or repeated.")
    found = queues.ids_raised_by(listed(desk, parameters), asked.get("version"), MOST_AT_ONCE)
    # Time alone can add to a list, as deadlines pass and claims expire.
    if len(found) > asked.get("count", len(found)):
        raise Conflict(f"{len(found):,} exceptions match by now, not {asked['count']:,}. Look at the list again.")
    return found


def query_of(incident: Incident) -> str:
    if incident.silent_feed:
        return urlencode({"venue": incident.venue, "route": incident.silent_feed, "status": "open"})
    span = {"since": iso(from_us(incident.first_us)), "until": iso(from_us(incident.last_us))}
    cause = {"venue": incident.venue, "class": incident.kind, "causes": ",".join(incident.causes)}
    return urlencode({**cause, **span, "route": NOT_HELD, "status": "open"})
