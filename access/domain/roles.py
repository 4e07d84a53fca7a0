"""Who is acting, and what each role may do."""

from dataclasses import dataclass
from enum import StrEnum

from journal.errors import Forbidden


class Role(StrEnum):
    OPERATOR = "operator"
    SUPERVISOR = "supervisor"
    COMPLIANCE = "compliance"
    AGENT = "agent"
    FEED = "feed"
    SYSTEM = "system"  # Tieout itself, and whoever runs its commands. No account or token has this role.


PEOPLE = (Role.OPERATOR, Role.SUPERVISOR, Role.COMPLIANCE)
DESK = (Role.OPERATOR, Role.SUPERVISOR)
MACHINES = (Role.AGENT, Role.FEED)

# A feed token with this side sends clients' deals for rebates, and no fills.
DEALS_SIDE = "deals"

# Each permission's name, the words that finish "may not ...", and the roles that hold it.
PERMISSIONS: dict[str, tuple[str, tuple[Role, ...]]] = {
    "read": ("read the books", PEOPLE),
    "own-account": ("manage a personal account", PEOPLE),
    "identify": ("ask who it is", PEOPLE + MACHINES),
    "send": ("send orders, fills or clock samples", (Role.FEED,)),
    "read-access": ("see accounts and tokens", (Role.SUPERVISOR, Role.COMPLIANCE)),
    "manage-access": ("change accounts or other people's tokens", (Role.SUPERVISOR,)),
    "confirm-account": ("confirm who holds an account", DESK),
    "decide": ("work on exceptions", DESK),
    "decide-escalated": ("decide what has been escalated", (Role.SUPERVISOR,)),
    "contact-counterparties": ("send breaks to a counterparty, or record what comes back", DESK),
    "verify": ("ask for a verification", PEOPLE),
    "pack": ("export an audit pack", (Role.SUPERVISOR, Role.COMPLIANCE)),
    "sign-off": ("sign off a day", (Role.SUPERVISOR,)),
    "suggest": ("lease exceptions or answer for them", (Role.AGENT,)),
    "switch-agents": ("stop or resume unilateral action", (Role.SUPERVISOR,)),
    "load-files": ("load or withdraw files, or deal with quarantined rows", DESK),
    "propose-change": ("propose a change to policy or settings", DESK),
    "approve-change": ("approve a change to policy or settings", (Role.SUPERVISOR,)),
    "send-deals": ("send clients' deals", (*DESK, Role.FEED)),
    "manage-rebates": ("change rebate terms, decide held deals, close periods or approve changes", (Role.SUPERVISOR,)),
}


@dataclass(frozen=True)
class FeedScope:
    """The one source that a feed token may write to."""

    side: str
    venue: str
    source: str = ""


@dataclass(frozen=True)
class Actor:
    """`name` goes on the log. It is the same for a person in a browser and for that person's token."""

    name: str
    role: Role
    feed: FeedScope | None = None

    def may(self, permission: str) -> bool:
        _, roles = PERMISSIONS[permission]
        return self.role in roles or self.role is Role.SYSTEM


SYSTEM = Actor("system", Role.SYSTEM)
COMMAND_LINE = Actor("command-line", Role.SYSTEM)
GATE = Actor("gate", Role.SYSTEM)  # It closes what an agent suggested, where no person need.
BUILT_IN = "agent:built-in"


def require(actor: Actor, permission: str) -> None:
    if not actor.may(permission):
        action, _ = PERMISSIONS[permission]
        raise Forbidden(f"The {actor.role} role may not {action}.")
