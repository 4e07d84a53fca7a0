import threading

import polars as pl
import pytest
from django.db import DatabaseError, connection, transaction

from journal import bulk, log, originals, verification
from journal.batches import ROW_IDS, Draft, seal
from journal.domain import chain, upgrades
from journal.domain.events import LogEvent
from journal.models import Entry
from recon.models import ClockSample


class Note(LogEvent, frozen=True, kw_only=True):
    KIND = "note.made"
    text: str


def note(text):
    return "system", Note(text=text)


def test_the_hashed_bytes_are_frozen():
    entry = chain.Hashed(1, "2026-03-02T10:00:00.000000Z", Note.KIND, 1, "system", "", ["a:b"], Note(text="é"))
    assert chain.payload_of(entry) == (
        '{"actor":"system","at":"2026-03-02T10:00:00.000000Z","body":{"text":"é"},'
        '"kind":"note.made","seq":1,"subject":"","tags":["a:b"],"version":1}'
    )


def test_a_rolled_back_entry_leaves_no_gap(db):
    log.record_all([note("kept")])
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        log.record_all([note("lost")])
        raise ZeroDivisionError
    log.record_all([note('tab\t"quote"\\'), note("last")])
    assert [(entry.seq, entry.body["text"]) for entry in Entry.objects.order_by("seq")] == [
        (1, "kept"),
        (2, 'tab\t"quote"\\'),
        (3, "last"),
    ]
    assert list(verification.log_faults()) == []


def test_a_reader_beside_two_racing_writers_misses_nothing(transactional_db):
    def write(name):
        for number in range(60):
            with transaction.atomic():
                log.record_all([note(f"{name}{number}")])
                transaction.set_rollback(number % 6 == 5)
        connection.close()

    writers = [threading.Thread(target=write, args=[name]) for name in "ab"]
    for writer in writers:
        writer.start()
    seen, writing = [0], True
    while writing:
        writing = any(writer.is_alive() for writer in writers)
        seen += Entry.objects.filter(seq__gt=seen[-1]).order_by("seq").values_list("seq", flat=True)
    assert seen == list(range(101))
    assert list(verification.log_faults()) == []


@pytest.mark.parametrize("role", ["origin", "replica"])
def test_raw_sql_cannot_change_the_log(db, role):
    log.record_all([note("kept")])
    for statement in ("UPDATE journal_entry SET actor = 'x'", "DELETE FROM journal_entry", "TRUNCATE journal_entry"):
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL session_replication_role = {role}")
            cursor.execute(statement)


def test_reserved_ids_never_overlap(db):
    first = bulk.reserve_ids(ROW_IDS, 10)
    assert bulk.reserve_ids(ROW_IDS, 1) == first + 10


def test_an_original_comes_back_whole_and_from_any_line(db):
    content = b"".join(b"line %d\n" % number for number in range(1, 300_001))
    draft = Draft("big.csv", "csv", "fingerprint")
    draft.keep_original([content])
    seal([draft], "system")
    assert b"".join(originals.read(draft.id)) == content
    first_line, block = next(originals.read_from_line(draft.id, 200_000))
    assert block.split(b"\n")[200_000 - first_line] == b"line 200000"
    assert list(verification.batch_faults()) == []


def test_a_digest_outlives_the_names_of_its_table_and_columns(db, monkeypatch):
    draft = Draft("clock.csv", "csv", "fingerprint")
    draft.keep_original([b"x"])
    draft.add(ClockSample, pl.DataFrame({"line": [1], "venue": ["XNYS"], "valid_us": [5], "dispersion_us": [7]}))
    seal([draft], "system")
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE recon_clocksample RENAME TO samples; ALTER TABLE samples RENAME venue TO market")
    monkeypatch.setattr(ClockSample._meta, "db_table", "samples")
    monkeypatch.setattr(ClockSample._meta.get_field("venue"), "column", "market")
    monkeypatch.setattr(bulk, "schema_of", bulk.schema_of.__wrapped__)
    monkeypatch.setitem(upgrades.RENAMED_COLUMNS, ("recon_clocksample", "venue"), "market")
    assert list(verification.batch_faults()) == []
