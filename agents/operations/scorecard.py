"""Keeps the scored answers up to date with the log, so that the scorecard is one query."""

from datetime import timedelta

import msgspec
import polars as pl
from django.db import connection, transaction
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from agents.domain import scorecard
from agents.models import ScoredAnswer, ScoredUpTo
from agents.queries.scorecard import DAYS
from escalation.domain.case_events import CASE_EVENTS
from journal import bulk, locks, queries
from journal.models import Entry

_ENTRIES_AT_ONCE = 20_000
_FEW_CASES = 200
_NAMES_ANY = "EXISTS (SELECT FROM unnest(case_ids) AS id WHERE id = ANY(%s::bigint[]))"
_STORE = """
INSERT INTO agents_scoredanswer SELECT * FROM json_populate_recordset(NULL::agents_scoredanswer, %s::json)
ON CONFLICT (seq) DO UPDATE SET (outcome, is_decided, wait_s) = (excluded.outcome, excluded.is_decided, excluded.wait_s)
"""


def catch_up() -> None:
    head = queries.head_seq()
    while _scored_seq() < head:
        _score_next(head)


@transaction.atomic
def rebuild() -> None:
    """The next look at the scorecard reads the log again."""
    locks.hold("scorecard")
    ScoredAnswer.objects.all().delete()
    ScoredUpTo.objects.all().delete()


def _scored_seq() -> int:
    scored = ScoredUpTo.objects.first()
    return scored.seq if scored else queries.seq_at(queries.now() - timedelta(days=DAYS))


@transaction.atomic
def _score_next(head: int) -> None:
    locks.hold("scorecard")
    after = _scored_seq()
    last = max(after, min(head, after + _ENTRIES_AT_ONCE))
    found = Entry.objects.filter(seq__gt=after, seq__lte=last, kind__in=scorecard.ANSWERS | scorecard.SEQUELS)
    entries = [(int(entry.subject.partition(":")[2]), entry) for entry in found.order_by("seq")]
    card = scorecard.Scorecard(_answers_about({case_id for case_id, _ in entries}))
    for case_id, entry in entries:
        if entry.kind in scorecard.ANSWERS or case_id in card.latest:
            card.add(entry.read(CASE_EVENTS), entry.seq, entry.actor, entry.at)
    with connection.cursor() as cursor:
        cursor.execute(_STORE, [msgspec.json.encode(list(card.changed.values())).decode()])
    ScoredUpTo.objects.update_or_create(id=1, defaults={"seq": last})


def _answers_about(case_ids: set[int]) -> list[scorecard.Answer]:
    # The index's cost grows with the product of the ids asked for and the answers just stored.
    test = "case_ids && %s::bigint[]" if len(case_ids) <= _FEW_CASES else _NAMES_ANY
    is_about = RawSQL(test, [bulk.array(pl.Series(list(case_ids), dtype=pl.Int64))], output_field=BooleanField())
    return [scorecard.Answer(**row) for row in ScoredAnswer.objects.filter(is_about).order_by("seq").values()]
