"""What this package puts on the log: accounts, tokens, and how each proposal ended."""

from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar

import msgspec

from access.domain.proposals import Status
from access.domain.roles import DESK, FeedScope
from journal.domain.events import LogEvent
from journal.domain.words import spaced


class AccountEvent(LogEvent, frozen=True, kw_only=True):
    account: str

    def log_subject(self) -> str:
        return f"account:{self.account}"


class AccountCreated(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.created"

    role: str
    email: str

    def sentence(self) -> str:
        return f"Created the {self.role} account {self.account}."


class AccountState(msgspec.Struct, frozen=True):
    role: str
    email: str
    is_active: bool

    @property
    def is_on_the_desk(self) -> bool:
        return self.is_active and self.role in DESK


class AccountChanged(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.changed"

    before: AccountState
    after: AccountState

    def sentence(self) -> str:
        before, after = map(msgspec.structs.asdict, (self.before, self.after))
        changed = [f"{spaced(name)} to {value}" for name, value in after.items() if value != before[name]]
        return f"Changed the account {self.account}: {', '.join(changed)}."


class AccountReset(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.reset"

    def sentence(self) -> str:
        return f"Reset the password and second factor of {self.account}."


class AccountConfirmed(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.confirmed"

    was_open_to: list[str]

    def sentence(self) -> str:
        return f"Confirmed that the account {self.account} is not held by {' or '.join(self.was_open_to)}."


class PasswordChanged(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.password-changed"

    def sentence(self) -> str:
        return "Changed their password."


class SecondFactorAdded(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.second-factor-added"

    def sentence(self) -> str:
        return "Added a second factor to their account."


class SecondFactorRemoved(AccountEvent, frozen=True, kw_only=True):
    KIND = "account.second-factor-removed"

    def sentence(self) -> str:
        return "Removed a second factor from their account."


class TokenEvent(LogEvent, frozen=True, kw_only=True):
    id: int | None = None  # The first release gave it only in the entry's subject.
    name: str
    acts_as: str
    role: str
    feed: FeedScope | None
    expires_at: datetime | None = None

    def log_subject(self) -> str:
        return f"token:{self.id}"


class TokenIssued(TokenEvent, frozen=True, kw_only=True):
    KIND = "token.issued"

    def sentence(self) -> str:
        return f"Issued the token {self.name}, which acts as {self.acts_as}."


class TokenExpiryChanged(TokenEvent, frozen=True, kw_only=True):
    KIND = "token.expiry-changed"

    def sentence(self) -> str:
        return f"Set the token {self.name}, which acts as {self.acts_as}, to expire on {self.expires_at:%Y-%m-%d}."


class TokenRevoked(TokenEvent, frozen=True, kw_only=True):
    KIND = "token.revoked"

    def sentence(self) -> str:
        return f"Revoked the token {self.name}, which acted as {self.acts_as}."


def proposal_tag(proposal_id: int) -> str:
    return f"proposal:{proposal_id}"


class ProposalEnded(LogEvent, frozen=True, kw_only=True):
    """It has its proposal's subject and tags, so that it is found beside it."""

    STATUS: ClassVar[Status]

    proposal: int
    proposed_by: str
    deed: str
    about: str
    tags: Sequence[str] = ()
    reason: str = ""

    def log_subject(self) -> str:
        return self.about

    def log_tags(self) -> Sequence[str]:
        return [*self.tags, proposal_tag(self.proposal)]

    def remarks(self) -> Sequence[str | None]:
        return (self.reason,)


class ProposalApproved(ProposalEnded, frozen=True, kw_only=True):
    KIND = "proposal.approved"
    STATUS = Status.APPROVED

    alone: bool = False  # If so, `reason` says why it needed no second person.

    def sentence(self) -> str:
        if self.alone:
            return f"Went ahead alone, to {self.deed}. {self.reason}"
        return f"Approved {self.proposed_by}'s proposal to {self.deed}."

    def remarks(self) -> Sequence[str | None]:
        return () if self.alone else (self.reason,)


class ProposalRejected(ProposalEnded, frozen=True, kw_only=True):
    KIND = "proposal.rejected"
    STATUS = Status.REJECTED

    def sentence(self) -> str:
        return f"Rejected {self.proposed_by}'s proposal to {self.deed}."


class ProposalWithdrawn(ProposalEnded, frozen=True, kw_only=True):
    KIND = "proposal.withdrawn"
    STATUS = Status.WITHDRAWN

    def sentence(self) -> str:
        return f"Withdrew their proposal to {self.deed}."


class ProposalLapsed(ProposalEnded, frozen=True, kw_only=True):
    KIND = "proposal.lapsed"
    STATUS = Status.LAPSED

    def sentence(self) -> str:
        return f"Voided {self.proposed_by}'s proposal to {self.deed}. {self.reason}"

    def remarks(self) -> Sequence[str | None]:
        return ()


ENDINGS = {ending.STATUS: ending for ending in (ProposalApproved, ProposalRejected, ProposalWithdrawn, ProposalLapsed)}
