"""Loading programmes and partners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import polars as pl
from django.db import transaction

from access.domain.roles import Actor, require
from journal import batches, bulk, locks, log
from journal.domain.time import from_us, iso, to_us
from journal.queries import now
from readers.content import naming
from rebates.domain import changes
from rebates.domain.periods import ALWAYS_US, NEVER_US
from rebates.domain.terms import Cause, Terms, Version
from rebates.models import Deal, Hold, PartnerVersion, ProgrammeVersion
from rebates.operations import accrual, inputs, records
from rebates.queries import ledger
from rebates.queries.terms import all_terms
from rebates.readers import partners
from rebates.readers.parsed import ParsedFile
from rebates.readers.programmes import ProgrammeFile

# Until it is stored, a proposal needs only to sort after every stored record.
FIRST_UNSTORED_ID = NEVER_US
MENDED_BY_TERMS = (Cause.UNKNOWN_PARTNER, Cause.UNKNOWN_PROGRAMME, Cause.MASTER_LOOP)


@dataclass(frozen=True)
class Change:
    name: str
    effective_from: str | None  # None if it holds from the beginning.


@dataclass(frozen=True)
class Receipt:
    name: str
    changes: Sequence[Change] = ()
    unread: int = 0
    quarantined: Sequence[dict[str, object]] = ()


@transaction.atomic
def store_programme(actor: Actor, file: ProgrammeFile) -> Receipt:
    terms = _begin(actor)
    # Running an old command line again must not bring back the old rates.
    if file.effective_us is None and inputs.was_loaded(file.fingerprint):
        return Receipt(file.name)
    start_us = changes.UNDATED if file.effective_us is None else file.effective_us
    proposed = Version(FIRST_UNSTORED_ID, start_us, file.programme)
    with naming(file.name):
        changes.check_fixed(terms, proposed)
        news = changes.changes(terms.programmes, [proposed], to_us(now()))
        versions = changes.dated(terms, news, [], ledger.accrued_since).versions.values()
    if not versions:
        return Receipt(file.name)
    draft = records.draft(file.name, file.format, file.fingerprint)
    draft.keep_original([file.original])
    draft.details = {"kind": "programme"}
    definition = msgspec.json.encode(file.programme).decode()
    rows = [{"name": v.name, "effective_us": v.effective_us, "definition": definition} for v in versions]
    records.add(draft, ProgrammeVersion, rows)
    return Receipt(file.name, _finish(actor, draft, "rebates.programme-changed", rows))


@transaction.atomic
def store_partners(actor: Actor, file: ParsedFile) -> Receipt:
    """A partner that the file leaves out stays as it was."""
    terms = _begin(actor)
    file, by_line = partners.memberships(file, terms)
    if inputs.was_loaded(file.fingerprint):
        return Receipt(file.name)
    proposed = [replace(member, id=FIRST_UNSTORED_ID + line) for line, member in by_line.items()]
    with naming(file.name):
        news = changes.changes(terms.partners, proposed, to_us(now()))
        members = changes.dated(terms, [], news, ledger.accrued_since).memberships
    draft = inputs.begin(file)
    fields = ("name", "effective_us", "programme", "master")
    rows = [{"line": m.id - FIRST_UNSTORED_ID, **{name: getattr(m, name) for name in fields}} for m in members]
    records.add(draft, PartnerVersion, rows)
    return Receipt(
        file.name, _finish(actor, draft, "rebates.partners-changed", rows), file.rejects.height, file.reasons()
    )


def _begin(actor: Actor) -> Terms:
    require(actor, "manage-rebates")
    locks.hold(records.SETTLING, records.TERMS)
    return all_terms()


def _finish(actor: Actor, draft: batches.Draft, kind: str, rows: list[dict[str, Any]]) -> list[Change]:
    made = [
        Change(row["name"], None if row["effective_us"] == ALWAYS_US else iso(from_us(row["effective_us"])))
        for row in rows
    ]
    if made:
        _release_held()
    batches.seal([draft], actor.name)
    if made:
        subject, body = f"batch:{draft.id}", {"changes": made}
        log.append_one(log.Event(kind=kind, actor=actor.name, subject=subject, tags=[records.TAG], body=body))
    return made


def _release_held() -> None:
    """Those that the new terms do not help are simply held again."""
    held = Hold.objects.filter(cause__in=MENDED_BY_TERMS)
    accrual.enqueue(bulk.select_among(Deal, "id", pl.Series(list(held.values_list("id", flat=True)), dtype=pl.Int64)))
    held.delete()
