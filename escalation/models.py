from datetime import datetime
from decimal import Decimal

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Upper

from escalation.domain import state
from journal.fields import ExactField
from recon.domain.fills import Valuation

# A person has done something with it.
TOUCHED = (
    models.Q(owner__isnull=False)
    | models.Q(proposal__isnull=False)
    | models.Q(break_reason__isnull=False)
    | models.Q(escalated=True)
    | models.Q(answer_due_at__isnull=False)
)


class Case(state.Aspects, models.Model):
    """An exception as it stands. It is a cache of its events: only `escalation.operations.events` writes it."""

    Status = state.Status

    id = models.BigIntegerField(primary_key=True)
    kind = models.TextField(help_text="Its class: unknown-key, missing-pair or over-fill.")
    status = models.TextField(choices=[(each.value, each.title()) for each in state.Status], default="open")
    previous_id = models.BigIntegerField(null=True, help_text="The decided exception that a later event has upset.")
    took_over_from = models.BigIntegerField(null=True, help_text="One that needed two people, whose fills it took.")

    # What the engine found.
    venue = models.TextField()
    subject = models.TextField()
    book_id = models.BigIntegerField(db_index=True)
    key = models.TextField(null=True)
    client_order_id = models.TextField(null=True)
    unknown_id = models.TextField(null=True)
    causes = ArrayField(models.TextField())
    firm_fill_ids = ArrayField(models.BigIntegerField())
    exchange_fill_ids = ArrayField(models.BigIntegerField())
    firm_exec_ids = ArrayField(models.TextField())
    exchange_exec_ids = ArrayField(models.TextField())
    first_us = models.BigIntegerField(help_text="The valid time of its first fill.")
    last_us = models.BigIntegerField()
    symbol = models.TextField()
    currency = models.TextField(null=True)
    qty = ExactField()
    price = ExactField()
    value = ExactField()
    position = ExactField()
    cash = ExactField()
    multiplier = ExactField(default=Decimal(1))
    valuation = models.TextField(default=Valuation.PRICED.value, help_text="Priced, inverse, or of unknown size.")
    other_positions = models.JSONField(default=dict, help_text="By symbol, where the sides name different instruments.")
    side = models.TextField(null=True)
    account = models.TextField(null=True)
    trade_date = models.DateField(null=True)
    sources = ArrayField(models.TextField(), null=True, help_text="The records that differ from the firm's.")
    statement = models.TextField(null=True, help_text="The source with no order ids in whose day it lies, if any.")
    all_legs = models.BooleanField(null=True, help_text="Each of its fills is a leg of a spread.")
    known_us = models.BigIntegerField(null=True, help_text="For an over-fill: the last receipt that it was raised on.")
    lapses_until_us = models.BigIntegerField(null=True)

    # Where it was sent, and why.
    tier = models.TextField()
    queue = models.TextField()
    route = models.TextField()
    crossed = ArrayField(models.TextField())
    policy_version = models.BigIntegerField()
    due_at = models.DateTimeField()
    awaits = models.TextField(null=True, help_text="The kind of agent whose turn it is to answer.")
    agent_due_at = models.DateTimeField(null=True, help_text="When the agents' time is up.")
    suggestion = models.JSONField(null=True)
    resolution = models.TextField(null=True)

    # What people have done with it.
    owner = models.TextField(null=True)
    claimed_until = models.DateTimeField(null=True, help_text="A claim expires, and an assignment does not.")
    escalated = models.BooleanField(default=False)
    break_reason = models.TextField(null=True, help_text="Set while it is a confirmed break, awaiting correction.")
    proposal = models.JSONField(null=True, help_text="The decision that awaits a second person.")
    proposed_with = ArrayField(models.BigIntegerField(), null=True, help_text="The others that its proposal decides.")
    answers_due = models.JSONField(default=dict, help_text="By counterparty that has been asked and has not answered.")
    answer_due_at = models.DateTimeField(null=True, help_text="The earliest of those.")

    # From its log entries.
    version = models.BigIntegerField(help_text="The sequence number of its last event.")
    raised_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["venue", "subject", "kind"], condition=models.Q(status="open"), name="one_open_exception"
            ),
        )
        indexes = (
            models.Index(
                fields=["due_at", "id"], include=["queue"], name="case_due", condition=models.Q(status="open")
            ),
            models.Index(
                fields=["venue", "symbol"],
                name="case_unknown_key",
                condition=models.Q(status="open", kind="unknown-key"),
            ),
            models.Index(Upper("symbol"), name="case_symbol"),
            models.Index(fields=["unknown_id"], name="case_unknown_id", condition=models.Q(unknown_id__isnull=False)),
            models.Index(fields=["id"], name="case_over_fill", condition=models.Q(kind="over-fill")),
            models.Index(fields=["id"], name="case_touched", condition=models.Q(status="open") & TOUCHED),
            models.Index(fields=["id"], name="case_proposed_with", condition=models.Q(proposed_with__isnull=False)),
            models.Index(
                fields=["agent_due_at"], name="case_awaits", condition=models.Q(status="open", awaits__isnull=False)
            ),
        )

    def holder_at(self, now: datetime) -> str | None:
        return self.owner if self.claimed_until is None or self.claimed_until > now else None

    @property
    def as_state(self) -> state.CaseState:
        """For the pure rules."""
        return state.CaseState(**{name: getattr(self, name) for name in state.CaseState.__struct_fields__})
