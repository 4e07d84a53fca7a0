from django.db import transaction

from access.domain.roles import DESK, Actor, require
from escalation.domain import decisions
from escalation.operations import settling
from escalation.queries import policy
from intake.operations import quarantine as outcomes
from intake.queries import loaded, quarantine
from journal import locks, log
from journal.errors import Forbidden
from journal.models import Batch
from recon.operations import batch_status
from recon.queries.stored import is_withdrawn


def withdraw(actor: Actor, batch_id: int, reason: str) -> Batch:
    """Takes a file out of the books, with the corrections of its rows.

    Withdrawing a correction puts its row back in quarantine. Where it would do what one person may not decide alone,
    the first call only proposes it, and a different person's call carries it out.
    """
    require(actor, "load-files")
    with transaction.atomic():
        locks.hold(outcomes.LOCK)
        batch, reason = loaded.file(batch_id), decisions.checked_reason(reason)
        corrections = [entry.body for entry in quarantine.corrections()]
        own = {body["correction"] for body in corrections if body["batch"] == batch.id}
        going = [batch, *loaded.files().filter(id__in=own).exclude(is_withdrawn())]
        proposal = loaded.proposed_withdrawal(batch)
        if actor.role in DESK and (why := _why_second_person(going)):
            if proposal is None:
                body = {"id": batch.id, "name": batch.name, "reason": reason, "why": why}
                log.append_one(
                    log.Event(kind=loaded.PROPOSED, actor=actor.name, subject=f"batch:{batch.id}", body=body)
                )
                return batch
            if proposal.actor == actor.name:
                raise Forbidden(f"A second, different person must withdraw it too. {why}")
        locks.hold(*(each.fingerprint for each in going))  # They must be taken before the log's lock.
        for each in going:
            batch_status.withdraw(each, actor.name, reason)
        mended = [body["row"] for body in corrections if body["correction"] == batch.id]
        outcomes.put_back(actor, quarantine.rows().filter(id__in=mended), reason)
    settling.settle()
    return loaded.file(batch_id)


def _why_second_person(batches: list[Batch]) -> str | None:
    """Taking an exception's fills away ends it as a write-off would."""
    in_force = policy.in_force()
    for case in loaded.exceptions_resting_on(batches):
        action: decisions.Action = "close-over-fill" if case.kind == "over-fill" else "write-off"
        if why := decisions.why_second_person(in_force, action, [(case.value, case.currency)], bool(case.break_reason)):
            return f"Exception {case.id} rests on it, and needs two people because {why}."
    return None
