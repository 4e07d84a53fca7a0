from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from journal.fields import ExactField


class Lease(models.Model):
    """One agent's turn at one exception. It allows one answer, before it expires."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        EXPIRED = "expired"
        VOID = "void"  # A late or second answer has been refused and logged. Any more are only refused.

    case_id = models.BigIntegerField()
    version = models.BigIntegerField(help_text="The exception's, when it was leased.")
    kind = models.TextField()
    agent = models.TextField()
    state = models.TextField(choices=State, default=State.OPEN.value)
    granted_at = models.DateTimeField(db_index=True)
    expires_at = models.DateTimeField()
    tokens = models.BigIntegerField(default=0)
    cost_usd = ExactField(default=0)
    look_ups = models.IntegerField(default=0)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["case_id"], condition=models.Q(state="open"), name="one_open_lease"),
        )


class ScoredAnswer(models.Model):
    """An agent's answer, and what became of it. It is a cache of the log: see `agents.domain.scorecard`."""

    seq = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    agent = models.TextField()
    kind = models.TextField()
    causes = models.TextField()
    outcome = models.TextField()
    case_ids = ArrayField(models.BigIntegerField())
    action = models.TextField(null=True)
    key = models.TextField(null=True)
    is_decided = models.BooleanField()
    wait_s = models.FloatField(null=True, help_text="From the answer to a person's decision.")

    class Meta:
        indexes = (GinIndex(fields=["case_ids"], name="scored_cases"),)


class ScoredUpTo(models.Model):
    """One row: the last log entry that the scored answers take account of."""

    id = models.IntegerField(primary_key=True)
    seq = models.BigIntegerField()
