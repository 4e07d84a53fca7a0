from typing import Any

from django.apps import AppConfig
from django.dispatch import Signal

from access.domain import log_events


class AccessConfig(AppConfig):
    name = "access"

    def ready(self) -> None:
        from allauth.account import signals as account
        from allauth.mfa import signals as mfa

        _log(account.password_changed, log_events.PasswordChanged)
        _log(mfa.authenticator_added, log_events.SecondFactorAdded)
        _log(mfa.authenticator_removed, log_events.SecondFactorRemoved)


def _log(signal: Signal, kind: type[log_events.AccountEvent]) -> None:
    """Puts on the log a change that people make to their own accounts through django-allauth."""
    from access.operations.accounts import record_own_change

    def receive(user: Any, **_: Any) -> None:
        record_own_change(user, kind)

    signal.connect(receive, weak=False, dispatch_uid=kind.KIND)
