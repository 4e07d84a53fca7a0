"""What was delivered and what was decided. PostgreSQL refuses to change or remove any of it."""

from datetime import datetime

from django.contrib.postgres.indexes import BrinIndex
from django.db import models

from journal.domain.time import from_us
from journal.fields import ExactField
from journal.models import Batch, Row


class TimedRow(Row):
    venue = models.TextField()
    valid_us = models.BigIntegerField(help_text="When the source says that it happened, in microseconds since 1970.")

    class Meta:
        abstract = True

    @property
    def valid_time(self) -> datetime:
        return from_us(self.valid_us)


class InstrumentRow(TimedRow):
    """What a row says of its instrument, besides its symbol. `readers.schemas` describes each column."""

    instrument_type = models.TextField(null=True)
    multiplier = ExactField(null=True)
    expiry = models.TextField(null=True)
    strike = ExactField(null=True)
    put_call = models.TextField(null=True)
    isin = models.TextField(null=True)
    cusip = models.TextField(null=True)
    sedol = models.TextField(null=True)

    class Meta:
        abstract = True


class ChildFill(InstrumentRow):
    """A fill, bust or correction, with the ids that it came with. Its key is a view over the aliases."""

    LOG_NAME = "recon_childfill"

    resolution_us = models.BigIntegerField()
    source_side = models.TextField()
    source = models.TextField()
    exec_id = models.TextField(null=True, db_collation="C")
    client_order_id = models.TextField(null=True)
    venue_order_id = models.TextField(null=True)
    key = models.TextField(null=True)
    symbol = models.TextField(null=True)
    side = models.TextField(null=True)
    qty = ExactField()
    price = ExactField()
    currency = models.TextField(null=True)
    account = models.TextField(null=True)
    fee = ExactField(null=True)
    fee_currency = models.TextField(null=True)
    action = models.TextField()
    ref_exec_id = models.TextField(null=True)
    leg = models.BooleanField()
    amount = ExactField(null=True)
    percent_of_par = models.BooleanField(null=True)
    qty_currency = models.TextField(null=True)
    commission = ExactField(null=True)
    other_fees = ExactField(null=True)
    trade_date = models.DateField(null=True)
    settle_date = models.DateField(null=True)
    utc_offset_s = models.IntegerField(null=True)
    clearer = models.TextField(null=True)
    give_up = models.TextField(null=True)
    no_order_ids = models.BooleanField(null=True)
    trade_id = models.TextField(null=True)
    supersedes = models.TextField(null=True)

    class Meta:
        # An index costs about as much as the COPY itself, and few fills have a trade id. Busts find fills by these.
        indexes = (
            models.Index(fields=["exec_id"], name="fill_exec_id"),
            models.Index(fields=["trade_id"], name="fill_trade_id", condition=models.Q(trade_id__isnull=False)),
            # These two cost next to nothing, and find what has come since for a day that was signed off.
            models.Index(fields=["venue", "valid_us"], name="fill_amendments", condition=~models.Q(action="new")),
            BrinIndex(fields=["batch_id", "valid_us"], name="fill_batch_time", autosummarize=True),
        )


class OrderEvent(InstrumentRow):
    """An accepted version of an order, its acknowledgement, or its end."""

    LOG_NAME = "recon_orderevent"

    resolution_us = models.BigIntegerField()
    client_order_id = models.TextField(null=True)
    orig_client_order_id = models.TextField(null=True)
    venue_order_id = models.TextField(null=True)
    key = models.TextField(null=True, help_text="The key that the trading system brought.")
    minted_key = models.TextField(help_text="Random. It is the order's key if this is its first row and brought none.")
    symbol = models.TextField()
    side = models.TextField()
    qty = ExactField(null=True)
    status = models.TextField()
    currency = models.TextField(null=True)
    account = models.TextField(null=True)
    inferred = models.BooleanField()
    session = models.TextField(null=True)

    class Meta:
        indexes = (models.Index(fields=["key"], name="order_brought_key", condition=models.Q(key__isnull=False)),)


class ClockSample(TimedRow):
    LOG_NAME = "recon_clocksample"

    dispersion_us = models.BigIntegerField()

    class Meta:
        indexes = (models.Index(fields=["venue", "valid_us"], name="clock_venue_time"),)


class QuarantinedRow(Row):
    LOG_NAME = "recon_quarantinedrow"

    reason = models.TextField()
    text = models.TextField(null=True)
    fields = models.TextField(null=True, help_text="The cells as found, by column, as JSON.")

    class Meta:
        indexes = (models.Index(fields=["batch_id", "line"], name="quarantined_batch"),)


class ReportedDay(Row):
    """A source delivered fills for a trading day: one row for each file, and one a day for a live source."""

    LOG_NAME = "recon_report"

    venue = models.TextField()
    source_side = models.TextField()
    source = models.TextField()
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()
    live = models.BooleanField()

    class Meta:
        db_table = "recon_report"
        indexes = (models.Index(fields=["venue", "last_us"], name="report_venue_time"),)


class BatchStatus(models.Model):
    """A batch was withdrawn, or was declared complete, after it had been stored."""

    class Kind(models.TextChoices):
        WITHDRAWN = "withdrawn"
        COMPLETE = "complete"

    seq = models.BigIntegerField(primary_key=True)
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="statuses")
    kind = models.TextField(choices=Kind)

    class Meta:
        db_table = "recon_mark"


class Ruling(models.Model):
    """What a decision, named by its place on the log, tells the fold about one fill."""

    class Kind(models.TextChoices):
        LINK = "link"  # The fill belongs to the order `key`.
        ALIAS = "alias"  # So do other fills with its ids.
        CLOSE = "close"  # It needs no match, while all `size` fills of the decision stand.
        CLOSE_ACROSS = "close-across"  # The same, though they are of several orders.
        CLOSE_FOR = "close-for"  # The same, for the one record with no order ids that `key` names.
        ACCEPT = "accept"  # Its excess has been dealt with.

    id = models.BigAutoField(primary_key=True)
    decision = models.BigIntegerField(db_index=True)
    kind = models.TextField(choices=Kind)
    fill_id = models.BigIntegerField(db_index=True)
    key = models.TextField(null=True)
    size = models.IntegerField()


class Revocation(models.Model):
    decision = models.BigIntegerField(primary_key=True)
    seq = models.BigIntegerField()
