"""Folds one book: the fills of an order, or those that share an unknown id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

import msgspec

from recon.domain import causes, overfill, prices, spreads, states, terms, views
from recon.domain.fills import Fill, gross
from recon.domain.findings import Cause, Disagreement, Finding, FindingClass, in_order, worth_of
from recon.domain.groups import Group
from recon.domain.matching import NOTHING_EARLIER, Earlier, match
from recon.domain.sources import Pairing, Venue, source_label

NEVER_US = -(2**62)
FOREVER_US = 2**62
SET_ASIDE_US = FOREVER_US - 1  # The deadline of a book on which the matcher failed.


class Book(msgspec.Struct, kw_only=True):
    id: int
    venue: Venue
    subject: str  # The order's key, or the side and id that its stray fills share.
    fills: list[Fill]  # The live ones, both sides merged in valid-time order.
    terms: overfill.Terms | None  # None where there is no order.
    symbol: str | None = None
    client_order_id: str | None = None
    currency: str | None = None
    unknown_id: str | None = None
    unknown_causes: Mapping[int, str] = {}
    closures: Mapping[int, int] = {}  # For each fill that a decision closed, the id of its group.
    accepted: Set[int] = frozenset()  # Fills whose excess a person has dealt with.
    beyond_key: Mapping[int, int] = {}  # By fill, its quantity beyond what its key authorises across all venues.
    amended_us: int = 0  # When the last bust or correction that has grace arrived.
    deferred: Set[int] = frozenset()  # Fills that only records with no order ids answer for.
    is_day: bool = False  # It holds a day's fills in one instrument, from a file of the firm's that has no order ids.
    earlier: Earlier = NOTHING_EARLIER  # For a tail. Its fills are among `fills`, but are not matched or counted again.


class Grace(msgspec.Struct, frozen=True):
    now_us: int = FOREVER_US
    raised: Set[int] = frozenset()  # Fills that an open exception names never go back to waiting.


class Outcome(msgspec.Struct):
    states: dict[int, str]
    match_ids: dict[int, int]
    groups: list[Group]
    findings: list[Finding]
    due_us: int | None = None  # When the first waiting fill's grace ends.


_ALL_OVER = Grace()


def tie_out(book: Book, grace: Grace = _ALL_OVER, may_be_over_filled: bool = True) -> Outcome:
    outcome = Outcome(dict.fromkeys(book.closures, states.CLOSED), dict(book.closures), [], [])
    open_fills = book.fills
    if book.closures or book.deferred:
        open_fills = [fill for fill in book.fills if fill.id not in book.closures and fill.id not in book.deferred]
    if book.terms is None and not book.is_day:
        _report_strays(book, open_fills, grace, outcome)
        return outcome
    prices.align_unmarked(open_fills)
    unpaired, disagreeing = _match_sources(book, open_fills, outcome)
    if unpaired or disagreeing:
        _report_unpaired(book, unpaired, disagreeing, grace, outcome)
    if may_be_over_filled and book.terms is not None:
        _report_excess(book, book.terms, outcome)
    return outcome


def set_aside(book: Book, grace: Grace) -> Outcome:
    """For a book on which `tie_out` failed: nothing is concluded, so its fills wait and its exceptions stand."""
    raised = {fill.id: states.EXCEPTION for fill in book.fills if fill.id in grace.raised}
    return Outcome(raised, {}, [], [], SET_ASIDE_US)


def _match_sources(
    book: Book, fills: list[Fill], outcome: Outcome
) -> tuple[dict[Pairing, list[Fill]], list[Disagreement]]:
    """Ties each source out against each of the other side's, and returns what is left and what disagrees."""
    unpaired, disagreeing, settled = {}, [], set(book.earlier.fills)
    for (firm_name, exchange_name), tolerance in book.venue.pairings.items():
        shown = [fill for fill in fills if fill.source == (firm_name if fill.firm else exchange_name)]
        if len({fill.firm for fill in shown}) == 1:
            unpaired[firm_name, exchange_name] = shown
            continue
        sources = book.venue.source(True, firm_name).settings, book.venue.source(False, exchange_name).settings
        tolerance = prices.widened(tolerance, sources, shown, book.venue.tick_size)
        to_match = [fill for fill in shown if not fill.orphan and fill not in settled]
        groups = book.earlier.groups + match(to_match, tolerance, book.earlier)
        differing = terms.disagreements(groups, *sources, has_others=bool(book.terms and book.terms.filled))
        disagreeing += differing
        in_doubt = {fill for each in differing for fill in each.group.fills}
        grouped = set(in_doubt)
        for group in groups:
            state, match_id = states.OF_SHAPE[group.shape], group.firm[0].id
            for fill in group.fills:
                if fill not in in_doubt:
                    grouped.add(fill)
                    outcome.states.setdefault(fill.id, state)
                    outcome.match_ids.setdefault(fill.id, match_id)
        outcome.groups += groups
        if leg := next((fill for fill in shown if fill.leg and fill in grouped and fill not in in_doubt), None):
            for fill in spreads.shown_by_legs(shown):
                grouped.add(fill)
                outcome.states.setdefault(fill.id, outcome.states[leg.id])
                outcome.match_ids.setdefault(fill.id, outcome.match_ids[leg.id])
        if len(grouped) < len(shown):
            unpaired[firm_name, exchange_name] = [fill for fill in shown if fill not in grouped]
    return unpaired, disagreeing


def _is_overdue(fill: Fill, end_us: int, grace: Grace, outcome: Outcome) -> bool:
    if end_us <= grace.now_us or fill.id in grace.raised:
        outcome.states[fill.id] = states.EXCEPTION
        return True
    outcome.states.setdefault(fill.id, states.WAITING)
    outcome.due_us = min(end_us, outcome.due_us or FOREVER_US)
    return False


def _report_unpaired(
    book: Book, unpaired: dict[Pairing, list[Fill]], disagreeing: list[Disagreement], grace: Grace, outcome: Outcome
) -> None:
    venue, found_causes, overdue_by_pairing, sources = book.venue, set(), [], set()
    for pairing, fills in unpaired.items():
        overdue = [
            fill
            for fill in fills
            for other in venue.owing(fill)
            if other.name == pairing[fill.firm]
            and _is_overdue(fill, venue.grace_end(fill, other, book.amended_us), grace, outcome)
        ]
        if overdue:
            overdue_by_pairing.append(overdue)
            sources.add(pairing[1])
            found_causes |= causes.explain(overdue, book.fills, venue.pairings[pairing])
    disagreeing = [each for each in disagreeing if _has_disagreed_too_long(book, each.group, grace, outcome)]
    found_causes.update(cause for each in disagreeing for cause in each.causes)
    if found_causes:
        valued = views.counted_once(overdue_by_pairing) if overdue_by_pairing else []
        named = [fill for fill in book.fills if outcome.states.get(fill.id) == states.EXCEPTION]
        sources.update(each.group.exchange[0].source for each in disagreeing)
        outcome.findings.append(
            _finding(book, FindingClass.MISSING_PAIR, in_order(found_causes), named, valued, disagreeing, sources)
        )


def _has_disagreed_too_long(book: Book, group: Group, grace: Grace, outcome: Outcome) -> bool:
    """Its fills stand or fall together, as soon as the grace of any of them ends."""
    venue = book.venue
    others = {True: venue.source(False, group.exchange[0].source), False: venue.source(True, group.firm[0].source)}
    end_us = min(venue.grace_end(fill, others[fill.firm], book.amended_us) for fill in group.fills)
    if any(fill.id in grace.raised for fill in group.fills):
        end_us = NEVER_US
    return all([_is_overdue(fill, end_us, grace, outcome) for fill in group.fills])  # noqa: C419


def _report_strays(book: Book, fills: list[Fill], grace: Grace, outcome: Outcome) -> None:
    venue = book.venue
    overdue = [
        fill
        for fill in fills
        if _is_overdue(fill, min(venue.grace_end(fill, other) for other in venue.owing(fill)), grace, outcome)
    ]
    if not overdue:
        return
    for named in [overdue] if book.unknown_id else views.each_fill(overdue):
        found_causes = in_order({Cause(book.unknown_causes[fill.id]) for fill in named})
        finding = _finding(book, FindingClass.UNKNOWN_KEY, found_causes, named, views.counted_once(_by_source(named)))
        subject = book.subject if book.unknown_id else f"{book.subject} {min(fill.id for fill in named)}"
        outcome.findings.append(msgspec.structs.replace(finding, subject=subject))


def _report_excess(book: Book, authorised: overfill.Terms, outcome: Outcome) -> None:
    named: set[Fill] = set()
    largest: dict[bool, list[Fill]] = {}
    settled = set(book.earlier.fills)
    for fills in _by_source([fill for fill in book.fills if not fill.orphan and fill not in settled]):
        excess = overfill.excess(authorised, fills, outcome.groups)
        for fill in fills if book.beyond_key else ():
            if fill.id in book.beyond_key:
                excess[fill] = max(excess.get(fill, 0), book.beyond_key[fill.id])
        if excess := {fill: qty for fill, qty in excess.items() if fill.id not in book.accepted}:
            named.update(excess)
            parts = [msgspec.structs.replace(fill, qty=qty) for fill, qty in excess.items()]
            largest[fills[0].firm] = max(parts, largest.get(fills[0].firm, []), key=gross)
    if named:
        sides = in_order({Cause.FIRM_OVER if firm else Cause.EXCHANGE_OVER for firm in largest})
        by_time = [fill for fill in book.fills if fill in named]
        finding = _finding(
            book, FindingClass.OVER_FILL, sides, by_time, [part for parts in largest.values() for part in parts]
        )
        ends_us = [max(book.venue.grace_end(fill, other) for other in book.venue.owing(fill)) for fill in by_time]
        outcome.findings.append(msgspec.structs.replace(finding, lapses_until_us=min(ends_us)))


def _by_source(fills: list[Fill]) -> list[list[Fill]]:
    by_source = defaultdict(list)
    for fill in fills:
        by_source[fill.firm, fill.source].append(fill)
    return list(by_source.values())


def _finding(
    book: Book,
    kind: FindingClass,
    why: list[Cause],
    named: list[Fill],
    valued: list[Fill],
    disagreeing: Sequence[Disagreement] = (),
    sources: Set[str] = frozenset(),
) -> Finding:
    sources = sources or {fill.source for fill in named if not fill.firm} or {""}
    return Finding(
        kind=kind,
        subject=book.subject,
        book_id=book.id,
        venue=book.venue.name,
        key=None if book.terms is None else book.subject,
        client_order_id=book.client_order_id,
        unknown_id=book.unknown_id,
        causes=why,
        fills=named,
        worth=worth_of(valued, book.symbol, book.currency, disagreeing),
        valued=valued,
        sources=sorted({source_label(book.venue.name, source) for source in sources}),
    )
