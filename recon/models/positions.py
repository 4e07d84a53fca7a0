"""Statements of positions, the adjustments that statements list, and what is kept of comparing them."""

from django.db import models

from journal.fields import ExactField
from journal.models import Row


class Held(Row):
    """`readers.holdings` describes each column."""

    venue = models.TextField(help_text="The clearer's name.")
    source_side = models.TextField()
    date = models.DateField()
    account = models.TextField(null=True)

    class Meta:
        abstract = True


class HeldInstrument(Held):
    symbol = models.TextField(null=True)
    instrument_type = models.TextField(null=True)
    multiplier = ExactField(null=True)
    expiry = models.TextField(null=True)
    strike = ExactField(null=True)
    put_call = models.TextField(null=True)
    isin = models.TextField(null=True)
    cusip = models.TextField(null=True)
    sedol = models.TextField(null=True)
    qty = ExactField()

    class Meta:
        abstract = True


class Holding(HeldInstrument):
    LOG_NAME = "recon_holding"

    price = ExactField(null=True)
    currency = models.TextField(null=True)
    amount = ExactField(null=True)


class HoldingDay(Held):
    """A file has holdings for this account and date."""

    LOG_NAME = "recon_holdingday"


class Adjustment(HeldInstrument):
    """A split, transfer, exercise, assignment or expiry, from a file of trades."""

    LOG_NAME = "recon_adjustment"

    kind = models.TextField()
    closes = models.BooleanField()


class TradedDay(models.Model):
    """A cache: the firm's net trading at a venue on one UTC day, so that positions need not read old fills again."""

    pk = models.CompositePrimaryKey("venue", "day")
    venue = models.TextField()
    day = models.IntegerField()
    signature = models.TextField(help_text="Of all that it was worked out from.")
    flows = models.BinaryField(help_text="Arrow IPC: see recon.domain.positions.frames.FLOWS.")


class Position(models.Model):
    """A cache: one holding as last compared. Quantities are signed."""

    id = models.BigIntegerField(primary_key=True, help_text="Made from its clearer, account and symbol.")
    clearer = models.TextField()
    account = models.TextField(help_text="Empty where a record names none, and all accounts are taken together.")
    symbol = models.TextField()
    date = models.DateField(help_text="Of the clearer's latest statement.")
    opening_date = models.DateField()
    from_firm = models.BooleanField(help_text="The opening is the firm's own, and not the clearer's first statement.")
    opening = ExactField()
    traded = ExactField()
    adjusted = ExactField()
    ours = ExactField()
    theirs = ExactField()
    explained = ExactField()
    rest = ExactField()
    explained_by = models.TextField(null=True, help_text="The numbers of those open exceptions, with spaces between.")
    price = ExactField(null=True)
    opening_price = ExactField(null=True)
    currency = models.TextField(null=True)
    multiplier = ExactField()
    valuation = models.TextField()
