"""What the running service remembers about itself. None of it is part of the books."""

from django.db import models


class Pulse(models.Model):
    """When a task from the scheduler last came through the broker to a worker of this queue."""

    queue = models.TextField(primary_key=True)
    at = models.DateTimeField()


class Fault(models.Model):
    """Something that has been set aside so that the rest can go on: a venue's fold, or a watched file."""

    subject = models.TextField(primary_key=True)
    text = models.TextField()
    at = models.DateTimeField()


class Bookmark(models.Model):
    """How far a followed log has been stored."""

    log = models.TextField(primary_key=True)
    offset = models.BigIntegerField()
    lines = models.BigIntegerField()
    fingerprint = models.TextField()


class WatchedFile(models.Model):
    """A file of a watched folder, as it was when it was last stored."""

    subject = models.TextField(primary_key=True)
    kind = models.TextField()
    changed = models.FloatField(help_text="Its time of last change, in seconds since 1970.")
    size = models.BigIntegerField()
