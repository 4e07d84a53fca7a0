"""Reads what has been learnt about instruments, accounts and fees, as of a point of the log."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import lru_cache

import polars as pl

from journal import bulk, queries, sql
from journal.models import Entry
from recon.domain import identifying
from recon.domain.conventions import Account, Conventions, Stream
from recon.domain.instruments.directory import Directory
from recon.domain.log_events import AccountsPaired, ChargeSignsLearnt
from recon.domain.reference import Reference
from recon.domain.settings import FIRM, Settings
from recon.models import AccountNote

_COUNTS = """
JOIN journal_batch b ON b.id = n.batch_id AND b.seq <= %s
AND NOT EXISTS (SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn' AND m.seq <= %s)
"""
# Hashes, since the number of an entry that is rolled back is used again. Notes are stored one load at a time.
_VERSIONS = """
SELECT (SELECT e.hash FROM recon_instrumentnote n JOIN journal_batch b ON b.id = n.batch_id
        JOIN journal_entry e ON e.seq = b.seq WHERE n.id = (SELECT max(id) FROM recon_instrumentnote)),
       (SELECT hash FROM journal_entry WHERE seq = (SELECT max(seq) FROM recon_mark WHERE kind = 'withdrawn'))
"""
_ACCOUNTS = pl.Schema(dict.fromkeys(("venue", "source_side", "source", "account", "beside"), pl.String))

_last_directory: list[tuple[object, Directory]] = []


def as_of(seq: int, settings: Settings) -> Reference:
    [(noted, withdrawn)] = sql.rows(_VERSIONS)
    paired, signed = (queries.latest_of_kind(event.KIND) for event in (AccountsPaired, ChargeSignsLearnt))
    version = (seq, noted, withdrawn, settings)
    directory = next((kept for known, kept in _last_directory if known == version), None)
    if directory is None:
        directory = identifying.directory_of(notes(seq) if noted else identifying.NOTE.to_frame(), settings)
        _last_directory[:] = [(version, directory)]
    return Reference(directory, _conventions(seq, paired, signed))


def notes(seq: int, without_batch: int = 0) -> pl.DataFrame:
    columns = ", ".join(f"n.{name}" for name in identifying.NOTE)
    query = f"SELECT DISTINCT {columns} FROM recon_instrumentnote n {_COUNTS} WHERE b.id <> %s"
    return bulk.read(query, [seq, seq, without_batch], identifying.NOTE)


@lru_cache(maxsize=4)
def _conventions(seq: int, last_pairing: Hashable, last_signs: Hashable) -> Conventions:
    accounts: dict[Account, str] = {}
    signs: dict[Stream, int] = {}
    # Latest first, so that the earliest lesson is the one that stays.
    entries = Entry.objects.filter(seq__lte=seq).order_by("-seq")
    for entry in entries.filter(kind=AccountsPaired.KIND) if last_pairing else ():
        paired = entry.read(AccountsPaired)
        accounts |= {Account(paired.source, theirs): ours for theirs, ours in paired.pairs.items()}
    for entry in entries.filter(kind=ChargeSignsLearnt.KIND) if last_signs else ():
        signs |= {
            Stream(each.venue, each.side == FIRM, each.source): -1 if each.negative else 1
            for each in entry.read(ChargeSignsLearnt).sources
        }
    return Conventions(accounts, signs)


def firms_own(names: Iterable[str]) -> set[str]:
    """Those of these names that the firm has ever used for an account."""
    used = AccountNote.objects.filter(source_side=FIRM, account__in=list(names))
    return set(used.values_list("account", flat=True).distinct())


def accounts_by_record(seq: int) -> tuple[list[tuple[Stream, str]], list[set[Account]]]:
    """The firm's accounts, and those of each other record.

    Many brokers' files have the default source name. So a record is a source at the venues that share its files.
    """
    query = (
        "SELECT DISTINCT venue, source_side, source, account, min(venue) OVER (PARTITION BY batch_id, source) "
        f"FROM recon_accountnote n {_COUNTS}"
    )
    rows = bulk.read(query, [seq, seq], _ACCOUNTS).rows()
    ours = [(Stream(venue, True, source), account) for venue, side, source, account, _ in rows if side == FIRM]
    theirs = [(venue, source, account, beside) for venue, side, source, account, beside in rows if side != FIRM]
    together: dict[tuple[str, str], frozenset[str]] = {}
    for venue, source, _, beside in theirs:
        venues = together.get((source, venue), {venue}) | together.get((source, beside), {beside})
        together |= {(source, each): frozenset(venues) for each in venues}
    records = defaultdict(set)
    for venue, source, account, _ in theirs:
        records[source, together[source, venue]].add(Account(source, account))
    return ours, list(records.values())
