from django.db import transaction

from access.domain.proposals import checked_reason
from access.domain.roles import DESK, Actor, require
from access.operations import proposals
from escalation.domain import decisions
from escalation.operations import settling
from escalation.queries import policy
from intake.domain.log_events import RowCorrected
from intake.domain.withdrawals import WithdrawalProposed
from intake.operations import quarantine as outcomes
from intake.queries import loaded, quarantine
from journal import locks
from journal.models import Batch
from recon.operations import batch_status
from recon.queries.stored import is_withdrawn


def withdraw(actor: Actor, batch_id: int, reason: str) -> Batch:
    """Takes a file out of the books, with the corrections of its rows.

    Withdrawing a correction puts its row back in quarantine. Where it would do what one person may not decide alone,
    it is only proposed, and a different person's call approves it.
    """
    require(actor, "load-files")
    with transaction.atomic():
        locks.hold(outcomes.LOCK)
        batch, reason = loaded.file(batch_id), checked_reason(reason)
        why = _why_second_person(_going_with(batch)) if actor.role in DESK else None
        if not why:
            _carry_out(actor, batch, reason)
        elif pending := loaded.proposed_withdrawal(batch):
            with proposals.approving(actor, pending.id, WithdrawalProposed, note=reason):
                _carry_out(actor, batch, reason)
        else:
            proposals.propose(actor, WithdrawalProposed(id=batch.id, name=batch.name, reason=reason, why=why))
    settling.settle()
    return loaded.file(batch_id)


def _going_with(batch: Batch) -> list[Batch]:
    own = {each.correction for each in _corrections() if each.batch == batch.id}
    return [batch, *loaded.files().filter(id__in=own).exclude(is_withdrawn())]


def _corrections() -> list[RowCorrected]:
    return [entry.read(RowCorrected) for entry in quarantine.corrections()]


def _carry_out(actor: Actor, batch: Batch, reason: str) -> None:
    going = _going_with(batch)
    locks.hold(*(each.fingerprint for each in going))  # They must be taken before the log's lock.
    for each in going:
        batch_status.withdraw(each, actor.name, reason)
    mended = [each.row for each in _corrections() if each.correction == batch.id]
    outcomes.put_back(actor, quarantine.rows().filter(id__in=mended), reason)


def _why_second_person(batches: list[Batch]) -> str | None:
    """Taking an exception's fills away ends it as a write-off would."""
    in_force = policy.in_force()
    for case in loaded.exceptions_resting_on(batches):
        action: decisions.Action = "close-over-fill" if case.kind == "over-fill" else "write-off"
        if why := decisions.why_second_person(in_force, action, [(case.value, case.currency)], bool(case.break_reason)):
            return f"Exception {case.id} rests on it, and needs two people because {why}."
    return None
