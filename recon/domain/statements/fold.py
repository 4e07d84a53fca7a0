"""The statements' part of a fold. It begins before the orders are tied out, and finishes after."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from recon.domain import states, terms
from recon.domain.book import Grace
from recon.domain.book_set import BookSet
from recon.domain.fills import Fill, Valuation
from recon.domain.findings import Disagreement, Finding, FindingClass, OnStatement, in_order, worth_of
from recon.domain.groups import Group
from recon.domain.settings import FIRM
from recon.domain.sources import statement_deadline
from recon.domain.statement_records import Record
from recon.domain.statements import corroboration, give_ups, index, moves, narrowing
from recon.domain.statements.arranging import Arrangement, Instrument, fills_of
from recon.domain.statements.differences import Differences
from recon.domain.statements.places import Places
from recon.domain.statements.scope import Break, Scope, Tied

_IS_LIVE = (pl.col("id") == pl.col("stands_for")) & ~pl.col("void") & pl.col("orphan").is_null()
_WORST_FIRST = (states.EXCEPTION, states.WAITING, states.CLOSED, *states.OF_SHAPE.values())
_VERDICTS = {"id": pl.Int64, "match_id": pl.Int64, "state": pl.String}

Moved = list[tuple[Scope, Scope, Break]]


class Verdict(NamedTuple):
    placed: pl.DataFrame  # id, match_id, state
    due: pl.DataFrame  # book, due_us
    findings: list[Finding]
    day_keys: pl.DataFrame  # frames.DAY_KEYS


class StatementFold:
    """`deferred` are the fills of which their orders' books have nothing to say."""

    def __init__(self, book_set: BookSet, grace: Grace) -> None:
        self._book_set, self._grace = book_set, grace
        self._places = Places(book_set.fills, book_set.context.statements, book_set.context.reports)
        self._live = self._places.fills.filter(_IS_LIVE)
        self._closures = self._obeyed(book_set.context.rulings)
        self._arranged = Arrangement(self._places, self._live, self._closures)
        self._verdicts: list[tuple[int, int | None, str]] = []
        self._due: dict[int, int] = {}
        self._findings: dict[Hashable, Finding] = {}
        instruments = self._arranged.instruments
        for group in give_ups.take_out(instruments, self._live):
            self._note(group.exchange, states.OF_SHAPE[group.shape], group.firm[0].id)
        self._left_over = [fill.id for each in instruments for scope in each.scopes for fill in scope.tied.left]
        self._moved = [moves.take_out(each.scopes, each.rules) for each in instruments]
        self.deferred = self._deferred()

    def finish(self, placed: pl.DataFrame, due: pl.DataFrame, findings: list[Finding]) -> Verdict:
        """Takes what became of the fills in their orders' books, and returns it with what the statements say."""
        self._findings = {finding.identity: finding for finding in findings}
        if self._arranged.instruments:
            differences = Differences(self._places, findings, self._closed_groups())
            found = zip(self._arranged.instruments, self._moved, strict=True)
            for _, of_record in groupby(found, key=lambda item: item[0].record):
                differences.add([new for each, moved in of_record for new in self._judge(each, moved, differences)])
        return Verdict(self._overlaid(placed), self._deadlines(due), self._filed(), self._keys())

    def _obeyed(self, rulings: pl.DataFrame) -> pl.DataFrame:
        """A closure holds only while every fill that it named still stands."""
        standing = (
            rulings.filter(pl.col("kind") == "close-for")
            .select("decision", "size", "fill_id", name="key")
            .join(self._places.fills.select("stands_for", fill_id="id"), on="fill_id")
            .filter(pl.col("stands_for").is_in(self._places.fills.filter(~pl.col("void"))["id"].implode()))
        )
        return standing.filter(pl.len().over("decision") == pl.col("size")).select(
            "decision", "name", id="stands_for", match_id=pl.col("fill_id").min().over("decision")
        )

    def _deferred(self) -> pl.Series:
        # A fill that no record covers is accounted for once a statement is found to show it in the wrong place.
        shown = [
            fill.id for moved in self._moved for scope, _, found in moved if scope.offered for fill in found.valued
        ]
        is_taken = pl.col("id").is_in(pl.concat([pl.Series(shown, dtype=pl.Int64), self._closures["id"]]).implode())
        # No statement can vouch for a fill of the firm's that should have an order and has none.
        lacks_its_order = pl.col("firm") & pl.col("stray").is_not_null() & ~pl.col("no_order_ids")
        return self._live.filter(self._places.is_owed | is_taken, ~self._places.is_by_order, ~lacks_its_order)["id"]

    def _closed_groups(self) -> Iterator[list[Fill]]:
        """What each decision has closed. A record that shows the same difference raises nothing new."""
        by_order = self._book_set.rulings.filter(pl.col("kind") == "close").select("group", id="stands_for")
        closed = pl.concat([by_order, self._closures.select(group="match_id", id="id")]).unique()
        rows = closed.join(self._live, on="id").sort("group", "id")
        for _, members in groupby(zip(rows["group"], fills_of(rows), strict=True), key=lambda item: item[0]):
            yield [fill for _, fill in members]

    def _judge(self, each: Instrument, moved: Moved, differences: Differences) -> Iterator[Finding]:
        """Raises what is wrong with one instrument, and yields the findings that a later record may share."""
        unsound: set[int] = set()  # Fills whose groups are not the two records' own, so that terms say nothing.
        for source, target, found in moved:
            self._note(found.closes, states.MANY_TO_MANY, found.closes[0].id)
            if source.day == target.day and (earlier := differences.in_account(found.valued, target.account)):
                self._share(earlier.identity, each.record)
            else:
                self._raise(each, source, found, f", shown on {target.day}{_in_account(target)}", shown=target)
            unsound.update(fill.id for fill in found.valued)
        for scope in (scope for scope in each.scopes if not scope.offered):
            tied, groups = scope.tied, scope.tied.groups
            if tied.left and (others := differences.bearing_on(each.symbol, each.side, scope.day, unsound)):
                tied, shared = corroboration.mend(tied, others, each.rules)
                groups = tied.groups
                unsound.update(fill.id for difference in shared for fill in difference.adds)
                for difference in shared:
                    self._share(difference.origin, each.record)
            if tied.left and not self._waits(each.record, scope, tied):
                found, groups = narrowing.explain(tied, each.rules)
                unsound.update(fill.id for fill in found.valued)
                yield self._raise(each, scope, found)
            groups = scope.certain + groups
            for group in groups:
                self._note(group.fills, states.OF_SHAPE[group.shape], group.firm[0].id)
            if unsound:
                groups = [group for group in groups if unsound.isdisjoint(fill.id for fill in group.firm)]
            yield from self._compare_terms(each, scope, groups, differences)

    def _compare_terms(
        self, each: Instrument, scope: Scope, groups: list[Group], differences: Differences
    ) -> Iterator[Finding]:
        if scope.account:
            # Within one account's scope, a line that states nothing else cannot disagree.
            groups = [group for group in groups if _may_disagree(group)]
        found = terms.disagreements(groups, *each.sources)
        if {len(one.group.fills) == 2 for one in found} == {True, False}:
            # A line may have been paired by chance with a fill of another order, and then the fees cross.
            ours, theirs = (
                [fill for one in found for fill in one.group.fills if fill.firm == firm] for firm in (True, False)
            )
            found = found if terms.disagreements([Group(ours, theirs)], *each.sources) else []
        own = []
        for disagreement in found:
            if earlier := differences.with_same_terms(disagreement):
                self._share(earlier.identity, each.record)
            else:
                own.append(disagreement)
        if own:
            fills = [fill for one in own for fill in one.group.fills]
            causes = {cause for one in own for cause in one.causes}
            yield self._raise(each, scope, Break(causes=causes, named=fills, valued=[], closes=fills), ", terms", own)

    def _waits(self, record: Record, scope: Scope, tied: Tied) -> bool:
        """A statement that comes before the firm's own file of its day waits for that, until the usual deadline."""
        if tied.firm or tied.groups or scope.certain or any(line.id in self._grace.raised for line in tied.lines):
            return False
        statements, end_us = self._places.statements, min(line.received_us for line in tied.lines)
        if not any(line.complete for line in tied.lines) and scope.day > (statements.firm_until or date.min):
            settings = statements.settings
            due = settings.source(record.venue, FIRM, None).statement_due
            venue, calendar = settings.venue(record.venue), settings.calendar(record.venue)
            end_us = statement_deadline(scope.day, end_us, venue, calendar, due)
        if end_us <= self._grace.now_us:
            return False
        self._note(tied.lines, states.WAITING)
        for book_id in {self._arranged.book_of[line.id] for line in tied.lines}:
            self._due[book_id] = min(end_us, self._due.get(book_id, end_us))
        return True

    def _raise(
        self,
        each: Instrument,
        scope: Scope,
        found: Break,
        which: str = "",
        disagreements: Sequence[Disagreement] = (),
        shown: Scope | None = None,
    ) -> Finding:
        record = each.record
        finding = Finding(
            kind=FindingClass.MISSING_PAIR,
            subject=f"{record.source}: {each.side} {each.symbol} on {scope.day}{_in_account(scope)}{which}",
            book_id=0,
            venue=record.venue,
            key=None,
            client_order_id=None,
            unknown_id=None,
            causes=in_order(found.causes),
            fills=found.named,
            worth=worth_of(found.valued, each.symbol, None, disagreements),
            valued=found.valued,
            sources=[record.name],
            statement=OnStatement(
                source=record.source,
                day=scope.day,
                account=scope.account,
                closes=[fill.id for fill in found.closes],
                shown_day=shown.day if shown else None,
                shown_account=shown.account if shown else None,
            ),
        )
        self._note(found.named, states.EXCEPTION)
        if earlier := self._findings.get(finding.identity):
            finding = _both_turns(earlier, finding)
        self._findings[finding.identity] = finding
        return finding

    def _share(self, identity: Hashable, record: Record) -> None:
        if (finding := self._findings.get(identity)) and record.name not in finding.sources:
            self._findings[identity] = replace(finding, sources=[*finding.sources, record.name])

    def _note(self, fills: list[Fill], state: str, match_id: int | None = None) -> None:
        self._verdicts += [(fill.id, match_id, state) for fill in fills]

    def _filed(self) -> list[Finding]:
        """Files each statement's finding under the book of its first fill, and names its order if it has just one."""
        book_of = self._arranged.book_of
        ours = [finding for finding in self._findings.values() if finding.statement]
        wanted = pl.Series([book_of.get(fill.id) for finding in ours for fill in finding.fills], dtype=pl.Int64)
        heads = self._book_set.heads.filter("is_order", pl.col("book").is_in(wanted.implode()))
        order_ids = dict(heads.select("book", "client_order_id").iter_rows())
        for finding in ours:
            own = {fill.id: fill for fill in finding.fills if fill.id in book_of}
            fills = sorted(own.values(), key=attrgetter("valid_us", "id"))
            books = {book_of[fill.id] for fill in fills if fill.firm}
            order_id = order_ids.get(books.pop()) if len(books) == 1 else None
            filed = replace(finding, fills=fills, book_id=book_of[fills[0].id], client_order_id=order_id)
            self._findings[finding.identity] = filed
        return list(self._findings.values())

    def _overlaid(self, placed: pl.DataFrame) -> pl.DataFrame:
        """A fill is in the worst state that any record leaves it in."""
        one_to_one = pl.lit(states.ONE_TO_ONE)
        said = pl.concat(
            [
                *(
                    self._arranged.pairs.select(id=column, match_id="id", state=one_to_one)
                    for column in ("id", "their_id")
                ),
                self._closures.select("id", "match_id", state=pl.lit(states.CLOSED)),
                pl.DataFrame(self._verdicts, _VERDICTS, orient="row"),
            ]
        )
        is_exception = pl.col("state") == states.EXCEPTION
        said = said.filter(is_exception | pl.col("id").is_in(self.deferred.implode()))
        both = pl.concat([placed, said])
        twice = both["id"].is_duplicated()
        rank = pl.col("state").replace_strict({state: n for n, state in enumerate(_WORST_FIRST)}, return_dtype=pl.Int8)
        merged = (
            both.filter(twice)
            .with_columns(rank=rank)
            .sort("rank", "match_id")
            .group_by("id")
            .agg(pl.col("match_id").first(ignore_nulls=True), pl.col("state").first())
        )
        return pl.concat([both.filter(~twice), merged])

    def _deadlines(self, due: pl.DataFrame) -> pl.DataFrame:
        own = pl.DataFrame(list(self._due.items()), due.schema, orient="row")
        return pl.concat([due, own]).group_by("book").min() if self._due else due

    def _keys(self) -> pl.DataFrame:
        left_over = pl.col("id").is_in(pl.Series(self._left_over, dtype=pl.Int64).implode())
        found = index.joined(self._places.keys(left_over, "book"), "day_keys")
        closed = self._book_set.rulings.filter(pl.col("kind") == "close")["stands_for"]
        awaited = self._places.awaited(_IS_LIVE & ~pl.col("id").is_in(closed.implode()))
        return found.join(index.joined(awaited, "awaited"), on="book", how="left")


def _may_disagree(group: Group) -> bool:
    return any(map(_states_more_than_its_account, group.exchange)) or terms.is_omitted(group)


def _states_more_than_its_account(line: Fill) -> bool:
    return bool(line.fee is not None or line.settle_date or line.variant or line.valuation == Valuation.STATED)


def _both_turns(earlier: Finding, later: Finding) -> Finding:
    """Each of the firm's records is tied out in turn. They are never added up."""
    larger = max(earlier, later, key=lambda finding: finding.worth.value)
    assert earlier.statement and later.statement and larger.statement
    return replace(
        larger,
        causes=in_order({*earlier.causes, *later.causes}),
        fills=earlier.fills + later.fills,
        statement=replace(larger.statement, closes=earlier.statement.closes + later.statement.closes),
    )


def _in_account(scope: Scope) -> str:
    return "" if scope.account is None else f" in {scope.account}"
