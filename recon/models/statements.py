"""What files with no order ids have delivered. PostgreSQL refuses to change or remove any of it."""

from django.db import models

from journal.models import Row


class OfRecord(Row):
    venue = models.TextField(help_text="Or the clearer's name.")
    source_side = models.TextField()
    source = models.TextField()
    trade_date = models.DateField(help_text="As the rows give it, whatever the settings.")
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()

    class Meta:
        abstract = True


class StatementDay(OfRecord):
    """A file with no order ids holds trades of this date."""

    LOG_NAME = "recon_statementday"

    is_clearer = models.BooleanField()
    is_stated = models.BooleanField(help_text="The rows state the date. Otherwise it is that of their times.")
    timed = models.BooleanField()
    accounts = models.TextField(help_text="As the file names them, with tabs between.")


class Restatement(OfRecord):
    """A file replaces an earlier one's rows of this account and date, for as long as it is not itself withdrawn."""

    LOG_NAME = "recon_restatement"

    account = models.TextField(null=True)
    replaced_batch_id = models.BigIntegerField(db_index=True)
    replaced_row_id = models.BigIntegerField(
        null=True, help_text="In a file with order ids, the one row that is replaced."
    )
    in_doubt = models.BooleanField(null=True, help_text="The file omits that row, but may be an extract, so it counts.")
