"""Storing programmes and partners. A change to what deals have earned is a correction, and needs two people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from access.domain.proposals import Proposal, checked_reason
from access.domain.roles import Actor, Role
from access.operations import proposals
from escalation.queries.policy import why_alone
from journal import batches, locks, originals
from journal.domain.time import from_us, iso
from journal.errors import Conflict
from journal.models import Batch
from rebates.domain.files.programmes import ProgrammeFile
from rebates.domain.log_events import Change, CorrectionProposed, PartnersChanged, ProgrammeChanged, ProposedFile
from rebates.domain.periods import ALWAYS_US
from rebates.domain.terms import MENDED_BY_TERMS, Membership, Version
from rebates.models import Hold, PartnerVersion, ProgrammeVersion
from rebates.operations import accrual, checking, files, reversals, writing
from rebates.queries import effects, plans
from rebates.queries.plans import FilePlan, Plan
from rebates.queries.terms import all_terms
from recon.queries.stored import is_withdrawn

Records = Sequence[tuple[int, Version | Membership]]  # Each with its line.
BY_COMMAND = "It was given on the command line."


@dataclass(frozen=True)
class Receipt:
    name: str
    batch_id: int
    changes: Sequence[Change] = ()
    warnings: Sequence[str] = ()
    unread: int = 0
    quarantined: Sequence[dict[str, object]] = ()
    loaded_before: bool = False


def store(actor: Actor, plan: Plan, reason: str | None) -> tuple[list[Receipt], Proposal[CorrectionProposed] | None]:
    """The caller holds all of the rebate locks, and made the plan under them.

    A correction needs a reason. Its files are stored, and their changes wait for approval: the proposal is returned.
    """
    if not plan.is_correction:
        receipts = [_store_file(actor, file, waits=False) for file in plan.files]
        if plan.has_news:
            accrue_again(plan.effect.altered["id"].to_list())
        return receipts, None
    if reason is None:
        deal_id, at_us = plan.effect.altered.select("deal_id", "valid_us").row(-1)
        raise Conflict(
            f"The change would rewrite deal {deal_id} of {iso(from_us(at_us))}, which has accrued. "
            "Give a later effective_from, or a reason to make it a correction."
        )
    reason = checked_reason(reason)
    receipts = [_store_file(actor, file, waits=True) for file in plan.files]
    waiting = [
        ProposedFile(
            batch=receipt.batch_id,
            versions=[(line, record) for line, record in file.news if isinstance(record, Version)],
            memberships=[(line, record) for line, record in file.news if isinstance(record, Membership)],
        )
        for file, receipt in zip(plan.files, receipts, strict=True)
        if file.news
    ]
    content = CorrectionProposed(files=waiting, effect=plan.lines(), reason=reason)
    proposal = proposals.propose(actor, content, alone=BY_COMMAND if actor.role is Role.SYSTEM else why_alone())
    if proposal.is_pending:
        return receipts, proposal
    _carry_out(actor, content)
    return receipts, None


def approve(actor: Actor, proposal_id: int, note: str = "") -> None:
    with proposals.approving(actor, proposal_id, CorrectionProposed, note=note, alone=why_alone()) as proposal:
        locks.hold(*writing.ALL_LOCKS)
        _carry_out(actor, proposal.content)
    checking.catch_up()


def accrue_again(row_ids: list[int]) -> None:
    """After a change of terms: these accrued deals, and all that were held for want of terms."""
    reversals.reverse(row_ids)
    accrual.enqueue_rows(row_ids)
    accrual.try_again(Hold.objects.filter(cause__in=MENDED_BY_TERMS))


def _carry_out(actor: Actor, correction: CorrectionProposed) -> None:
    stored = all_terms()
    for file in correction.files:
        origin = Batch.objects.filter(id=file.batch).exclude(is_withdrawn()).first()
        if origin is None:
            raise Conflict("Its file has been withdrawn, so it can only be rejected.")
        for _, version in file.versions:
            plans.check_fixed(stored, version)
        draft = writing.derived_draft(f"{origin.name}, as approved")
        draft.details = {"kind": origin.details["kind"], "continues": origin.id}
        _add_and_seal(actor, draft, [*file.versions, *file.memberships])
    since_us = plans.earliest_change(stored, correction.records())
    accrue_again(effects.altered_by(all_terms(), since_us)["id"].to_list())


def _store_file(actor: Actor, planned: FilePlan, *, waits: bool) -> Receipt:
    file = planned.file
    if isinstance(file, ProgrammeFile):
        fingerprint = batches.fingerprint(originals.sha256([file.original]), ["programme"])
        unread, reasons = 0, []
    else:
        # The same bytes say more once a missing programme has been loaded.
        undated = sorted(set(file.rows["line"]) & set(file.rejects["line"]))
        fingerprint = batches.fingerprint(files.fingerprint_of(file), undated)
        unread, reasons = file.rejects.height, file.reasons()
    if not planned.news and (known := files.loaded_as(fingerprint)):
        return Receipt(file.name, known, warnings=planned.warnings, loaded_before=True)
    if isinstance(file, ProgrammeFile):
        draft = writing.draft(file.name, file.format, fingerprint)
        draft.keep_original([file.original])
        draft.details = {"kind": "programme"}
    else:
        draft = files.begin(file, fingerprint)
        draft.details["keeps_masters"] = file.keeps_masters
    draft.details |= {"proposed": len(planned.news) * waits, "warnings": planned.warnings[: plans.LINES_SHOWN]}
    _add_and_seal(actor, draft, [] if waits else planned.news)
    return Receipt(file.name, draft.id, _changes(planned.news), planned.warnings, unread, reasons)


def _add_and_seal(actor: Actor, draft: batches.Draft, records: Records) -> None:
    """The records are all of one programme, or all of partners."""
    draft.details["changes"] = len(records)
    if not records:
        writing.seal(draft, actor.name)
        return
    is_programme = isinstance(records[0][1], Version)
    writing.add(draft, ProgrammeVersion if is_programme else PartnerVersion, [_row(*each) for each in records])
    writing.seal(draft, actor.name, (ProgrammeChanged if is_programme else PartnersChanged)(changes=_changes(records)))


def _row(line: int, record: Version | Membership) -> dict[str, Any]:
    shared = {"line": line, "name": record.name, "effective_us": record.effective_us}
    if isinstance(record, Version):
        return shared | {"definition": msgspec.json.encode(record.programme).decode()}
    return shared | {"programme": record.programme, "master": record.master}


def _changes(records: Records) -> list[Change]:
    return [Change(r.name, None if r.effective_us == ALWAYS_US else iso(from_us(r.effective_us))) for _, r in records]
