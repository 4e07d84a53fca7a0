"""What each batch says about instruments and accounts, so that other rows can learn it without reading the batch."""

from django.db import models

from journal.models import Row


class Note(Row):
    venue = models.TextField()
    source_side = models.TextField()
    source = models.TextField()

    class Meta:
        abstract = True


class InstrumentNote(Note):
    """One description of an instrument, as written: see recon.domain.instruments.directory.Description."""

    LOG_NAME = "recon_instrumentnote"

    symbol = models.TextField()
    year = models.IntegerField()
    currency = models.TextField(null=True)
    expiry = models.TextField(null=True)
    strike = models.TextField(null=True)
    put_call = models.TextField(null=True)
    isin = models.TextField(null=True)
    cusip = models.TextField(null=True)
    sedol = models.TextField(null=True)
    instrument_type = models.TextField(null=True)
    multiplier = models.TextField(null=True)
    amount_multiplier = models.TextField(null=True)

    class Meta:
        indexes = (models.Index(fields=["symbol"], name="instrument_note_symbol"),)


class AccountNote(Note):
    LOG_NAME = "recon_accountnote"

    account = models.TextField()

    class Meta:
        indexes = (models.Index(fields=["account"], name="account_note_name"),)
