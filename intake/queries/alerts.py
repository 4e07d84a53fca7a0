from django.db.models import Count, Max, QuerySet

from intake.models import Delivery
from intake.queries import destinations


def undelivered() -> int:
    return _waiting().count()


def failing_channels() -> list[str]:
    """Describe each channel that has alerts it failed to deliver."""
    failed = _waiting().exclude(last_error="")
    rows = failed.values_list("channel").annotate(Count("id"), Max("last_error")).order_by("channel")
    return [f"Alerts not yet delivered by {channel}: {count} ({error})." for channel, count, error in rows]


def _waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(delivered_at=None, channel__in=destinations.channels())
