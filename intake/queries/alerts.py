from django.db.models import Count, Max

from intake.models import Delivery


def undelivered() -> int:
    return Delivery.objects.filter(delivered_at=None).count()


def failing_channels() -> list[str]:
    """Describe each channel that has alerts it failed to deliver."""
    failed = Delivery.objects.filter(delivered_at=None).exclude(last_error="")
    rows = failed.values_list("channel").annotate(Count("id"), Max("last_error")).order_by("channel")
    return [f"Alerts not yet delivered by {channel}: {count} ({error})." for channel, count, error in rows]
