from django.db import models

SILENT_ROUTE_ENDING = "feed is silent"


class Feed(models.Model):
    """A live sender. Its `source` is empty where it stands for its side's only one."""

    venue = models.TextField()
    side = models.TextField()
    source = models.TextField()
    heard_at = models.DateTimeField(null=True, help_text="Its last orders, fills or heartbeat.")
    minute = models.DateTimeField(help_text="The start of the minute in which `requests` were counted.")
    requests = models.IntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["venue", "side", "source"], name="feed_once"),)

    @property
    def label(self) -> str:
        return " ".join(filter(None, [self.venue, self.side, self.source]))

    @property
    def route(self) -> str:
        """The route of the exceptions that this feed's silence causes."""
        return f"the {self.label} {SILENT_ROUTE_ENDING}"


class Outage(models.Model):
    """One incident: a feed's silence, from its last word until it has replayed."""

    feed = models.ForeignKey(Feed, models.PROTECT, related_name="outages")
    began_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    owed = models.IntegerField(help_text="The exceptions that it held when it last changed.")
    changed_at = models.DateTimeField(help_text="When it was last silent, or last made progress with its replay.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["feed"], condition=models.Q(ended_at=None), name="one_open_outage"),
        )
