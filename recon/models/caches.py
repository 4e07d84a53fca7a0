"""What matching keeps between rounds. `tieout rebuild` makes all of it again."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import BrinIndex, GinIndex
from django.db import models

from journal.models import Part
from recon.domain import states
from recon.models.stored import ChildFill

THIS_TRANSACTION = models.Func(function="txid_current", output_field=models.BigIntegerField())


class Book(models.Model):
    """An order, or the fills that share an unknown id, as last folded.

    The three lists about fills are parallel. Of a long live order, `fill_ids` and `match_ids` hold only the end, and
    its segments the rest: read them through `recon.queries.books`, `Placement` or `every_fill_id`.
    """

    id = models.BigIntegerField(primary_key=True, help_text="The id of its first order event, or else its first fill.")
    venue = models.TextField(db_collation="C")
    subject = models.TextField(help_text="The order's key, or the side and id that the stray fills share.")
    is_order = models.BooleanField()
    looped = models.BooleanField()
    client_order_id = models.TextField(null=True)
    symbol = models.TextField(null=True)
    side = models.TextField(null=True)
    opened_us = models.BigIntegerField(null=True)
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()
    event_ids = ArrayField(models.BigIntegerField())
    fill_ids = ArrayField(models.BigIntegerField())
    match_ids = ArrayField(models.BigIntegerField(), help_text="0 for a fill that is in no group.")
    states = models.TextField(help_text="One letter for each fill: see recon.domain.states.")
    unsettled = models.BooleanField(help_text="It holds a fill that another day's order might claim.")
    due_us = models.BigIntegerField(null=True, help_text="When it must be folded again, even if nothing arrives.")
    day_keys = models.TextField(null=True, help_text="How a statement's day finds it: see domain.statements.index.")
    awaited = models.TextField(null=True, help_text="The clearers' statements that its fills wait for.")

    class Meta:
        indexes = (
            models.Index(fields=["venue", "last_us"], name="book_venue_time"),
            models.Index(fields=["venue", "due_us"], name="book_due", condition=models.Q(due_us__isnull=False)),
            models.Index(fields=["awaited"], name="book_awaits", condition=models.Q(awaited__isnull=False)),
            # It costs a load next to nothing, and lets a search pass over the stretches that lack a symbol.
            BrinIndex(
                fields=["symbol"],
                opclasses=["text_bloom_ops"],
                name="book_symbol",
                pages_per_range=32,
                autosummarize=True,
            ),
        )

    @property
    def every_fill_id(self) -> list[int]:
        """One for each letter of `states`."""
        if len(self.fill_ids) == len(self.states):
            return self.fill_ids
        segments = Segment.objects.filter(book_id=self.id).order_by("position")
        earlier = [fill_id for fill_ids in segments.values_list("fill_ids", flat=True) for fill_id in fill_ids]
        return earlier[: len(self.states) - len(self.fill_ids)] + self.fill_ids


class Segment(models.Model):
    """A settled stretch of a live order's lists, which later rounds need not write again."""

    pk = models.CompositePrimaryKey("book_id", "position")
    book_id = models.BigIntegerField()
    position = models.IntegerField(help_text="Of its first fill, in the book's lists.")
    fill_ids = ArrayField(models.BigIntegerField())
    match_ids = ArrayField(models.BigIntegerField())


class LiveTail(models.Model):
    """The open end of an order that is fed live: see recon.domain.tails. Without it, the book is folded whole."""

    book_id = models.BigIntegerField(primary_key=True)
    venue = models.TextField()
    signatures = ArrayField(models.BigIntegerField(), help_text="Of the fills that it can take in.")
    made_us = models.BigIntegerField()
    until_us = models.BigIntegerField(help_text="Nothing after this bears on a settled fill.")
    due_us = models.BigIntegerField(null=True, help_text="If the book's differs, something has changed under the tail.")
    layout = models.BigIntegerField()
    content = models.BinaryField()

    class Meta:
        indexes = (
            GinIndex(fields=["signatures"], name="tail_signatures", fastupdate=False),
            models.Index(fields=["venue", "made_us"], name="tail_age"),
        )


class Alias(models.Model):
    """A name that a book's rows use: see recon.domain.events."""

    pk = models.CompositePrimaryKey("name", "last_day", "book_id")
    name = models.TextField(db_collation="C")
    last_day = models.IntegerField()
    book_id = models.BigIntegerField()
    first_day = models.IntegerField()
    symbol = models.TextField(null=True)
    opened_us = models.BigIntegerField(null=True)
    by_exec_id = models.BooleanField()
    may_carry = models.BooleanField(
        db_default=True, help_text="It is the venue's id of an order that may still be working: see domain.carrying."
    )

    class Meta:
        indexes = (
            models.Index(fields=["book_id"], name="alias_book"),
            models.Index(fields=["last_day"], name="alias_exec_id_day", condition=models.Q(by_exec_id=True)),
            models.Index(fields=["name"], name="alias_may_carry", condition=models.Q(may_carry=True)),
        )


class Tally(models.Model):
    pk = models.CompositePrimaryKey("hour_us", "venue", "state")
    hour_us = models.BigIntegerField()
    venue = models.TextField()
    state = models.TextField()
    count = models.BigIntegerField()


class Work(models.Model):
    """Something that a venue's books have yet to take in: a part of a batch, decided fills, or a span of time."""

    id = models.BigAutoField(primary_key=True)
    venue = models.TextField()
    part = models.ForeignKey(Part, models.PROTECT, null=True, db_index=False)
    rows = models.IntegerField(default=0)
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()
    only_waiting = models.BooleanField(default=False, help_text="The change can only move deadlines.")
    only_windows = models.BooleanField(db_default=False, default=False, help_text="It is a clock sample.")
    sampled_us = ArrayField(models.BigIntegerField(), default=list, db_default=[], help_text="Some of its rows' times.")
    every_venue = models.BooleanField(db_default=False, default=False, help_text="A statement spans all venues.")
    first_bin = models.IntegerField(db_default=0, default=0, help_text="How far it has got: see operations.slices.")
    day_key = models.TextField(null=True, help_text="It only bears on the books whose day keys contain this.")
    symbols = ArrayField(models.TextField(), null=True, help_text="It only renames or sizes these instruments.")
    fill_ids = ArrayField(models.BigIntegerField(), default=list, db_default=[], help_text="Those that were decided.")
    former_book_ids = ArrayField(
        models.BigIntegerField(), default=list, db_default=[], help_text="Where their reopened exceptions are filed."
    )
    transaction_id = models.BigIntegerField(db_default=THIS_TRANSACTION, help_text="The one that left this work.")


class Placement(models.Model):
    """Where a fill ended up. A database view that spreads each book's lists into rows; it stores nothing."""

    fill = models.OneToOneField(ChildFill, models.DO_NOTHING, primary_key=True, related_name="+")
    book = models.ForeignKey(Book, models.DO_NOTHING, related_name="+")
    letter = models.TextField()
    match_id = models.BigIntegerField(null=True)
    # The book's own columns, which let a search pass over a book without spreading it.
    venue = models.TextField()
    first_us = models.BigIntegerField()
    last_us = models.BigIntegerField()
    letters = models.TextField()
    key = models.TextField(null=True)

    class Meta:
        managed = False

    @property
    def state(self) -> str:
        return states.NAMES[self.letter]

    @property
    def shape(self) -> str | None:
        return next((shape for shape, letter in states.OF_SHAPE.items() if letter == self.letter), None)
