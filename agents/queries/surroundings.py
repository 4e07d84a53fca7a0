"""Answers an agent's look-ups. Each reads a bounded number of rows, and none shows an over-fill's exception."""

from collections.abc import Callable
from typing import Any

import msgspec
from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import Abs, Greatest

from agents.domain.briefs import bounded
from agents.domain.look_ups import MOST_ROWS, Question, What
from agents.queries import briefs
from escalation.models import Case
from escalation.queries import cases
from journal import queries
from journal.domain.time import DAY_US, SECOND_US, from_us, iso
from recon.domain.findings import FindingClass
from recon.domain.instruments.directory import Description
from recon.domain.numbers import plain
from recon.domain.settings import FIRM
from recon.domain.states import DUPLICATE, VOID
from recon.models import Book, Placement, Position
from recon.queries.stored import View

_MOST_BOOKS = 200
_FILL_FIELDS = (
    "id",
    "source_side",
    "exec_id",
    "client_order_id",
    "venue_order_id",
    "symbol",
    "side",
    "currency",
    "account",
)


def answer(case: Case, question: Question) -> dict[str, Any]:
    with queries.snapshot():
        return _ANSWERS[question.what](case, question)


def _fills(case: Case, question: Question) -> dict[str, Any]:
    first_us, last_us = _span(case, question)
    book_ids = list(_books_near(case, question).values_list("id", flat=True)[: _MOST_BOOKS + 1])
    near = Placement.objects.filter(book_id__in=book_ids[:_MOST_BOOKS], fill__valid_us__range=(first_us, last_us))
    nearest = near.select_related("fill").order_by(Abs(F("fill__valid_us") - case.first_us), "fill_id")
    named = {fill_id: other.id for other in _open_in(book_ids) for fill_id in other.fill_ids}
    rows = [
        {
            **{name: getattr(place.fill, name) for name in _FILL_FIELDS},
            "qty": plain(place.fill.qty),
            "price": plain(place.fill.price),
            "time": iso(place.fill.valid_time),
            "state": place.state,
            "exception_id": named.get(place.fill_id),
        }
        for place in nearest[: MOST_ROWS + 1]
    ]
    return _listed(rows, has_more=len(book_ids) > _MOST_BOOKS)


def _orders(case: Case, question: Question) -> dict[str, Any]:
    shown = ("client_order_id", "symbol", "side")
    orders = _books_near(case, question).filter(is_order=True).values("id", "first_us", "last_us", *shown)
    found = list(orders[: MOST_ROWS + 1])
    exception_ids = {other.book_id: other.id for other in _open_in([order["id"] for order in found])}
    return _listed(
        [
            {name: order[name] for name in shown}
            | {"from": iso(from_us(order["first_us"])), "to": iso(from_us(order["last_us"]))}
            | {"exception_id": exception_ids.get(order["id"])}
            for order in found
        ]
    )


def _instrument(case: Case, question: Question) -> dict[str, Any]:
    view = View.at()
    asked = Description(question.symbol or case.symbol, from_us(case.first_us).year, case.venue)
    identity, listed = view.reference.directory.identify(asked), view.settings.instruments
    return {
        "symbol": bounded(identity.name),
        "multiplier": None if identity.valuation == "unknown" else plain(identity.multiplier),
        "valuation": identity.valuation.value,
        "in_table": msgspec.to_builtins(listed.get(identity.name)),
    }


def _position(case: Case, question: Question) -> dict[str, Any]:
    symbol, day_us = question.symbol or case.symbol, case.first_us // DAY_US * DAY_US
    orders = Book.objects.filter(symbol=symbol, is_order=True, last_us__gte=day_us, first_us__lt=day_us + DAY_US)
    traded = Placement.objects.filter(
        book__in=orders, fill__source_side=FIRM, fill__valid_us__range=(day_us, day_us + DAY_US - 1)
    ).exclude(letter__in=(DUPLICATE, VOID))
    by_side = dict(traded.values_list("fill__side").annotate(Sum("fill__qty")).order_by())
    held = [
        {"clearer": bounded(each.clearer), "account": bounded(each.account), "date": each.date.isoformat()}
        | {name: plain(getattr(each, name)) for name in ("ours", "theirs", "explained", "rest")}
        for each in Position.objects.filter(symbol=symbol).order_by("clearer", "account")[:MOST_ROWS]
    ]
    bought, sold = (plain(by_side.get(side, 0)) for side in ("buy", "sell"))
    return {"symbol": bounded(symbol), "bought": bought, "sold": sold, **({"held": held} if held else {})}


def _precedents(case: Case, question: Question) -> dict[str, Any]:
    alike = briefs.decided_by_people().filter(kind=case.kind, causes__overlap=case.causes)
    found = alike.filter(Q(symbol=question.symbol) if question.symbol else Q(venue=case.venue))
    return _listed(
        [
            briefs.precedent(other)
            | {"venue": other.venue, "causes": other.causes, "value": plain(other.value), "currency": other.currency}
            for other in found[: MOST_ROWS + 1]
        ]
    )


def _span(case: Case, question: Question) -> tuple[int, int]:
    reach_us = question.minutes * 60 * SECOND_US
    return case.first_us - reach_us, case.last_us + reach_us


def _books_near(case: Case, question: Question) -> QuerySet[Book]:
    first_us, last_us = _span(case, question)
    near = Book.objects.filter(venue=case.venue, last_us__gte=first_us, first_us__lte=last_us)
    if question.symbol != "*":
        symbol = question.symbol or case.symbol
        # The book of an unknown id has no symbol of its own.
        strays = cases.still_open().filter(venue=case.venue, symbol=symbol, kind=FindingClass.UNKNOWN_KEY)
        near = near.filter(Q(symbol=symbol) | Q(id__in=strays.values("book_id")))
    return near.order_by(Greatest(F("first_us") - case.last_us, case.first_us - F("last_us"), 0), "id")


def _open_in(book_ids: list[int]) -> QuerySet[Case]:
    return cases.still_open().filter(book_id__in=book_ids).exclude(kind=FindingClass.OVER_FILL)


def _listed(rows: list[dict[str, Any]], has_more: bool = False) -> dict[str, Any]:
    shown = [{name: bounded(value) for name, value in row.items()} for row in rows[:MOST_ROWS]]
    return {"rows": shown, "more": has_more or len(rows) > MOST_ROWS}


_ANSWERS: dict[What, Callable[[Case, Question], dict[str, Any]]] = {
    "fills": _fills,
    "orders": _orders,
    "instrument": _instrument,
    "position": _position,
    "precedents": _precedents,
}
