import secrets

from allauth.account.models import EmailAddress
from allauth.core.internal import ratelimit
from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from access.domain.log_events import (
    AccountChanged,
    AccountConfirmed,
    AccountCreated,
    AccountEvent,
    AccountReset,
    AccountState,
)
from access.domain.names import checked_name
from access.domain.roles import PEOPLE, Actor, Role, require
from access.models import Account
from access.operations import tokens
from access.queries.people import account_named, possible_users, supervisor_names
from journal import locks, log
from journal.errors import Conflict, Forbidden, Refused


@transaction.atomic
def create_account(actor: Actor, username: str, role: str, email: str = "") -> tuple[Account, str]:
    """Returns the account and, for the command line alone, a generated password, which cannot be read again.

    An account that a person makes has none: its holder chooses one through `password_links`.
    """
    require(actor, "manage-access")
    locks.hold("accounts")
    account = Account(username=checked_name(username), role=_checked_role(role))
    if Account.objects.filter(username=account.username).exists():
        raise Refused(f"There is already an account named {account.username}.")
    password = _start_afresh(actor, account)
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
    if is_active is not None and is_active != account.is_active:
        account.is_active = is_active
        account.session_epoch += 1
        tokens.revoke_all(actor, account)
    if email is not None:
        _set_email(account, email)
    if account.email not in ("", before.email):
        _note_open_to(actor, account)  # Single sign-on admits whoever has the new address.
    account.save()
    was_supervising = before.role == Role.SUPERVISOR and before.is_active
    if was_supervising and not supervisor_names():
        raise Refused(f"{account.username} is the last supervisor. Make another one first.")
    if _state(account) != before:
        log.record(actor.name, AccountChanged(account=account.username, before=before, after=_state(account)))
    return account


@transaction.atomic
def reset_account(actor: Actor, username: str) -> tuple[Account, str]:
    """For someone who is locked out: no old password, second factor, session or token. Returns as `create_account`."""
    require(actor, "manage-access")
    locks.hold("accounts")
    account = account_named(username)
    if account.username == actor.name:
        raise Forbidden("Change your own password on your account page, which asks for the present one.")
    password = _start_afresh(actor, account)
    Authenticator.objects.filter(user=account).delete()
    ratelimit.clear(None, app="allauth.account", action="login_failed", per="key", key=f"login:{account.username}")
    log.record(actor.name, AccountReset(account=account.username))
    tokens.revoke_all(actor, account)
    return account, password


@transaction.atomic
def confirm_account(actor: Actor, username: str) -> Account:
    """Says that the account is held by its own person, and not by whoever made or reset it."""
    require(actor, "confirm-account")
    locks.hold("accounts")
    account = account_named(username)
    if not account.open_to:
        raise Conflict(f"{account.username} needs no confirming.")
    if possible_users(actor.name) & account.possible_users:
        raise Forbidden(
            f"It takes somebody who has nothing to do with {' or '.join(sorted(account.possible_users))}, "
            f"or the command `tieout account confirm {account.username}`."
        )
    if not account.has_been_taken_up:
        raise Refused(f"{account.username} has not chosen a password or signed in yet. Confirm it once they have.")
    log.record(actor.name, AccountConfirmed(account=account.username, was_open_to=account.open_to))
    tokens.revoke_all(actor, account)  # Nobody knows who made these.
    account.open_to = []
    account.save()
    return account


@transaction.atomic
def record_own_change(account: Account, kind: type[AccountEvent]) -> None:
    log.record(account.username, kind(account=account.username))


def _state(account: Account) -> AccountState:
    return AccountState(account.role, account.email, account.is_active)


def _checked_role(role: str) -> str:
    if role not in PEOPLE:
        raise Refused(f"An account's role is one of {', '.join(PEOPLE)}.")
    return str(role)


def _start_afresh(actor: Actor, account: Account) -> str:
    password = "-".join(secrets.token_hex(3) for _ in range(4)) if actor.role is Role.SYSTEM else ""
    account.set_password(password or None)
    account.last_login = None
    _note_open_to(actor, account)
    account.save()
    return password


def _note_open_to(actor: Actor, account: Account) -> None:
    if actor.role is not Role.SYSTEM:
        account.open_to = sorted({*account.open_to, *possible_users(actor.name)} - {account.username})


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
