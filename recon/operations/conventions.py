"""Learns how a source names its accounts and signs its fees, from the first fills that show it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from access.domain.roles import SYSTEM
from journal import locks, log
from journal.domain.events import LogEvent
from recon.domain import conventions
from recon.domain.conventions import Account, Conventions, Pairing, Stream
from recon.domain.log_events import AccountsPaired, AccountsTied, ChargeSign, ChargeSignsLearnt
from recon.domain.settings import EXCHANGE, FIRM
from recon.models import Book, Work
from recon.operations import work
from recon.queries import reference
from recon.queries.stored import View


@contextmanager
def learning(view: View, fills: pl.DataFrame, known_ids: pl.Series) -> Iterator[pl.DataFrame]:
    """Gives these prepared fills as they read once their lessons are applied. `known_ids` have been folded before.

    The lessons go on the log after the block, so that the log is not locked while the fills are folded.
    """
    known = view.reference.conventions
    unpaired, unsigned = _questions(view, fills)
    if not (unpaired or unsigned):
        yield fills
        return
    marked = fills.with_columns(is_new=~pl.col("id").is_in(known_ids.implode()))
    if unpaired or (fills["fee"] < 0).any():
        lots = conventions.counterparts(marked)
        pairing, signs = conventions.pair_accounts(lots, unpaired), conventions.charge_signs(lots, unsigned)
    else:
        pairing, signs = Pairing({}, {}), dict.fromkeys(unsigned, 1)
    negative = [stream for stream, sign in signs.items() if sign < 0]
    if pairing.pairs:
        learnt = replace(known, accounts={**known.accounts, **pairing.pairs})
        fills = conventions.with_firms_accounts(fills, view.settings, learnt)
    stale = _work_for_earlier_books(bool(pairing.pairs), negative)
    yield conventions.with_charges_negated(fills, negative)
    if pairing.pairs or signs:
        _yield_to_another_lesson(view, known, fills)
    Work.objects.bulk_create(stale)
    log.record_all((SYSTEM.name, event) for event in _lessons(pairing, signs))


def _questions(view: View, fills: pl.DataFrame) -> tuple[dict[Account, set[str]], set[Stream]]:
    """Nothing can be learnt from one side alone."""
    if fills["firm"].all() or not fills["firm"].any():
        return {}, set()
    with_fees = conventions.streams_with_fees(fills)
    if len({stream.firm for stream in with_fees}) < 2:
        with_fees = []
    unsigned = {each for each in with_fees if view.reference.conventions.charge_sign(view.settings, each) is None}
    return _unpaired(view, fills), unsigned


def _unpaired(view: View, fills: pl.DataFrame) -> dict[Account, set[str]]:
    """The accounts that may yet be paired, each with those of the firm's that its record has a name for already."""
    if fills["account"].null_count() == fills.height:
        return {}
    known, settings = view.reference.conventions, view.settings
    named = fills.select("venue", "firm", "source", "account").unique().drop_nulls().rows()
    here = {account for _, firm, _, account in named if firm}
    strange = {
        Account(source, account)
        for venue, firm, source, account in named
        if not firm and account not in here and not settings.source(venue, EXCHANGE, source).accounts
    }
    strange = {account for account in strange if account.name not in known.accounts.values()}
    if not (here and strange) or reference.firms_own(names := {account.name for account in strange}) == names:
        return {}
    firms, records = reference.accounts_by_record(view.as_of)
    ours = {name for stream, written in firms for name in (written, known.firm_account(settings, stream, written))}
    unpaired: dict[Account, set[str]] = {}
    for record in records:
        if ours.isdisjoint(account.name for account in record if account not in known.accounts):
            taken = {known.accounts[account] for account in record if account in known.accounts}
            unpaired |= dict.fromkeys(strange & record, taken)
    return unpaired


def _work_for_earlier_books(paired: bool, negative: list[Stream]) -> list[Work]:
    if not (paired or negative):
        return []
    folded = set(Book.objects.values_list("venue", flat=True).distinct())
    turned = folded & {stream.venue for stream in negative}
    return work.for_venues(turned) + (work.for_instruments(folded - turned, set()) if paired else [])


def _yield_to_another_lesson(view: View, known: Conventions, fills: pl.DataFrame) -> None:
    """Another venue's fold may have paired the same account meanwhile. The first on the log stands."""
    locks.hold("log")
    if reference.as_of(view.as_of, view.settings).conventions.accounts != known.accounts:
        Work.objects.bulk_create(work.for_venues(fills["venue"].unique()))


def _lessons(pairing: Pairing, signs: dict[Stream, int]) -> Iterator[LogEvent]:
    by_source: dict[str, dict[str, str]] = defaultdict(dict)
    for theirs, ours in pairing.pairs.items():
        by_source[theirs.source][theirs.name] = ours
    for source, pairs in by_source.items():
        yield AccountsPaired(source=source, pairs=pairs)
    for theirs, candidates in pairing.ties.items():
        yield AccountsTied(source=theirs.source, account=theirs.name, candidates=candidates)
    if signs:
        yield ChargeSignsLearnt(
            sources=[
                ChargeSign(venue, FIRM if firm else EXCHANGE, source, negative=sign < 0)
                for (venue, firm, source), sign in sorted(signs.items())
            ]
        )
