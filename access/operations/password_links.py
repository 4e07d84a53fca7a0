"""People choose their own password, through a link that works once."""

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction

from access.domain.log_events import PasswordChanged
from access.models import Account
from journal import locks, log
from journal.errors import Refused


def code_for(account: Account) -> str:
    """It is void after three days, or once the account has a new password or has been signed in to."""
    return default_token_generator.make_token(account)


def account_for(username: str, code: str) -> Account | None:
    account = Account.objects.filter(username=username, is_active=True).first()
    return account if default_token_generator.check_token(account, code) else None


@transaction.atomic
def choose_password(username: str, code: str, password: str) -> Account:
    locks.hold("accounts")
    if not (account := account_for(username, code)):
        raise Refused("This link has been used, or has expired. Ask a supervisor for a new one.")
    account.set_password(password)
    account.save()
    log.record(account.username, PasswordChanged(account=account.username))
    return account
