"""Which exceptions a bulk action or an incident covers."""

from typing import Any

from django.http import QueryDict
from django.utils.http import urlencode

from escalation.domain.incidents import Incident
from escalation.operations.deciding.acting import MOST_AT_ONCE
from journal.domain.time import from_us, iso
from journal.errors import Conflict, Refused
from journal.queries import time_of
from workbench.review import queues
from workbench.review.filters import NOT_HELD, CaseFilter, listed, own_parameters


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
    return found + _resolved_since(desk, parameters, asked.get("version"))


def _resolved_since(desk: queues.Desk, parameters: QueryDict, version: int | None) -> list[int]:
    """Those that have left a list of open exceptions since it was seen. They are named as refused, not dropped."""
    seen_at = time_of(version) if version else None
    if seen_at is None or parameters.get("status", "any" if "q" in parameters else "open") != "open":
        return []
    asked = own_parameters(parameters, "queue", "owner", "tier")
    asked["status"] = "resolved"
    left = listed(desk, asked).filter(version__gt=version, raised_at__lte=seen_at, resolved_at__gt=seen_at)
    if (queue := parameters.get("queue")) in queues.BY_THRESHOLD:
        left = left.filter(queue=queue)
    elif queue or "owner" in parameters or "tier" in parameters:
        return []  # Closing has erased whatever put it in such a list.
    return list(left.values_list("id", flat=True))


def query_of(incident: Incident) -> str:
    if incident.silent_feed:
        return urlencode({"venue": incident.venue, "route": incident.silent_feed, "status": "open"})
    span = {"since": iso(from_us(incident.first_us)), "until": iso(from_us(incident.last_us))}
    cause = {"venue": incident.venue, "class": incident.kind, "causes": ",".join(incident.causes)}
    return urlencode({**cause, **span, "route": NOT_HELD, "status": "open"})
