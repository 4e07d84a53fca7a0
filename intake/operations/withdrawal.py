from functools import partial

from django.db.models import Q

from access.domain.proposals import Proposal, checked_reason
from access.domain.roles import DESK, Actor, require
from escalation.operations import acts
from intake.domain.log_events import RowCorrected
from intake.domain.proposed_acts import WithdrawalProposed
from intake.kinds import KINDS
from intake.kinds.contract import FileKind
from intake.operations import quarantine as outcomes
from intake.queries import loaded, quarantine
from journal import locks
from journal.models import Batch
from recon.operations import batch_status
from recon.queries.stored import is_withdrawn


def withdraw(actor: Actor, batch_id: int, reason: str) -> Batch:
    """Takes a file out of the books, with the corrections of its rows, or proposes to.

    Withdrawing a correction puts its row back in quarantine. If somebody else has proposed it, this approves that.
    """
    require(actor, "load-files")
    batch, reason = loaded.file(batch_id), checked_reason(reason)
    destination = _kind_of(batch).destination
    pending = loaded.proposed_withdrawal(batch)
    if pending and actor.role in DESK:
        approve(actor, pending.id, reason)
    else:
        why = destination.why_two_withdraw(_going_with(batch))
        wanted = WithdrawalProposed(id=batch.id, name=batch.name, reason=reason, why=why)
        acts.attempt(actor, wanted, partial(_carry_out, actor, wanted))
        destination.catch_up()
    return loaded.file(batch_id)


def approve(actor: Actor, proposal_id: int, note: str = "") -> Proposal[WithdrawalProposed]:
    done = acts.approve(actor, proposal_id, WithdrawalProposed, lambda each: _carry_out(actor, each.content), note)
    _kind_of(loaded.file(done.content.id)).destination.catch_up()
    return done


def _kind_of(batch: Batch) -> FileKind:
    return KINDS[batch.details["kind"]]


def _going_with(batch: Batch) -> list[Batch]:
    own = {each.correction for each in _corrections() if each.batch == batch.id}
    return [batch, *loaded.files().filter(Q(id__in=own) | Q(details__continues=batch.id)).exclude(is_withdrawn())]


def _corrections() -> list[RowCorrected]:
    return [entry.read(RowCorrected) for entry in quarantine.corrections()]


def _carry_out(actor: Actor, wanted: WithdrawalProposed) -> None:
    locks.hold(outcomes.LOCK)
    batch, reason = loaded.file(wanted.id), wanted.reason
    going = _going_with(batch)
    locks.hold(*(each.fingerprint for each in going))  # They must be taken before the log's lock.
    require(actor, _kind_of(batch).permission)
    with _kind_of(batch).destination.withdrawing(actor, going):
        for each in going:
            batch_status.withdraw(each, actor.name, reason)
    mended = [each.row for each in _corrections() if each.correction == batch.id]
    outcomes.put_back(actor, quarantine.rows().filter(id__in=mended), reason)
