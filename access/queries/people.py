import hashlib

from allauth.mfa.models import Authenticator
from django.db.models import Exists, OuterRef, QuerySet

from access.domain.roles import DESK, Actor, Role
from access.models import Account, Token
from journal.errors import Missing


def digest_of(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing but delay to each request.
    return hashlib.sha256(secret.encode()).hexdigest()


def live_token(secret: str) -> Token | None:
    live = Token.objects.filter(revoked_at=None).exclude(account__is_active=False)
    return live.select_related("account").filter(digest=digest_of(secret)).first()


def account_named(username: str) -> Account:
    account = Account.objects.filter(username=username.lower()).first()
    if account is None:
        raise Missing(f"There is no account named {username}.")
    return account


def accounts() -> QuerySet[Account]:
    second_factors = Authenticator.objects.filter(user=OuterRef("pk"), type=Authenticator.Type.TOTP)
    return Account.objects.annotate(has_second_factor=Exists(second_factors)).order_by("-is_active", "username")


def desk_names() -> list[str]:
    """The people to whom work can be assigned."""
    desk = Account.objects.filter(role__in=DESK, is_active=True)
    return list(desk.order_by("username").values_list("username", flat=True))


def tokens_seen_by(actor: Actor) -> QuerySet[Token]:
    tokens = Token.objects.select_related("account").order_by("-id")
    return tokens if actor.may("read-access") else tokens.filter(account__username=actor.name)


def supervisor_names() -> list[str]:
    return list(Account.objects.filter(role=Role.SUPERVISOR, is_active=True).values_list("username", flat=True))
