from django.db import models


class Alert(models.Model):
    """One message about one event, however often that event is noticed."""

    event = models.TextField(unique=True)
    kind = models.TextField()
    text = models.TextField()
    path = models.TextField()
    raised_at = models.DateTimeField()


class Delivery(models.Model):
    """An alert on its way through one channel. It is tried until it gets there."""

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="deliveries")
    channel = models.TextField()
    due_at = models.DateTimeField()
    attempts = models.IntegerField(default=0)
    last_error = models.TextField(default="")
    channel_paused_until = models.DateTimeField(null=True, help_text="As its receiver asked, with Retry-After.")
    delivered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=models.Q(delivered_at=None), name="delivery_due")]


class Notice(models.Model):
    """An exception that an alert has told of."""

    pk = models.CompositePrimaryKey("kind", "case_id")
    kind = models.TextField()
    case_id = models.BigIntegerField()
    venue = models.TextField()
    at = models.DateTimeField(db_index=True)
