"""Loading programmes and partners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import polars as pl
from django.db import transaction

from access.domain.roles import Actor, require
from journal import batches, bulk, locks, originals
from journal.domain.time import from_us, iso, to_us
from journal.queries import now
from readers.content import naming
from rebates.domain import changes
from rebates.domain.files import partners
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.files.programmes import ProgrammeFile
from rebates.domain.log_events import Change, PartnersChanged, ProgrammeChanged, TermsChanged
from rebates.domain.periods import ALWAYS_US, NEVER_US
from rebates.domain.terms import Cause, Terms, Version
from rebates.models import Deal, Hold, PartnerVersion, ProgrammeVersion
from rebates.operations import accrual, files, writing
from rebates.queries import postings
from rebates.queries.terms import all_terms

# Until it is stored, a proposal needs only to sort after every stored record.
FIRST_UNSTORED_ID = NEVER_US
MENDED_BY_TERMS = (Cause.UNKNOWN_PARTNER, Cause.UNKNOWN_PROGRAMME, Cause.MASTER_LOOP)


@dataclass(frozen=True)
class Receipt:
    name: str
    batch_id: int
    changes: Sequence[Change] = ()
    unread: int = 0
    quarantined: Sequence[dict[str, object]] = ()
    loaded_before: bool = False


@transaction.atomic
def store_programme(actor: Actor, file: ProgrammeFile) -> Receipt:
    fingerprint = batches.fingerprint(originals.sha256([file.original]), ["programme"])
    terms, known = _begin(actor), files.loaded_as(fingerprint)
    # Running an old command line again must not bring back the old rates.
    if known and file.effective_us is None:
        return Receipt(file.name, known, loaded_before=True)
    start_us = changes.UNDATED if file.effective_us is None else file.effective_us
    proposed = Version(FIRST_UNSTORED_ID, start_us, file.programme)
    with naming(file.name):
        changes.check_fixed(terms, proposed)
        news = changes.changes(terms.programmes, [proposed], to_us(now()))
        versions = changes.dated(terms, news, [], postings.accrued_since).versions.values()
    if known and not versions:
        return Receipt(file.name, known, loaded_before=True)
    draft = writing.draft(file.name, file.format, fingerprint)
    draft.keep_original([file.original])
    draft.details = {"kind": "programme"}
    definition = msgspec.json.encode(file.programme).decode()
    rows = [{"name": v.name, "effective_us": v.effective_us, "definition": definition} for v in versions]
    writing.add(draft, ProgrammeVersion, rows)
    return Receipt(file.name, draft.id, _finish(actor, draft, ProgrammeChanged, rows))


@transaction.atomic
def store_partners(actor: Actor, file: ParsedFile) -> Receipt:
    """A partner that the file leaves out stays as it was."""
    terms = _begin(actor)
    file, by_line = partners.memberships(file, terms)
    # The same bytes say more once a missing programme has been loaded.
    fingerprint = batches.fingerprint(files.fingerprint_of(file), sorted(set(file.rows["line"]) - set(by_line)))
    if known := files.loaded_as(fingerprint):
        return Receipt(file.name, known, loaded_before=True)
    proposed = [replace(member, id=FIRST_UNSTORED_ID + line) for line, member in by_line.items()]
    with naming(file.name):
        news = changes.changes(terms.partners, proposed, to_us(now()))
        members = changes.dated(terms, [], news, postings.accrued_since).memberships
    draft = files.begin(file, fingerprint)
    fields = ("name", "effective_us", "programme", "master")
    rows = [{"line": m.id - FIRST_UNSTORED_ID, **{name: getattr(m, name) for name in fields}} for m in members]
    writing.add(draft, PartnerVersion, rows)
    made = _finish(actor, draft, PartnersChanged, rows)
    return Receipt(file.name, draft.id, made, file.rejects.height, file.reasons())


def _begin(actor: Actor) -> Terms:
    require(actor, "manage-rebates")
    locks.hold(writing.CHECKING, writing.TERMS)
    return all_terms()


def _finish(
    actor: Actor, draft: batches.Draft, event_type: type[TermsChanged], rows: list[dict[str, Any]]
) -> list[Change]:
    made = [
        Change(row["name"], None if row["effective_us"] == ALWAYS_US else iso(from_us(row["effective_us"])))
        for row in rows
    ]
    if made:
        _release_held()
    draft.details["changes"] = len(made)
    writing.seal(draft, actor.name, event_type(changes=made) if made else None)
    return made


def _release_held() -> None:
    """Those that the new terms do not help are simply held again."""
    held = Hold.objects.filter(cause__in=MENDED_BY_TERMS)
    accrual.enqueue(bulk.select_among(Deal, "id", pl.Series(list(held.values_list("id", flat=True)), dtype=pl.Int64)))
    held.delete()
