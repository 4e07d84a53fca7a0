"""Which statements of positions stand, and which accounts and dates each comparison is for."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import polars as pl


class Reported(NamedTuple):
    """A file has holdings for this account, in the firm's names, on this date."""

    batch_id: int
    venue: str
    firm: bool
    date: dt.date
    account: str | None


@dataclass(frozen=True)
class Scope:
    """Some accounts of a clearer that are reported together. An account that a later file leaves out holds nothing."""

    clearer: str
    accounts: frozenset[str]  # Empty if its files name none.
    first_date: dt.date
    date: dt.date
    firms_date: dt.date | None = None  # The latest, up to `date`, for which the firm has given its own.
    # It also answers for the firm's accounts that no clearer reports, and for what names no account.
    takes_the_rest: bool = False
    others: frozenset[str] = frozenset()  # The accounts of all other scopes.

    @property
    def opening_date(self) -> dt.date:
        return self.firms_date or self.first_date

    def covers(self, account: str | None, *, is_own_position: bool) -> bool:
        """Fills in an account that no statement of positions reports may well be cleared elsewhere."""
        if account in self.accounts:
            return True
        if account in self.others:
            return False
        return self.takes_the_rest and (is_own_position or account is None or not self.accounts)


def scopes(reported: Sequence[Reported]) -> list[Scope]:
    theirs = defaultdict(list)
    for each in reported:
        if not each.firm:
            theirs[each.venue].append(each)
    series = [found for _, of_clearer in sorted(theirs.items()) for found in _reported_together(of_clearer)]
    named = {each.account for found in series for each in found if each.account}
    made: list[Scope] = []
    for found in series:
        accounts = frozenset(each.account for each in found if each.account)
        dates = [each.date for each in found]
        is_first = not any(scope.clearer == found[0].venue for scope in made)
        scope = Scope(found[0].venue, accounts, min(dates), max(dates), None, is_first, frozenset(named - accounts))
        ours = (each.date for each in reported if each.firm and is_for(scope, each.venue, each.account, set(theirs)))
        firms_date = max((day for day in ours if day <= scope.date), default=None)
        made.append(Scope(**{**vars(scope), "firms_date": firms_date}))
    return made


def is_for(scope: Scope, venue: str, account: str | None, clearers: set[str]) -> bool:
    """Whether one of the firm's own positions, loaded under this clearer's name, is compared in this scope."""
    home = venue if venue in clearers else min(clearers)
    return account in scope.accounts or (home == scope.clearer and scope.covers(account, is_own_position=True))


def _reported_together(reported: Iterable[Reported]) -> list[list[Reported]]:
    """Accounts that have ever shared a file. Others come in files of their own, which may lag by a day."""
    by_batch = defaultdict(list)
    for each in reported:
        by_batch[each.batch_id].append(each)
    groups: list[tuple[set[str | None], list[Reported]]] = []
    for rows in by_batch.values():
        accounts = {each.account for each in rows}
        for group in [group for group in groups if not accounts.isdisjoint(group[0])]:
            groups.remove(group)
            accounts, rows = accounts | group[0], rows + group[1]
        groups.append((accounts, rows))
    return [rows for _, rows in sorted(groups, key=lambda group: min(name or "" for name in group[0]))]


def standing(holdings: pl.DataFrame) -> pl.DataFrame:
    """A file that shares a holding with an earlier one of the same account and date replaces it. Another is added."""
    day = ["venue", "firm", "date", "account"]
    if holdings.select((pl.col("seq").n_unique().over(day) == 1).all()).item():
        return holdings
    replaced = holdings.filter(pl.col("seq") < pl.col("seq").max().over(*day, "symbol")).select(*day, "seq")
    return holdings.join(pl.concat([replaced, _dropped(holdings)]), on=[*day, "seq"], how="anti", nulls_equal=True)


def _dropped(holdings: pl.DataFrame) -> pl.DataFrame:
    """The one account that a file lacks when it is sent again. A file that corrects a single account drops no other."""
    date = ["venue", "firm", "date"]
    dropped = []
    for rows in holdings.select(*date, "account", "seq", "symbol", "qty").partition_by(date):
        for earlier, later in combinations(rows.sort("seq").partition_by("seq"), 2):
            lacking = earlier.join(later, on="account", how="anti", nulls_equal=True).select(*date, "account", "seq")
            if lacking["account"].n_unique() != 1:
                continue
            repeated = later.join(earlier, on=["account", "symbol", "qty"], how="semi", nulls_equal=True)
            if repeated.height == later.height or repeated["account"].n_unique() > 1:
                dropped.append(lacking.head(1))
    return pl.concat([holdings.select(*date, "account", "seq").clear(), *dropped])
