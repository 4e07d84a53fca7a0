from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from access.domain.roles import Actor, require
from counterparties.domain.log_events import ContactsSet
from counterparties.queries import directory
from journal import log
from journal.errors import Refused

MOST_ADDRESSES = 10
LONGEST_WAIT_HOURS = 30 * 24


@transaction.atomic
def set_contacts(actor: Actor, counterparty: str, addresses: Sequence[str], answer_hours: int) -> ContactsSet:
    require(actor, "contact-counterparties")
    directory.venue_of(counterparty)
    distinct = tuple(dict.fromkeys(address.strip() for address in addresses if address.strip()))
    if len(distinct) > MOST_ADDRESSES:
        raise Refused(f"A counterparty has up to {MOST_ADDRESSES} contacts.")
    for address in distinct:
        try:
            validate_email(address)
        except ValidationError:
            raise Refused(f"{address[:80]!r} is not an e-mail address.") from None
    if not 1 <= answer_hours <= LONGEST_WAIT_HOURS:
        raise Refused(f"The time to answer must be from 1 to {LONGEST_WAIT_HOURS} hours.")
    contacts = ContactsSet(counterparty=counterparty, addresses=distinct, answer_hours=answer_hours)
    if contacts != directory.contacts_of(counterparty):
        log.record(actor.name, contacts)
    return contacts
