"""Verifies the store, and keeps the result for the audit page."""

from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from access.domain.roles import SYSTEM, Actor, require
from compliance.domain.log_events import VerificationFailed
from compliance.domain.verdicts import Verdict, one_line, with_failures_of
from compliance.queries import integrity
from intake.operations.alerts import raise_alert
from journal import checkpoints, log, vault, verification
from journal.domain.signing import Checkpoint
from journal.errors import Refused


def verify() -> Verdict:
    with vault.lock("verifying"):
        return _verify()


def request(actor: Actor) -> None:
    """Asks a worker to verify now, since on a large store that takes longer than a page may."""
    require(actor, "verify")
    with vault.lock():
        vault.write(integrity.REQUEST, actor.name.encode())


def verify_if_due() -> None:
    with vault.lock("verifying", wait=False) as mine:
        last = integrity.last_verdict()
        is_fresh = last and timezone.now() - last.at < timedelta(hours=settings.TIEOUT_VERIFY_HOURS)
        if mine and (integrity.is_requested() or not is_fresh):
            _verify()


def note_tampering(finding: str) -> str:
    """Whatever else finds the store altered counts as a failed verification. Returns the most exact finding."""
    with vault.lock("verifying"):
        verdict = integrity.examine()
        failed = verdict if verdict.fault else Verdict(at=verdict.at, seconds=verdict.seconds, fault=one_line(finding))
        return _keep(failed).fault or finding


def signed_head() -> Checkpoint | None:
    """Signs a checkpoint. If the log has been altered, that is a failed verification as well as a refusal."""
    try:
        return checkpoints.sign()
    except Refused:
        last = integrity.last_verdict()
        if not (last and last.fault) and (
            fault := integrity.first_fault([verification.log_faults, checkpoints.faults])
        ):
            note_tampering(fault)
        raise


def sign_checkpoint() -> None:
    try:
        signed_head()
    except Refused as refusal:
        _alert(str(refusal))


def _verify() -> Verdict:
    was_requested = integrity.is_requested()
    verdict = _keep(integrity.examine())
    if was_requested:
        (vault.folder() / integrity.REQUEST).unlink(missing_ok=True)
    return verdict


def _keep(verdict: Verdict) -> Verdict:
    """Failures wait outside the database, and go on the log once it can be trusted again.

    An entry added to a log that had lost its tail would take the place of the one that must be restored.
    """
    verdict = with_failures_of(integrity.last_verdict(), verdict)
    if verdict.whole and verdict.failures:
        with transaction.atomic():
            log.record_all([(SYSTEM.name, VerificationFailed(at=at, finding=fault)) for at, fault in verdict.failures])
        verdict = replace(verdict, failures=[])
    vault.write(integrity.LAST_VERDICT, msgspec.json.encode(verdict))
    if verdict.fault:
        _alert(f"Verification failed. {verdict.fault}")
    return verdict


def _alert(text: str) -> None:
    now = timezone.now()
    # The same finding is told once a day, and again if it comes back after a verification has passed.
    episode = integrity.logged_failures().count()
    raise_alert(f"integrity:{now.date()}:{episode}:{text}", "integrity", text, "/audit/", now)
