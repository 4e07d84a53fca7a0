"""Puts breaks to a counterparty. Only a person ever does: nothing here runs on a schedule."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from email.errors import MessageError
from smtplib import SMTPException, SMTPRecipientsRefused

from django.core.mail import EmailMessage
from django.db import transaction

from access.domain.roles import Actor, require
from access.models import Account
from counterparties.domain import messages
from counterparties.domain.log_events import BreaksSent, subject_of
from counterparties.operations import files
from counterparties.queries import directory, workbook
from escalation.domain.case_events import CASE_EVENTS, Asked, Raised, Revised
from escalation.domain.decisions import checked_note
from escalation.models import Case
from escalation.operations import events
from escalation.operations.events import Change
from escalation.queries import cases, history
from journal import locks, log, queries, writers
from journal.errors import Conflict, Refused
from recon.operations import folding
from recon.queries import settings as stored_settings


@dataclass(frozen=True)
class Sent:
    seq: int
    breaks: int
    to: Sequence[str]
    failed: dict[str, str]  # Why, by address.
    answer_by: datetime


@transaction.atomic
def send(
    actor: Actor, counterparty: str, case_ids: Sequence[int], version: int, message: str = "", *, by_mail: bool = True
) -> Sent:
    """`version` is the last entry that the person saw. Without `by_mail`, they have sent the workbook themselves."""
    require(actor, "contact-counterparties")
    message = checked_note(message)
    # It keeps a second click waiting until the first is on the log, and holds up nothing else while the mail goes.
    locks.hold(subject_of(counterparty))
    theirs, contacts = workbook.chosen(counterparty, case_ids), directory.contacts_of(counterparty)
    if by_mail and not contacts.addresses:
        raise Refused(f"{counterparty} has no contacts yet. Add one under Counterparties, or download the workbook.")
    _require_as_seen(counterparty, theirs, version)
    now, settings, venue = queries.now(), stored_settings.in_force(), directory.venue_of(counterparty)
    zone = settings.venue(venue).timezone
    answer_by = messages.answer_deadline(now, contacts.answer_hours, settings.calendar(venue), zone)
    name, content = messages.file_name(counterparty, now.date()), workbook.content(counterparty, theirs)

    failed: dict[str, str] = {}
    if by_mail:
        mail = EmailMessage(
            messages.subject(counterparty, len(theirs), all(counterparty in case.answers_due for case in theirs)),
            messages.body(message, len(theirs), answer_by, actor.name),
            reply_to=list(
                Account.objects.filter(username=actor.name).exclude(email="").values_list("email", flat=True)
            ),
            attachments=[(name, content, writers.FORMATS["xlsx"])],
        )
        failed = _deliver(mail, contacts.addresses)
        if len(failed) == len(contacts.addresses):
            why = "; ".join(f"{address}: {cause}" for address, cause in failed.items())
            raise Refused(f"The e-mail was not sent ({why}). Nothing has been logged as sent.")
    to = tuple(address for address in contacts.addresses if by_mail and address not in failed)

    ids, venues = tuple(case.id for case in theirs), tuple(sorted({case.venue for case in theirs}))
    file = files.keep(name, content)
    folding.lock(*venues)
    sent = BreaksSent(counterparty=counterparty, case_ids=ids, venues=venues, to=to, message=message, file=file)
    seq = log.record(actor.name, sent).seq
    events.record(
        [
            Change(case, actor.name, _asked(case, counterparty, to, answer_by, seq))
            for _, case in sorted(cases.by_id(ids).items())
        ]
    )
    return Sent(seq, len(ids), to, failed, answer_by)


def _asked(case: Case, counterparty: str, to: tuple[str, ...], answer_by: datetime, sent_in: int) -> Asked:
    again = counterparty in case.answers_due
    return Asked(
        at_stake=case.stake, counterparty=counterparty, to=to, answer_by=answer_by, again=again, sent_in=sent_in
    )


def _require_as_seen(counterparty: str, theirs: Sequence[Case], version: int) -> None:
    later = history.of_cases(case.id for case in theirs if case.version > version).filter(seq__gt=version)
    for entry in later.filter(kind__in=[Raised.KIND, Revised.KIND, Asked.KIND]):
        event = entry.read(CASE_EVENTS)
        if not isinstance(event, Asked):
            raise Conflict(f"Exception {event.id} has changed since you saw it. Nothing was sent: look at it again.")
        if event.counterparty == counterparty:
            raise Conflict(
                f"{entry.actor} has just sent exception {event.id} to {counterparty}. It was not sent again."
            )


def _deliver(mail: EmailMessage, addresses: Sequence[str]) -> dict[str, str]:
    """One message for each, because a server that turns only some recipients away is reported as a success."""
    failed = {}
    for address in addresses:
        mail.to = [address]
        try:
            mail.send()
        except (OSError, ValueError, MessageError) as error:
            failed[address] = _cause(error)
    return failed


def _cause(error: Exception) -> str:
    if isinstance(error, SMTPRecipientsRefused):
        [(code, said)] = error.recipients.values()
        return f"{code} {said.decode(errors='replace')}"
    if isinstance(error, SMTPException):
        return str(error)
    return (
        f"the mail server in TIEOUT_EMAIL_URL cannot be reached: {error}" if isinstance(error, OSError) else str(error)
    )
