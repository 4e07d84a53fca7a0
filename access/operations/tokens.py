import secrets

from django.db import transaction
from django.utils import timezone

from access.domain.log_events import TokenEvent, TokenIssued, TokenRevoked
from access.domain.names import checked_name
from access.domain.roles import DEALS_SIDE, MACHINES, Actor, Role, require
from access.models import Token
from access.queries.people import account_named, digest_of
from journal import log
from journal.errors import Forbidden, Missing, Refused

KINDS = ("personal", *map(str, MACHINES))
SOURCE_SIDES = ("trading-system", "exchange", DEALS_SIDE)


@transaction.atomic
def issue_token(
    actor: Actor, name: str, kind: str, *, username: str = "", side: str = "", venue: str = "", source: str = ""
) -> tuple[Token, str]:
    """Returns the token and its secret, which cannot be read again.

    Tokens may share a name, so that a secret can be replaced with no gap and no new name on the log.
    """
    if kind not in KINDS:
        raise Refused(f"A token's kind is one of {', '.join(KINDS)}.")
    require(actor, "own-account" if kind == "personal" else "manage-access")
    secret = f"tieout_{secrets.token_urlsafe(32)}"
    token = Token(name=checked_name(name), digest=digest_of(secret), created_by=actor.name)
    if kind == "personal":
        # With a colleague's token, one person could both make a decision and approve it.
        if username not in ("", actor.name) and actor.role is not Role.SYSTEM:
            raise Forbidden("A personal token can be made only by the person whom it acts as.")
        token.account = account_named(username or actor.name)
    else:
        token.machine_role = str(kind)
    if kind == Role.FEED:
        if side not in SOURCE_SIDES or not venue.strip():
            raise Refused(f"A feed token needs a venue and a side, which is {' or '.join(SOURCE_SIDES)}.")
        token.side, token.venue, token.source = side, venue.strip(), source.strip()
    elif side or venue or source:
        raise Refused("Only a feed token is tied to a side, a venue or a source.")
    token.save()
    _record(actor, TokenIssued, token)
    return token, secret


@transaction.atomic
def revoke_token(actor: Actor, token_id: int) -> Token:
    token = Token.objects.select_for_update().filter(pk=token_id).first()
    if token is None:
        raise Missing(f"There is no token {token_id}.")
    require(actor, "own-account" if token.actor.name == actor.name else "manage-access")
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save()
        _record(actor, TokenRevoked, token)
    return token


def _record(actor: Actor, kind: type[TokenEvent], token: Token) -> None:
    holder = token.actor
    log.record(actor.name, kind(id=token.pk, name=token.name, acts_as=holder.name, role=holder.role, feed=holder.feed))
