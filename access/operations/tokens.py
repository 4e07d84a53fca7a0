import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from access.domain.log_events import TokenEvent, TokenExpiryChanged, TokenIssued, TokenRevoked
from access.domain.names import checked_name
from access.domain.roles import DEALS_SIDE, MACHINES, Actor, Role, require
from access.models import Account, Token
from access.queries.people import account_named, digest_of
from journal import locks, log
from journal.errors import Conflict, Forbidden, Missing, Refused

KINDS = ("personal", *map(str, MACHINES))
SOURCE_SIDES = ("trading-system", "exchange", DEALS_SIDE)
PERSONAL_DAYS = 90
MOST_DAYS = 3650


@transaction.atomic
def issue_token(
    actor: Actor,
    name: str,
    kind: str,
    *,
    username: str = "",
    side: str = "",
    venue: str = "",
    source: str = "",
    days: int | None = None,
) -> tuple[Token, str]:
    """Returns the token and its secret, which cannot be read again.

    Tokens may share a name, so that a secret can be replaced with no gap and no new name on the log.
    A personal one expires by default. A machine's does not, since a feed that stopped would hide trades.
    """
    if kind not in KINDS:
        raise Refused(f"A token's kind is one of {', '.join(KINDS)}.")
    require(actor, "own-account" if kind == "personal" else "manage-access")
    locks.hold("accounts")
    secret = f"tieout_{secrets.token_urlsafe(32)}"
    token = Token(name=checked_name(name), digest=digest_of(secret), created_by=actor.name)
    if kind == "personal":
        # With a colleague's token, one person could both make a decision and approve it.
        if username not in ("", actor.name) and actor.role is not Role.SYSTEM:
            raise Forbidden("A personal token can be made only by the person whom it acts as.")
        token.account = account_named(username or actor.name)
        days = PERSONAL_DAYS if days is None else days
    else:
        token.machine_role = str(kind)
    if kind == Role.FEED:
        if side not in SOURCE_SIDES or not venue.strip():
            raise Refused(f"A feed token needs a venue and a side, which is {' or '.join(SOURCE_SIDES)}.")
        token.side, token.venue, token.source = side, venue.strip(), source.strip()
    elif side or venue or source:
        raise Refused("Only a feed token is tied to a side, a venue or a source.")
    token.expires_at = None if days is None else _after(days)
    token.save()
    _record(actor, TokenIssued, token)
    return token, secret


@transaction.atomic
def change_expiry(actor: Actor, token_id: int, days: int) -> Token:
    token = _locked(token_id)
    require(actor, "own-account" if token.account else "manage-access")
    if token.account and token.actor.name != actor.name and actor.role is not Role.SYSTEM:
        raise Forbidden("Only the person whom a token acts as may change its expiry.")
    if token.state != "active":
        raise Conflict(f"{token.name} is {token.state}. Issue a new token.")
    token.expires_at = _after(days)
    token.save()
    _record(actor, TokenExpiryChanged, token)
    return token


@transaction.atomic
def revoke_token(actor: Actor, token_id: int) -> Token:
    token = _locked(token_id)
    require(actor, "own-account" if token.actor.name == actor.name else "manage-access")
    _revoke(actor, token)
    return token


def revoke_all(actor: Actor, account: Account) -> None:
    for token in account.tokens.filter(revoked_at=None).order_by("id"):
        _revoke(actor, token)


def _revoke(actor: Actor, token: Token) -> None:
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save()
        _record(actor, TokenRevoked, token)


def _locked(token_id: int) -> Token:
    locks.hold("accounts")
    if token := Token.objects.filter(pk=token_id).first():
        return token
    raise Missing(f"There is no token {token_id}.")


def _after(days: int) -> datetime:
    if not 1 <= days <= MOST_DAYS:
        raise Refused(f"A token lasts from 1 to {MOST_DAYS:,} days.")
    return timezone.now() + timedelta(days=days)


def _record(actor: Actor, kind: type[TokenEvent], token: Token) -> None:
    holder = token.actor
    log.record(
        actor.name,
        kind(
            id=token.pk,
            name=token.name,
            acts_as=holder.name,
            role=holder.role,
            feed=holder.feed,
            expires_at=token.expires_at,
        ),
    )
