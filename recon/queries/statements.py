"""Reads what the fold needs to know of records with no order ids."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache, partial

import polars as pl

from journal import bulk, sql
from recon.domain.conventions import Conventions
from recon.domain.settings import FIRM, Settings
from recon.domain.statement_records import Delivered, Statements
from recon.domain.statements import index, restating
from recon.models import Book, Restatement, StatementDay

# All that comes live is one long file, so a row with no exec id never repeats one of an earlier batch.
LIVE_ROWS = 0

_DELIVERED = """
SELECT venue, source_side, source, is_clearer, trade_date, is_stated, timed, first_us, last_us,
       string_to_array(accounts, E'\\t'), (extract(epoch FROM at) * 1000000)::bigint,
       b.seq <= %s AND b.id <> %s AND NOT EXISTS (
           SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn' AND m.seq <= %s)
FROM recon_statementday day JOIN journal_batch b ON b.id = day.batch_id ORDER BY day.id
"""
# Hashes, since the number of an entry that is rolled back is used again. Statements are stored one load at a time.
_VERSION = """
SELECT (SELECT (SELECT hash FROM journal_entry WHERE seq = b.seq)
        FROM recon_statementday day, LATERAL (SELECT seq FROM journal_batch WHERE id = day.batch_id OFFSET 0) AS b
        ORDER BY day.id DESC LIMIT 1),
       (SELECT hash FROM journal_entry WHERE seq = (SELECT max(seq) FROM recon_mark WHERE kind = 'withdrawn'))
"""

# A year of statements takes longer to go through than the rest of a live round.
_last_known: list[tuple[object, Statements]] = []


def exist() -> bool:
    return bool(sql.value("SELECT EXISTS (SELECT FROM recon_statementday)"))


def delivered(as_of: int, without: int = 0) -> list[Delivered]:
    """The batch `without` is taken as withdrawn. The list is shared, so do not change it."""
    [(last_statement, last_withdrawal)] = sql.rows(_VERSION)
    return _delivered(as_of, without, last_statement, last_withdrawal) if last_statement else []


@lru_cache(maxsize=4)
def _delivered(as_of: int, without: int, *version: str | None) -> list[Delivered]:
    return [Delivered(*row) for row in sql.rows(_DELIVERED, as_of, without, as_of)]


def known(as_of: int, settings: Settings, conventions: Callable[[], Conventions]) -> Statements:
    if not (found := delivered(as_of)):
        return Statements([], settings)
    learnt, until_us = conventions(), sql.value("SELECT max(last_us) FROM recon_report WHERE source_side = %s", FIRM)
    version = (found, settings, learnt, until_us)
    statements = next((kept for then, kept in _last_known if then == version), None)
    if statements is None:
        statements = Statements(found, settings, partial(learnt.of_the_other_side, settings), until_us)
        _last_known[:] = [(version, statements)]
    return statements


def clearers() -> list[str]:
    """All that have ever sent a statement."""
    return list(
        StatementDay.objects.filter(is_clearer=True).values_list("venue", flat=True).distinct().order_by("venue")
    )


def with_restatements(fills: pl.DataFrame, counted: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """Adds `replaced` and `omitted` to stored rows. `counted` keeps the batches that count."""
    file_ids = fills["batch_id"]
    found = bulk.select_among(Restatement, "replaced_batch_id", file_ids.filter(file_ids != LIVE_ROWS).unique())
    if found.is_empty():
        return fills.with_columns(replaced=False, omitted=pl.lit(None, pl.Boolean))
    found = found.filter(pl.col("batch_id").is_in(counted(found["batch_id"]).implode()))
    listed = fills.filter("no_order_ids")
    stretches = found.filter(pl.col("replaced_row_id").is_null()).drop("id", "line")
    rows = restating.outline(listed).hstack(listed.select("id", replaced_batch_id="batch_id"))
    in_stretches = restating.within(rows, stretches, "replaced_batch_id")["id"]
    replaced = pl.concat([in_stretches, found.filter(pl.col("in_doubt").is_null())["replaced_row_id"].drop_nulls()])
    return fills.with_columns(
        replaced=pl.col("id").is_in(replaced.implode()),
        omitted=pl.when(pl.col("id").is_in(found.filter("in_doubt")["replaced_row_id"].implode())).then(True),
    )


def awaited() -> set[tuple[str, date]]:
    """Each clearer and day for which fills wait."""
    keys = Book.objects.exclude(awaited=None).values_list("awaited", flat=True).distinct()
    return {pair for text in keys if text for pair in index.awaited_from(text)}
