"""Verifies the store, and keeps the result for the audit page."""

from datetime import timedelta

import msgspec
from django.conf import settings
from django.utils import timezone

from access.domain.roles import Actor, require
from compliance.domain.verdicts import Verdict
from compliance.queries import integrity
from intake.operations.alerts import raise_alert
from journal import checkpoints, vault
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
        if mine and (integrity.is_requested() or not is_fresh) and (fault := _verify().fault):
            _alert(f"Verification failed. {fault}")


def sign_checkpoint() -> None:
    try:
        checkpoints.sign()
    except Refused as refusal:
        _alert(str(refusal))


def _verify() -> Verdict:
    was_requested = integrity.is_requested()
    verdict = integrity.examine()
    vault.write(integrity.LAST_VERDICT, msgspec.json.encode(verdict))
    if was_requested:
        (vault.folder() / integrity.REQUEST).unlink(missing_ok=True)
    return verdict


def _alert(text: str) -> None:
    now = timezone.now()
    raise_alert(f"integrity:{now.date()}:{text}", "integrity", text, "/audit/", now)
