"""How the other records differ from the firm's, for a statement to be checked against."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import date

import polars as pl

from recon.domain import terms
from recon.domain.fills import Fill, notional, total_qty
from recon.domain.findings import Cause, Disagreement, Finding, FindingClass
from recon.domain.groups import Group
from recon.domain.settings import SourceSettings
from recon.domain.statements.corroboration import Difference
from recon.domain.statements.places import Places

_ANY = SourceSettings()


class Differences:
    def __init__(self, places: Places, findings: list[Finding], closed: Iterable[list[Fill]]) -> None:
        self._places = places
        self._found: dict[Hashable, list[tuple[Hashable, list[Fill]]]] = defaultdict(list)
        self._by_firm_fill: dict[int, Finding] = {}
        self._index([(None, fills) for fills in closed])
        self.add([finding for finding in findings if finding.kind != FindingClass.OVER_FILL])

    def add(self, findings: list[Finding]) -> None:
        self._index([(finding.identity, finding.valued) for finding in findings if finding.valued])
        self._by_firm_fill |= {fill.id: finding for finding in findings for fill in finding.fills if fill.firm}

    def in_account(self, moved: list[Fill], account: str | None) -> Finding | None:
        """The finding in which another record shows all of these fills in this same wrong account."""
        finding = self._by_firm_fill.get(moved[0].id)
        if finding is None or any(self._by_firm_fill.get(fill.id) is not finding for fill in moved):
            return None
        shown_in = {fill.account for fill in finding.fills if not fill.firm}
        return finding if Cause.ACCOUNT in finding.causes and shown_in == {account} else None

    def with_same_terms(self, disagreement: Disagreement) -> Finding | None:
        """The finding in which another record gives these fills the same terms as this one does."""
        group = disagreement.group
        finding = self._by_firm_fill.get(group.firm[0].id)
        if finding is None or not set(disagreement.causes) <= set(finding.causes):
            return None
        theirs = [fill for fill in finding.fills if not fill.firm]
        is_same_trading = total_qty(theirs) == total_qty(group.exchange)
        return (
            finding
            if is_same_trading and not terms.disagreements([Group(theirs, group.exchange)], _ANY, _ANY)
            else None
        )

    def bearing_on(self, symbol: str, side: str, day: date, used: set[int]) -> list[Difference]:
        found = []
        for origin, fills in self._found.get((symbol, side, day), ()):
            lacks = [fill for fill in fills if fill.firm]
            adds = [fill for fill in fills if not fill.firm and fill.id not in used]
            # One that is only of time, or of fees, changes nothing that this record could confirm.
            if (total_qty(lacks), notional(lacks)) != (total_qty(adds), notional(adds)):
                found.append(Difference(origin, lacks, adds))
        return found

    def _index(self, differences: list[tuple[Hashable, list[Fill]]]) -> None:
        if not differences or not self._places.records:
            return
        # A venue may write another date than the firm does, so each of its book's days is tried.
        rows, first_ids = self._places.fills, [fills[0].id for _, fills in differences]
        firsts = rows.filter(pl.col("id").is_in(first_ids)).select("id", "book")
        origins = rows.select("book", "origin").join(firsts, on="book").unique()
        days: dict[int, set[date]] = defaultdict(set)
        for first_id, origin in origins.select("id", "origin").iter_rows():
            days[first_id] |= self._places.covers[origin].days if origin in self._places.covers else set()
        for origin, fills in sorted(differences, key=lambda item: (item[1][0].valid_us, item[1][0].id)):
            by_instrument = defaultdict(list)
            for fill in fills:
                if not fill.orphan:
                    by_instrument[fill.symbol, fill.side].append(fill)
            for instrument, alike in by_instrument.items():
                for day in days[fills[0].id]:
                    self._found[*instrument, day].append((origin, alike))
