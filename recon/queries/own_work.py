"""How much matching this transaction has left to be done."""

from django.db.models import Q, Sum

from journal.domain.time import HOUR_US
from recon.models import Tally, Work
from recon.models.caches import THIS_TRANSACTION


def fills_concerned() -> int:
    """Roughly: the new rows at its venues, and the stored fills of each span of time that is to be matched again."""
    venues = Work.objects.filter(transaction_id=THIS_TRANSACTION).values("venue")
    rows, spans = 0, Q(venue__in=[])
    for item in Work.objects.filter(venue__in=venues, only_waiting=False, symbols=None):
        if item.part_id or item.fill_ids:
            rows += item.rows + len(item.fill_ids)
        else:
            hours = Q(hour_us__gt=item.first_us - HOUR_US, hour_us__lte=item.last_us)
            spans |= hours if item.every_venue else hours & Q(venue=item.venue)
    stored: int = Tally.objects.filter(spans).aggregate(fills=Sum("count", default=0))["fills"]
    return rows + stored
