import secrets

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from access.domain.log_events import AccountChanged, AccountCreated, AccountEvent, AccountReset, AccountState
from access.domain.names import checked_name
from access.domain.roles import PEOPLE, Actor, Role, require
from access.models import Account
from access.queries.people import account_named, supervisor_names
from journal import locks, log
from journal.errors import Forbidden, Refused


@transaction.atomic
def create_account(actor: Actor, username: str, role: str, email: str = "") -> tuple[Account, str]:
    """Returns the account and its generated password, which cannot be read again."""
    require(actor, "manage-access")
    locks.hold("accounts")
    account = Account(username=checked_name(username), role=_checked_role(role))
    if Account.objects.filter(username=account.username).exists():
        raise Refused(f"There is already an account named {account.username}.")
    password = _set_new_password(account)
    _set_email(account, email)
    log.record(actor.name, AccountCreated(account=account.username, role=account.role, email=account.email))
    return account, password


@transaction.atomic
def change_account(
    actor: Actor, username: str, *, role: str | None = None, email: str | None = None, is_active: bool | None = None
) -> Account:
    require(actor, "manage-access")
    locks.hold("accounts")
    account = account_named(username)
    before = _state(account)
    if role is not None:
        account.role = _checked_role(role)
    if is_active is not None:
        account.is_active = is_active
    if email is not None:
        _set_email(account, email)
    account.save()
    was_supervising = before.role == Role.SUPERVISOR and before.is_active
    if was_supervising and not supervisor_names():
        raise Refused(f"{account.username} is the last supervisor. Make another one first.")
    if _state(account) != before:
        log.record(actor.name, AccountChanged(account=account.username, before=before, after=_state(account)))
    return account


@transaction.atomic
def reset_account(actor: Actor, username: str) -> str:
    """For someone who is locked out: a new password, no second factor, and every session ended."""
    require(actor, "manage-access")
    locks.hold("accounts")
    account = account_named(username)
    if account.username == actor.name:
        raise Forbidden("Change your own password on your account page, which asks for the present one.")
    password = _set_new_password(account)
    Authenticator.objects.filter(user=account).delete()
    log.record(actor.name, AccountReset(account=account.username))
    return password


@transaction.atomic
def record_own_change(account: Account, kind: type[AccountEvent]) -> None:
    log.record(account.username, kind(account=account.username))


def _state(account: Account) -> AccountState:
    return AccountState(account.role, account.email, account.is_active)


def _checked_role(role: str) -> str:
    if role not in PEOPLE:
        raise Refused(f"An account's role is one of {', '.join(PEOPLE)}.")
    return str(role)


def _set_new_password(account: Account) -> str:
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    account.set_password(password)
    account.save()
    return password


def _set_email(account: Account, email: str) -> None:
    account.email = email.strip().lower()
    EmailAddress.objects.filter(user=account).delete()
    if account.email:
        try:
            validate_email(account.email)
            Account._meta.get_field("email").run_validators(account.email)
        except ValidationError:
            raise Refused("That is not an e-mail address.") from None
        if EmailAddress.objects.filter(email=account.email).exists():
            raise Refused(f"Another account has the address {account.email}.")
        # A supervisor vouches for it. Single sign-on would wipe the password of an unverified address.
        EmailAddress.objects.create(user=account, email=account.email, verified=True, primary=True)
    account.save()
