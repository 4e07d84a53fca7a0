"""PostgreSQL refuses to change or remove any row of these tables."""

from functools import cached_property
from typing import Any, ClassVar

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from journal.domain.events import Catalogue, E, decode


class Entry(models.Model):
    """One event on the log. The hash covers `payload`; the other columns repeat parts of it for searching."""

    seq = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField()
    kind = models.TextField()
    actor = models.TextField()
    subject = models.TextField()
    tags = ArrayField(models.TextField())
    payload = models.TextField()
    hash = models.TextField()

    class Meta:
        indexes = (
            models.Index(fields=["at"], name="entry_at"),
            models.Index(fields=["kind", "seq"], name="entry_kind"),
            models.Index(fields=["actor", "seq"], name="entry_actor"),
            models.Index(fields=["subject"], name="entry_subject"),
            GinIndex(fields=["tags"], name="entry_tags"),
        )

    @cached_property
    def _hashed(self) -> dict[str, Any]:
        hashed: dict[str, Any] = msgspec.json.decode(self.payload)
        return hashed

    @property
    def body(self) -> dict[str, Any]:
        """As it was written, by whichever release. To show it, not to act on it: `read` is for that."""
        body: dict[str, Any] = self._hashed["body"]
        return body

    def read(self, expected: type[E] | Catalogue[E]) -> E:
        """Its event, in today's shape."""
        event_type = expected.type_of(self.kind) if isinstance(expected, Catalogue) else expected
        return decode(event_type, self.kind, self._hashed.get("version", 1), self.body, self._hashed.get("tags", ()))


class Batch(models.Model):
    """One input, a file or a request, stored whole. Its log entry holds the digests of its original and rows."""

    id = models.BigIntegerField(primary_key=True)
    seq = models.BigIntegerField(unique=True)
    at = models.DateTimeField(help_text="The transaction time of every row in the batch.")
    name = models.TextField()
    format = models.TextField()
    fingerprint = models.TextField(db_index=True, help_text="Equal for the same bytes read in the same way.")
    details = models.JSONField(help_text="What the app that stored it wants to remember.")


class Part(models.Model):
    """A run of consecutive ids in one table that belongs to a batch."""

    first_id = models.BigIntegerField(primary_key=True)
    count = models.IntegerField()
    table = models.TextField()
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="parts")

    @property
    def last_id(self) -> int:
        return self.first_id + self.count - 1


class Block(models.Model):
    """A compressed piece of a batch's original. `first_line` is the line in which its first byte falls."""

    id = models.BigAutoField(primary_key=True)
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="blocks", db_index=False)
    number = models.IntegerField()
    first_line = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["batch", "number"], name="block_once"),)


class Row(models.Model):
    """A row of a batch. It has no foreign key, which would cost a look-up for each row of a bulk load."""

    # What digests, parts and packs call these rows, for ever. The model and its table may be renamed freely.
    LOG_NAME: ClassVar[str]

    id = models.BigIntegerField(primary_key=True)
    batch_id = models.BigIntegerField()
    line = models.BigIntegerField()

    class Meta:
        abstract = True
