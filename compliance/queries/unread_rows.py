import json
from collections import defaultdict

from compliance.domain.unread_rows import Neighbours, UnreadRow, placed
from intake.queries import quarantine
from journal.domain.time import to_us
from journal.models import Batch, Entry
from recon.models import QuarantinedRow, ReportedDay


def standing() -> list[UnreadRow]:
    """Each row of fills or orders that is still quarantined."""
    rows = list(quarantine.still_quarantined().defer("text", "reason"))
    if not rows:
        return []
    neighbours = _neighbours({row.batch_id for row in rows})
    venues = set(ReportedDay.objects.values_list("venue", flat=True).distinct())
    return [placed(_cells(row), neighbours[row.batch_id], venues) for row in rows if row.batch_id in neighbours]


def _cells(row: QuarantinedRow) -> dict[str, str]:
    return {name: text for name, text in json.loads(row.fields or "{}").items() if text}


def _neighbours(batch_ids: set[int]) -> dict[int, Neighbours]:
    # Clients' deals share the quarantine, and belong to no venue's day.
    batches = list(Batch.objects.filter(id__in=batch_ids, details__has_key="fills"))
    tags = dict(Entry.objects.filter(seq__in=[batch.seq for batch in batches]).values_list("seq", "tags"))
    spans = defaultdict(list)
    for report in ReportedDay.objects.filter(batch_id__in=batch_ids):
        spans[report.batch_id].append((report.first_us, report.last_us))
    found = {}
    for batch in batches:
        venues = {tag.removeprefix("venue:") for tag in tags[batch.seq]} | {batch.details["options"].get("venue")}
        found[batch.id] = Neighbours(venues - {None}, spans[batch.id], to_us(batch.at), batch.details["live"])
    return found
