"""What each kind of decision would do to the books, or why it cannot be made."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import cached_property, reduce
from typing import Any

from escalation.domain.case_events import Difference
from escalation.domain.decisions import Action, Decision
from escalation.models import Case
from escalation.operations.deciding import adjusting
from escalation.operations.deciding.acting import ActionContext
from escalation.queries import records
from journal.domain.time import DAY_US, from_us, iso
from journal.errors import Refused
from recon.domain import registration
from recon.domain.events import IdKind
from recon.domain.fills import Fill
from recon.domain.findings import Finding, FindingClass, worth_of
from recon.domain.log_events import Directive
from recon.domain.numbers import EXACT, plain
from recon.domain.sources import day_span_us, source_label, trading_day
from recon.models import Book
from recon.operations import ingest
from recon.queries import books, replay, settings


@dataclass
class Effect:
    closes: list[Case] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    particulars: dict[str, Any] = field(default_factory=dict)  # The fields that its kind of event adds.
    store: Callable[[], dict[str, Any]] | None = None  # Returns more particulars.


class Effects:
    """Whatever has to be read is read once, for all the decisions together."""

    def __init__(self, context: ActionContext, decisions: Mapping[int, Decision]) -> None:
        self._context = context
        self._decisions = {case_id: decision for case_id, decision in decisions.items() if case_id in context.cases}

    def of(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        is_over_fill = FindingClass.OVER_FILL in [item.kind for item in (case, *partners)]
        if decision.action != "escalate" and is_over_fill != (decision.action == "close-over-fill"):
            raise Refused("An over-fill can only be closed or escalated." if is_over_fill else "It is no over-fill.")
        involved = [case, *partners]
        # A clearer's line may be of a fill that no record covered, and that is an exception at its own venue.
        on_statements = [item for item in involved if item.statement or item.exchange_fill_ids]
        if len({item.venue for item in (on_statements if any(item.statement for item in involved) else involved)}) > 1:
            raise Refused("Fills of different venues cannot be matched.")
        ways: dict[Action, Callable[[Decision, Case, list[Case]], Effect]] = {
            "match": self._match,
            "link": self._link,
            "register-order": self._register_order,
            "confirm-break": self._confirm_break,
            "write-off": self._write_off,
            "close-over-fill": self._close_over_fill,
            "adjust": self._adjust,
            "escalate": self._escalate,
        }
        return ways[decision.action](decision, case, partners)

    def _match(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        involved = [case, *partners]
        chosen = _chosen(decision, involved)
        if any(chosen.isdisjoint(item.fill_ids) for item in involved):
            raise Refused("A match needs at least one fill from each exception that it names.")
        firm = {fill_id for item in involved for fill_id in item.firm_fill_ids}
        if chosen <= firm or chosen.isdisjoint(firm):
            raise Refused("A match needs fills from both sides.")
        if any(item.statement for item in involved):
            return self._match_on_statement(decision, involved, chosen)
        orders = [item for item in involved if item.key]
        if not orders:
            raise Refused("Register the order that these belong to first.")
        order = orders[0]
        position, cash = case.position, case.cash
        if partners or decision.fill_ids:
            worth = worth_of([self._fills[fill_id] for fill_id in sorted(chosen)], order.symbol, order.currency)
            position, cash = worth.position, worth.cash
        _require_reason(decision, position, cash)
        if len(orders) > 1:
            closed = sorted({each for item in involved for each in self._with_their_matches(chosen, item)})
            return Effect(
                closes=[item for item in involved if chosen.issuperset(item.fill_ids)],
                directives=[Directive("close-across", closed)],
                particulars={"difference": Difference(position, cash)},
            )
        strays = sorted(chosen.difference(order.fill_ids))
        links = [Directive("link", strays, order.key)] if strays else []
        return Effect(
            closes=[item for item in involved if chosen.issuperset(item.fill_ids)],
            directives=[*links, Directive("close", self._with_their_matches(chosen, order))],
            particulars={
                "book_id": order.book_id if strays and chosen.issuperset(case.fill_ids) else None,
                "difference": Difference(position, cash),
            },
        )

    def _match_on_statement(self, decision: Decision, involved: list[Case], chosen: set[int]) -> Effect:
        """It holds for that one record, across its accounts, instruments and days."""
        if len({item.statement for item in involved} - {None}) > 1 or any(
            item.exchange_fill_ids and not item.statement for item in involved
        ):
            raise Refused("A match on a statement can hold the lines of that statement alone.")
        whole = [item for item in involved if chosen.issuperset(item.fill_ids)]
        # An exception that is taken whole stands for its difference, whichever of several like fills that is.
        loose = chosen.difference(*(item.fill_ids for item in whole))
        position, cash = (_total(getattr(item, name) for item in whole) for name in ("position", "cash"))
        if loose:
            worth = worth_of([self._fills[fill_id] for fill_id in sorted(loose)], involved[0].symbol, None)
            position, cash = _total([position, worth.position]), _total([cash, worth.cash])
        _require_reason(decision, position, cash)
        closed = loose.union(*(self._closed_by(item) for item in whole))
        closure = Directive("close-for", sorted(closed), _record_of(next(item for item in involved if item.statement)))
        return Effect(whole, [closure], {"difference": Difference(position, cash)})

    def _closed_by(self, case: Case) -> list[int]:
        if not case.statement:
            return case.fill_ids
        finding = self._statement_findings.get(case.id)
        if finding is None or finding.statement is None:
            raise Refused("Its fills are being matched again. Look at it once more in a moment.")
        return sorted(set(finding.statement.closes))

    @cached_property
    def _statement_findings(self) -> dict[int, Finding]:
        return records.findings_of(case for case in self._context.cases.values() if case.statement)[1]

    def _link(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        if case.kind != FindingClass.UNKNOWN_KEY:
            raise Refused("Only fills with an unknown key can be attached to an order.")
        if not decision.key:
            raise Refused("Say which order the fills belong to.")
        order = self._orders.get((case.venue, decision.key))
        if order is None:
            raise Refused(f"{case.venue} has no order with the key {decision.key}.")
        chosen = _chosen(decision, [case])
        whole = chosen.issuperset(case.fill_ids)
        if decision.alias and not whole:
            raise Refused("An id can only be given to an order together with all of its fills.")
        return Effect(
            closes=[case] if whole else [],
            directives=[Directive("alias" if decision.alias else "link", sorted(chosen), decision.key)],
            particulars={"book_id": order.id if whole else None, "client_order_id": order.client_order_id},
        )

    def _register_order(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        if case.kind != FindingClass.UNKNOWN_KEY:
            raise Refused("These fills already have an order.")
        order = decision.order
        if order is None or not (order_id := order.client_order_id.strip()) or not order_id.isprintable():
            raise Refused("The order needs a client order id.")
        if not order.qty.is_finite() or order.qty <= 0:
            raise Refused("The order needs a quantity above zero.")
        namesakes = books.named(order_id, [IdKind.CLIENT_ORDER], case.venue).filter(is_order=True, symbol=case.symbol)
        if namesakes.filter(last_us__gte=case.first_us - DAY_US, first_us__lte=case.last_us + DAY_US).exists():
            raise Refused(f"{case.venue} already has an order {order_id}. Attach the fills to it instead.")
        sides = {self._fills[fill_id].side for fill_id in case.fill_ids}
        if len(sides) > 1:
            raise Refused("These fills are not all on one side, so they cannot be one order.")
        key = registration.mint_keys(1)[0]
        row = {
            "venue": case.venue,
            "client_order_id": order_id,
            "symbol": case.symbol,
            "side": sides.pop(),
            "qty": plain(order.qty),
            "currency": case.currency,
            "key": key,
            "time": iso(from_us(_start_of_order(case, order_id))),
        }
        text = io.StringIO()
        csv.writer(text).writerows([row.keys(), row.values()])
        name = f"order registered for exception {case.id}"

        def store() -> dict[str, Any]:
            item = ingest.open_input(io.BytesIO(text.getvalue().encode()), name, "orders")
            batch = ingest.store([item], self._context.actor.name, complete=True).receipts[0].batch
            if not batch.details["orders"]:
                raise Refused("That order cannot be stored: check its id and quantity.")
            return {"batch_id": batch.id}

        return Effect([case], [Directive("alias", case.fill_ids, key)], particulars={"key": key}, store=store)

    def _confirm_break(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        if case.break_reason:
            raise Refused("It is already a confirmed break.")
        due_at = self._context.now + timedelta(minutes=self._context.policy.correction_minutes)
        return Effect(particulars={"correct_by": due_at, "was_due_at": case.due_at, "was_escalated": case.escalated})

    def _adjust(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        involved = [case, *partners]
        booked = adjusting.directives(decision, involved)
        return Effect(involved if decision.qty in (None, case.position) else [], booked)

    def _write_off(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        if case.is_position:
            return self._adjust(decision, case, partners)
        if case.statement:
            return Effect([case], [Directive("close-for", self._closed_by(case), _record_of(case))])
        closure = Directive("close", self._with_their_matches(set(case.fill_ids), case))
        return Effect([case], [closure])

    def _close_over_fill(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        return Effect([case], [Directive("accept", case.fill_ids)])

    def _escalate(self, decision: Decision, case: Case, partners: list[Case]) -> Effect:
        if case.escalated:
            raise Refused("It is already with the supervisors.")
        return Effect()

    def _with_their_matches(self, fill_ids: set[int], case: Case) -> list[int]:
        """A fill that one source lacks may be matched in another. Closing it alone would strand its partner there."""
        groups = self._match_ids.get(case.book_id, {})
        shared = {groups[fill_id] for fill_id in fill_ids if groups.get(fill_id)}
        return sorted(
            fill_ids.union(fill_id for fill_id in groups if groups[fill_id] in shared) if shared else fill_ids
        )

    @cached_property
    def _match_ids(self) -> dict[int, dict[int, int]]:
        return books.match_ids({case.book_id for case in self._context.cases.values()})

    @cached_property
    def _fills(self) -> dict[int, Fill]:
        cases = self._context.cases
        book_ids = {
            cases[case_id].book_id
            for own_id, decision in self._decisions.items()
            if decision.with_ids or decision.fill_ids or decision.order
            for case_id in (own_id, *decision.with_ids)
            if case_id in cases
        }
        named = [fill_id for case in cases.values() if case.book_id in book_ids for fill_id in case.fill_ids]
        return {fill.id: fill for fill in replay.book_set(book_ids).fills_among(named)}

    @cached_property
    def _orders(self) -> dict[tuple[str, str], Book]:
        cases = self._context.cases
        return books.orders_with_keys(
            (cases[case_id].venue, decision.key) for case_id, decision in self._decisions.items() if decision.key
        )


def _record_of(case: Case) -> str:
    return source_label(case.venue, case.statement or "")


def _require_reason(decision: Decision, position: Decimal, cash: Decimal) -> None:
    if (position or cash) and not decision.reason:
        raise Refused("The two sides differ, so the match needs a reason code.")


def _total(amounts: Iterable[Decimal]) -> Decimal:
    return reduce(EXACT.add, amounts, Decimal(0))


def _start_of_order(case: Case, order_id: str) -> int:
    """Nobody knows when a missing order was placed, and these fills may be a summary of earlier ones.

    So it is in force from the start of their trading day, or from any earlier fill that is waiting under its id.
    """
    venue = settings.in_force().venue(case.venue)
    day_start_us, _ = day_span_us(trading_day(case.first_us, venue), venue)
    namesakes = books.named(order_id, venue=case.venue).filter(is_order=False, first_us__gte=case.first_us - DAY_US)
    return min(day_start_us, case.first_us, *namesakes.values_list("first_us", flat=True))


def _chosen(decision: Decision, involved: list[Case]) -> set[int]:
    named = {fill_id for case in involved for fill_id in case.fill_ids}
    if strangers := set(decision.fill_ids) - named:
        raise Refused(f"Fill {min(strangers)} is not one of the fills in question.")
    return set(decision.fill_ids) or named
