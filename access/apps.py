from typing import Any

from django.apps import AppConfig
from django.dispatch import Signal


class AccessConfig(AppConfig):
    name = "access"

    def ready(self) -> None:
        from allauth.account import signals as account
        from allauth.mfa import signals as mfa

        _log(account.password_changed, "account.password-changed")
        _log(mfa.authenticator_added, "account.second-factor-added")
        _log(mfa.authenticator_removed, "account.second-factor-removed")


def _log(signal: Signal, kind: str) -> None:
    """Puts on the log a change that people make to their own accounts through django-allauth."""
    from access.operations.accounts import record

    def receive(user: Any, **_: Any) -> None:
        record(user.actor, kind, user)

    signal.connect(receive, weak=False, dispatch_uid=kind)
