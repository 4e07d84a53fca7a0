"""Every `Row` is append-only and vouched for by the log. The other tables are caches, which `rebuild` makes again."""

from decimal import Decimal

from django.contrib.postgres.fields import ArrayField
from django.db import models

from journal.fields import ExactField
from journal.models import Row


class ProgrammeVersion(Row):
    LOG_NAME = "rebates_programmeversion"

    name = models.TextField()
    effective_us = models.BigIntegerField()
    definition = models.TextField(help_text="The programme as JSON.")


class PartnerVersion(Row):
    LOG_NAME = "rebates_partnerversion"

    name = models.TextField()
    effective_us = models.BigIntegerField()
    programme = models.TextField()
    master = models.TextField(null=True)

    class Meta:
        indexes = (models.Index(fields=["name"], name="partner_name"),)


class Deal(Row):
    """A deal or a cancellation as it came. Repeats stay in the original alone."""

    LOG_NAME = "rebates_deal"

    deal_id = models.TextField(db_collation="C")
    partner = models.TextField(null=True)
    lots = ExactField(null=True)
    valid_us = models.BigIntegerField()
    symbol = models.TextField(null=True)
    action = models.TextField()
    conflicts = models.BooleanField(help_text="An earlier deal has this id and other content.")

    class Meta:
        indexes = (models.Index(fields=["deal_id"], name="deal_deal_id"),)


class Posting(Row):
    """A deal's `amount`s add up to what it earns, and its latest revision gives its rate."""

    LOG_NAME = "rebates_posting"

    class Kind(models.TextChoices):
        ACCRUAL = "accrual"
        CORRECTION = "correction"
        REVERSAL = "reversal"

    deal_row = models.BigIntegerField()
    revision = models.IntegerField()
    kind = models.TextField(choices=Kind)
    statement = models.BigIntegerField()
    partner = models.TextField(help_text="The one credited.")
    period = models.TextField()
    version_id = models.BigIntegerField()
    deal_id = models.TextField(db_collation="C")
    valid_us = models.BigIntegerField()
    lots = ExactField()
    tier = models.IntegerField()
    rate = ExactField()
    amount = ExactField()
    check_id = models.BigIntegerField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["deal_row", "revision"], name="posted_once"),)
        indexes = (
            models.Index(fields=["statement", "valid_us"], name="posting_time"),
            models.Index(fields=["statement", "check_id"], name="posting_revised", condition=models.Q(revision__gt=0)),
        )


class BoundaryCheck(Row):
    LOG_NAME = "rebates_boundarycheck"

    statement = models.BigIntegerField(db_index=True)
    version_id = models.BigIntegerField()
    tier = models.IntegerField()
    from_lots = ExactField()
    crossing_deal_id = models.TextField(null=True)
    crossing_us = models.BigIntegerField(null=True)
    from_us = models.BigIntegerField()
    to_us = models.BigIntegerField()
    deals_read = models.BigIntegerField()
    corrections = models.BigIntegerField()
    amount = ExactField()


class Decision(Row):
    by = models.TextField()
    reason = models.TextField()

    class Meta:
        abstract = True


class HoldDecision(Decision):
    """A person's answer to a held row: it counts, in place of any other with its id, or it is dismissed."""

    LOG_NAME = "rebates_ruling"

    held_row = models.BigIntegerField(db_index=True)
    accepted = models.BooleanField()

    class Meta:
        db_table = "rebates_ruling"


class Restoration(Decision):
    """A person has taken back the dismissal of a row."""

    LOG_NAME = "rebates_restoration"

    held_row = models.BigIntegerField(db_index=True)


class Closing(Row):
    LOG_NAME = "rebates_closing"

    programme = models.TextField()
    period = models.TextField()
    by = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["programme", "period"], name="closed_once"),)


class Payout(Row):
    """A statement as it stood when its period was closed."""

    LOG_NAME = "rebates_payout"

    statement = models.BigIntegerField(unique=True)
    earned = ExactField()
    total = ExactField()


class Adjustment(Decision):
    """A change to a closed statement that a person has approved for a later period, or declined."""

    LOG_NAME = "rebates_adjustment"

    statement = models.BigIntegerField(db_index=True)
    partner = models.TextField()
    programme = models.TextField()
    period = models.TextField()
    amount = ExactField()
    paid_in = models.TextField(null=True)
    paid_by_statement = models.BigIntegerField(null=True, db_index=True)


class CarryForward(Row):
    """What a statement fell short of zero when it was closed. A later statement of the partner takes it off."""

    LOG_NAME = "rebates_carryforward"

    statement = models.BigIntegerField(unique=True)
    partner = models.TextField()
    programme = models.TextField()
    period = models.TextField()
    amount = ExactField()
    taken_in = models.TextField()
    taken_by_statement = models.BigIntegerField(db_index=True)


class PendingRun(models.Model):
    """Deals that wait for a worker. It has the id of the first of them, which is all that a message carries."""

    id = models.BigIntegerField(primary_key=True)
    deal_rows = ArrayField(models.BigIntegerField())
    count = models.IntegerField()
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()


class PendingReversal(models.Model):
    """A deal that was cancelled or replaced, until its accrual has been reversed."""

    id = models.BigIntegerField(primary_key=True)
    valid_us = models.BigIntegerField()


class Hold(models.Model):
    """A row that earns or cancels nothing until the terms are mended or a person decides."""

    id = models.BigIntegerField(primary_key=True)
    cause = models.TextField()
    detail = models.TextField()


class Tally(models.Model):
    """Workers only ever add rows, so none waits for another. The check folds the fresh ones into the rest."""

    statement = models.BigIntegerField(db_index=True)
    partner = models.TextField()
    programme = models.TextField()
    period = models.TextField()
    version_id = models.BigIntegerField()
    tier = models.IntegerField()
    deals = models.BigIntegerField()
    lots = ExactField()
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()
    fresh = models.BooleanField()
    batch_id = models.BigIntegerField(help_text="The batch of the postings that a fresh tally counts.")

    class Meta:
        indexes = (models.Index(fields=["statement"], name="tally_fresh", condition=models.Q(fresh=True)),)


class Statement(models.Model):
    """What one partner has earned under one programme in one period, as last checked."""

    id = models.BigIntegerField(primary_key=True)
    partner = models.TextField()
    programme = models.TextField()
    period = models.TextField()
    starts_us = models.BigIntegerField()
    ends_us = models.BigIntegerField()
    currency = models.TextField()
    deals = models.BigIntegerField()
    lots = ExactField()
    earned = ExactField(help_text="The exact sum of the postings, including any made after the period was closed.")
    carried = ExactField(help_text="Approved changes to earlier, closed periods, which this one pays.")
    brought_forward = ExactField(default=0, help_text="What earlier statements fell short of zero.")
    carried_forward = ExactField(default=0, help_text="What this one falls short of zero.")
    total = ExactField(help_text="What is payable, rounded. It never changes once the period is closed.")
    closed = models.BooleanField()
    unapproved = ExactField(help_text="The change since the period was closed that waits for a person.")

    class Meta:
        indexes = (
            models.Index(fields=["programme", "period"], name="statement_period"),
            models.Index(fields=["partner"], name="statement_partner"),
        )

    @property
    def carried_in(self) -> Decimal:
        return self.carried + self.brought_forward
