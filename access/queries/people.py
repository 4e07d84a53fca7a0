import hashlib

from allauth.mfa.models import Authenticator
from django.db.models import Exists, OuterRef, QuerySet

from access.domain import proposals
from access.domain.log_events import AccountChanged
from access.domain.roles import COMMAND_LINE, DESK, Actor, Role
from access.models import Account, Token
from journal.errors import Missing
from journal.models import Entry


def digest_of(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing but delay to each request.
    return hashlib.sha256(secret.encode()).hexdigest()


def live_token(secret: str) -> Token | None:
    # Every request to the API asks this, and the ORM takes several times longer to write the SQL than it takes to run.
    token = next(iter(Token.objects.raw("SELECT * FROM access_token WHERE digest = %s", [digest_of(secret)])), None)
    if token is None or token.state != "active":
        return None
    if token.account_id:
        token.account = Account.objects.raw("SELECT * FROM access_account WHERE id = %s", [token.account_id])[0]
    return token if token.account is None or token.account.is_active else None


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


def unconfirmed() -> QuerySet[Account]:
    return Account.objects.filter(is_active=True).exclude(open_to=[]).order_by("username")


def possible_users(name: str) -> set[str]:
    """Everybody who could be behind this name on the log."""
    account = Account.objects.filter(username=name).first()
    return account.possible_users if account else {name}


def why_not_second_person(approver: str, proposer: str) -> str | None:
    return proposals.why_not_second_person(approver, proposer, possible_users(approver) & possible_users(proposer))


def is_only_person(name: str) -> bool:
    """Nobody else could be the second person. Somebody who has removed a colleague has not become the only one."""
    if desk_names() != [name]:
        return False
    by_people = Entry.objects.filter(kind=AccountChanged.KIND).exclude(actor=COMMAND_LINE.name)
    changes = (entry.read(AccountChanged) for entry in by_people)
    return not any(change.before.is_on_the_desk and not change.after.is_on_the_desk for change in changes)
