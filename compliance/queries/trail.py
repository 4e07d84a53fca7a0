"""The log, for people to read."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import polars as pl
from django.db import connection
from django.db.models import Q, QuerySet

from access.domain.roles import Actor
from compliance.domain import sentences
from compliance.domain.catalogue import ALL_EVENTS
from escalation.models import Case
from journal import queries
from journal.domain.events import Unreadable
from journal.domain.time import iso
from journal.errors import Missing
from journal.models import Entry
from journal.writers import Table, frames_of
from recon.models import Book
from recon.queries import books

_MOST_BOOKS = 200
_MOST_NAMES = 500
# One step along the index for each distinct value, however long the log is.
_DISTINCT = """
WITH RECURSIVE found AS (
    SELECT min({0}) AS name FROM journal_entry
    UNION ALL SELECT (SELECT min({0}) FROM journal_entry WHERE {0} > name) FROM found WHERE name IS NOT NULL
) SELECT name FROM found WHERE name IS NOT NULL LIMIT %s
"""


@dataclass(frozen=True)
class Told:
    entry: Entry

    @cached_property
    def sentence(self) -> str:
        try:
            return self.entry.read(ALL_EVENTS).in_words()
        except Unreadable:
            return sentences.of(self.entry.kind, self.entry.subject, self.entry.body)

    @property
    def who(self) -> str:
        return sentences.who(self.entry.actor)

    @property
    def tags(self) -> dict[str, str]:
        return {name: value for name, _, value in (tag.partition(":") for tag in self.entry.tags)}

    @property
    def case_id(self) -> int | None:
        return int(self.entry.subject.partition(":")[2]) if self.entry.subject.startswith("exception:") else None


def told(entries: Iterable[Entry]) -> list[Told]:
    return list(map(Told, entries))


def seen_by(actor: Actor) -> QuerySet[Entry]:
    if actor.may("read-access"):
        return Entry.objects.all()
    return Entry.objects.exclude(kind__startswith="account.").exclude(kind__startswith="token.")


def entry(actor: Actor, seq: int) -> Entry:
    if found := seen_by(actor).filter(seq=seq).first():
        return found
    raise Missing(f"There is no log entry {seq} that you may read.")


def matching(actor: Actor, **asked: Any) -> QuerySet[Entry]:
    """Newest first. It takes the fields of the trail's filter form; an empty one asks for nothing."""
    conditions = {
        "since": lambda at: Q(seq__gt=_seq_before(at)),
        "until": lambda at: Q(seq__lte=queries.seq_at(at)),
        "by": lambda name: Q(actor=name),
        "action": lambda kind: Q(kind=kind),
        "subject": lambda subject: Q(subject=subject),
        "venue": lambda venue: Q(tags__contains=[f"venue:{venue}"]),
        "class": lambda kind: Q(tags__contains=[f"class:{kind}"]),
        "order": lambda name: about(list(books.named(name.strip()).order_by("-id")[:_MOST_BOOKS]), name.strip()),
    }
    return seen_by(actor).filter(*(conditions[name](value) for name, value in asked.items() if value)).order_by("-seq")


def about(kept: list[Book], key: str) -> Q:
    """The events of these books' exceptions, and of those raised on their fills before the order was known."""
    # The book of stray fills has the id of the first of them.
    book_ids = [id for book in kept for id in (book.id, *book.fill_ids)]
    case_ids = Case.objects.filter(book_id__in=book_ids).values_list("id", flat=True)
    keys = {key, *(book.subject for book in kept if book.is_order)}
    found = Entry.objects.filter(
        Q(subject__in=[f"exception:{id}" for id in case_ids]) | Q(tags__overlap=[f"order:{key}" for key in keys])
    )
    return Q(seq__in=list(found.values_list("seq", flat=True)))


def distinct(column: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_DISTINCT.format(connection.ops.quote_name(column)), [_MOST_NAMES])
        return [name for (name,) in cursor.fetchall()]


def table(entries: QuerySet[Entry]) -> Table:
    rows = (
        (e.seq, iso(e.at), e.actor, e.kind, Told(e).sentence, e.subject, e.tags, e.hash) for e in entries.iterator()
    )
    texts = dict.fromkeys(("at", "by", "action", "what", "subject"), pl.String)
    return Table(frames_of(rows, {"seq": pl.Int64, **texts, "tags": pl.List(pl.String), "hash": pl.String}))


def _seq_before(at: datetime) -> int:
    return queries.seq_at(at - timedelta(microseconds=1)) if at.year > 1 else 0
