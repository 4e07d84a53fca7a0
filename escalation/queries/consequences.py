"""What attaching fills to an order did to its other exceptions, so that an undo can take that back."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q

from escalation.domain.state import Resolution, Status
from escalation.models import Case
from escalation.queries import cases, history
from escalation.queries.history import StandingDecision
from journal.domain.time import to_us
from recon.domain.findings import FindingClass
from recon.queries import books


class Consequences:
    """Whatever has to be read is read once, for all the decisions together."""

    def __init__(self, decisions: Iterable[StandingDecision]) -> None:
        attaching = [decision for decision in decisions if _orders_of(decision)]
        self._by_order: dict[tuple[str, str], list[Case]] = defaultdict(list)
        if not attaching:
            return
        orders = books.orders_with_keys(order for decision in attaching for order in _orders_of(decision))
        order_of_book = {book.id: order for order, book in orders.items()}
        # An unknown key's own book is gone once its fills have found an order.
        order_of_fill = {
            fill_id: order_of_book[book_id]
            for book_id, fill_ids in books.match_ids(order_of_book).items()
            for fill_id in fill_ids
        }
        changed_since = Case.objects.filter(
            Q(resolution=Resolution.RULE) | Q(status=Status.OPEN, kind=FindingClass.OVER_FILL),
            Q(book_id__in=list(order_of_book)) | Q(kind=FindingClass.UNKNOWN_KEY),
            venue__in={venue for venue, _ in orders},
            version__gt=min(entry.seq for entry, _ in attaching),
        )
        for case in changed_since.order_by("id"):
            if order := order_of_book.get(case.book_id) or order_of_fill.get(case.fill_ids[0]):
                self._by_order[order].append(case)

    def closed_by(self, decision: StandingDecision) -> list[Case]:
        """Those that were open when it was made, and that a rule has since closed."""
        entry = decision.entry
        return [
            case
            for case in self._at_orders_of(decision)
            if case.status == Status.RESOLVED and case.raised_at < entry.at and case.version > entry.seq
        ]

    def over_fills_raised_by(self, decision: StandingDecision) -> list[Case]:
        """Those that no later fill or order row can account for, and that nobody has judged."""
        entry = decision.entry
        return [
            case
            for case in self._at_orders_of(decision)
            if case.status == Status.OPEN
            and (case.known_us or 0) <= to_us(entry.at) < to_us(case.raised_at)
            and cases.has_only_fills_known_at(case, entry.seq)
            and not history.standing_decisions([case.id])
        ]

    def _at_orders_of(self, decision: StandingDecision) -> list[Case]:
        return [case for order in _orders_of(decision) for case in self._by_order[order]]


def _orders_of(decision: StandingDecision) -> set[tuple[str, str]]:
    event = decision.event
    return {(event.at_stake.venue, directive.key) for directive in event.directives if directive.key}
