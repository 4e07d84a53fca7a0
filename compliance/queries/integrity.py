"""Whether anything stored has been changed."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec
import psycopg
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from polars.exceptions import PanicException

from compliance.domain.log_events import VerificationFailed
from compliance.domain.verdicts import Verdict, one_line
from compliance.queries import altered_rows
from counterparties.queries.files import faults as file_faults
from escalation.queries.positions import faults as position_faults
from escalation.queries.verification import book_faults, case_faults
from journal import checkpoints, immutability, queries, vault, verification
from journal.domain.signing import Checkpoint
from journal.errors import Missing, Refused
from journal.models import Entry
from rebates.queries.verification import faults as rebate_faults
from recon.queries.verification import mark_faults, ruling_faults, venues_behind

# Beside the checkpoints, since the database's owner could rewrite a row that said all was well.
LAST_VERDICT = "last-verification.json"
REQUEST = "verification-requested"

Check = Callable[[], Iterable[str]]


def batch_faults() -> Iterable[str]:
    return verification.batch_faults(altered_rows.explain)


# Each yields a sentence for each fault, and may trust what the ones before it have passed.
_CHECKS: tuple[Check, ...] = (
    batch_faults,
    mark_faults,
    ruling_faults,
    case_faults,
    book_faults,
    position_faults,
    rebate_faults,
    file_faults,
    immutability.faults,
)


def examine() -> Verdict:
    """Runs every check, and stops at the first thing that is wrong."""
    at, started = timezone.now(), time.monotonic()
    unsigned = first_fault([checkpoints.faults])
    signed = None if unsigned else vault.last_checkpoint()
    with queries.snapshot():
        fault = first_fault([verification.log_faults]) or unsigned or first_fault(_CHECKS)
        if fault:
            return Verdict(at=at, seconds=time.monotonic() - started, fault=fault)
        head = queries.head()
        return Verdict(
            at=at,
            seconds=time.monotonic() - started,
            entries=head.seq if head else 0,
            hash=head.hash if head else "",
            signed_entries=signed.seq if signed else 0,
            signer=signed.signer if signed else None,
            venues_behind=sorted(venues_behind()),
        )


def first_fault(checks: Iterable[Check]) -> str | None:
    for check in checks:
        try:
            with transaction.atomic():
                for fault in check():
                    return one_line(fault)
        except (OperationalError, InterfaceError, psycopg.OperationalError):
            raise  # An outage says nothing about what is stored.
        except (Exception, PanicException) as error:
            # Tampering can leave rows that no code expects, and that is a finding like any other.
            cause = str(error).partition("\n")[0]
            return one_line(f"The store cannot be read as it was written ({check.__name__}: {cause}).")
    return None


def last_verdict() -> Verdict | None:
    try:
        return msgspec.json.decode(vault.read(LAST_VERDICT) or b"null", type=Verdict | None)
    except msgspec.DecodeError:
        return None


def logged_failures() -> QuerySet[Entry]:
    return Entry.objects.filter(kind=VerificationFailed.KIND).order_by("-seq")


def failures() -> list[tuple[datetime, str]]:
    """Every verification that has failed, the latest first."""
    verdict, logged = last_verdict(), (entry.read(VerificationFailed) for entry in logged_failures())
    return [*(verdict.failures[::-1] if verdict else []), *((failed.at, failed.finding) for failed in logged)]


def public_key() -> bytes:
    """The public half of the key that signs checkpoints and packs now, as a PEM file."""
    signed = vault.last_checkpoint()
    if not (pem := signed and vault.read(vault.public_key_path(signed.key).name)):
        raise Missing("Nothing has been signed yet, so there is no key.")
    return pem


def is_requested() -> bool:
    return vault.read(REQUEST) is not None


@dataclass(frozen=True)
class Standing:
    verdict: Verdict | None
    is_requested: bool
    entries: int
    checkpoints: list[Checkpoint]  # The latest first.
    unreadable: str | None
    failures: list[tuple[datetime, str]]

    @property
    def unsigned(self) -> int:
        return max(0, self.entries - (self.checkpoints[0].seq if self.checkpoints else 0))


def standing() -> Standing:
    try:
        signed, unreadable = vault.recent_checkpoints()[::-1][:8], None
    except Refused as damage:
        signed, unreadable = [], str(damage)
    return Standing(last_verdict(), is_requested(), queries.head_seq(), signed, unreadable, failures())
