"""A small store with something in every append-only table, and the database owner's ways to tamper with it."""

from contextlib import contextmanager
from datetime import date

from django.db import connection, transaction

from compliance.queries import integrity
from journal import checkpoints, immutability
from journal.domain import chain
from journal.models import Entry
from recon.operations import batch_status
from tests.books import fill, order, reconcile, sample, store
from tests.escalation import stories

DAY = date(2026, 6, 3)


def busy_day(cast):
    twins = [fill("E1", "G", 10, "-5.50", 1), fill("E2", "G", 5, "5.5", 2)]
    unreadable = fill("E3", "G", "many", "1", 3)
    reconcile(orders=[order("G", 100)], firm=twins, exchange=twins, clock=[sample("0.01", 0), sample("0.02", 5)])
    batch_status.withdraw(
        store(firm=[fill("W", "G", 1, "1", 9), unreadable]).receipts[0].batch, "system", "The wrong file."
    )
    written_off = stories.decide(cast.operator, stories.price_break(), "write-off", reason="immaterial")
    stories.undo(cast.operator, written_off)
    checkpoints.sign()


def sql(statement, *params):
    with connection.cursor() as cursor:
        cursor.execute(statement, params or None)
        return cursor.fetchall() if cursor.description else cursor.rowcount


@contextmanager
def triggers_off(tables=("journal_entry",)):
    """Puts them back exactly as they were, as a careful tamperer would."""
    sql("SET CONSTRAINTS ALL IMMEDIATE")
    sql(";".join(f"ALTER TABLE {table} DISABLE TRIGGER ALL" for table in tables))
    yield
    sql(";".join(f"ALTER TABLE {table} ENABLE TRIGGER ALL, ENABLE ALWAYS TRIGGER append_only" for table in tables))
    sql("SET CONSTRAINTS ALL DEFERRED")


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def hash_again():
    digest = chain.GENESIS
    for entry in Entry.objects.order_by("seq"):
        digest = chain.link(digest, entry.payload)
        sql("UPDATE journal_entry SET hash = %s WHERE seq = %s", digest, entry.seq)


def finding():
    with undone():
        return integrity.examine().fault


def filled_tables():
    return [table for table in immutability.protected_tables() if sql(f"SELECT 1 FROM {table} LIMIT 1")]
