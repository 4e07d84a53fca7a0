"""The log, for people to read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import polars as pl
from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from access.domain.proposals import Proposed
from access.domain.roles import Actor
from compliance.domain import sentences
from compliance.domain.catalogue import ALL_EVENTS
from escalation.domain import edits, wording
from escalation.domain.change_events import PolicyChanged
from escalation.models import Case
from escalation.queries import policy
from journal import queries
from journal.domain.events import LogEvent, Unreadable
from journal.domain.time import iso
from journal.errors import Missing
from journal.models import Entry
from journal.writers import Table, frames_of
from recon.domain.log_events import SettingsChanged
from recon.models import Book
from recon.queries import books, settings

_MOST_BOOKS = 200
_MOST_NAMES = 500
_ENTRIES_AT_ONCE = 2000
# One step along the index for each distinct value, however long the log is.
_DISTINCT = """
WITH RECURSIVE found AS (
    SELECT min({0}) AS name FROM journal_entry
    UNION ALL SELECT (SELECT min({0}) FROM journal_entry WHERE {0} > name) FROM found WHERE name IS NOT NULL
) SELECT name FROM found WHERE name IS NOT NULL LIMIT %s
"""


class Trade(NamedTuple):
    venue: str
    symbol: str
    order: str | None


@dataclass(frozen=True)
class Told:
    entry: Entry
    trade: Trade | None = None  # For an exception's event, which does not repeat what the exception is about.

    @cached_property
    def event(self) -> LogEvent | None:
        try:
            return self.entry.read(ALL_EVENTS)
        except Unreadable:
            return None

    @property
    def sentence(self) -> str:
        entry = self.entry
        return self.event.in_words() if self.event else sentences.of(entry.kind, entry.subject, entry.body)

    @cached_property
    def particulars(self) -> Sequence[str]:
        """What the sentence has no room for: each value that a change altered, or each exception that was carried."""
        match self.event:
            case Proposed():
                return self.event.particulars()
            case PolicyChanged(policy=new):
                altered = edits.between(policy.in_force(self.entry.seq - 1), new)
            case SettingsChanged(settings=document):
                altered = edits.between(settings.in_force(self.entry.seq - 1), document)
            case _:
                return ()
        return ["{what}: from {before} to {after}".format_map(line) for line in wording.lines(altered)]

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
    bare = list(map(Told, entries))
    cases = Case.objects.filter(id__in={each.case_id for each in bare if each.case_id})
    named = cases.values_list("id", "venue", "symbol", Coalesce("client_order_id", "unknown_id"))
    trades = {case_id: Trade(*trade) for case_id, *trade in named}
    return [Told(each.entry, trades.get(each.case_id or 0)) for each in bare]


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
        # Times are shown to the second, so "to" takes in the whole of its own.
        "until": lambda at: Q(seq__lte=queries.seq_at(at if at.microsecond else at.replace(microsecond=999_999))),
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
    book_ids = [id for book in kept for id in (book.id, *book.every_fill_id)]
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
    texts = dict.fromkeys(("at", "by", "action", "what", "subject"), pl.String)
    more = dict.fromkeys(("hash", *Trade._fields, "particulars"), pl.String)
    return Table(frames_of(_rows(entries), {"seq": pl.Int64, **texts, "tags": pl.List(pl.String), **more}))


def _rows(entries: QuerySet[Entry]) -> Iterator[tuple[Any, ...]]:
    remaining = entries.iterator()
    while some := told(islice(remaining, _ENTRIES_AT_ONCE)):
        for each in some:
            entry, trade = each.entry, each.trade or (None, None, None)
            said = (entry.seq, iso(entry.at), entry.actor, entry.kind, each.sentence, entry.subject, entry.tags)
            yield *said, entry.hash, *trade, "\n".join(each.particulars) or None


def _seq_before(at: datetime) -> int:
    return queries.seq_at(at - timedelta(microseconds=1)) if at.year > 1 else 0
