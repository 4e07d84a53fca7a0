"""One plain sentence on what disagrees, and by how much."""

from collections.abc import Callable

from django.utils.text import get_text_list

from escalation.domain.alignment import Line
from escalation.models import Case
from escalation.queries import positions
from recon.domain.fills import Fill, notional, total_qty, window
from recon.domain.findings import FindingClass
from recon.domain.numbers import from_units, to_units
from workbench.kit import formats
from workbench.positions import wording as position_wording
from workbench.review import terms

_ASPECTS = ("price", "quantity", "time", "side", "instrument", "currency", "account", "fee", "settle-date")
_UNKNOWN = {
    "unregistered": "under the order id {}, which no registered order has",
    "ambiguous": "under the order id {}, which points to no single order",
    "no-identifier": "with no order id at all",
}


def about(case: Case, lines: list[Line], named: list[Fill]) -> str:
    firm, exchange = [fill for fill in named if fill.firm], [fill for fill in named if not fill.firm]
    if case.is_position:
        return position_wording.about(case, positions.position_of(case))
    if not named:
        return "Its fills came in a file that has since been withdrawn."
    if case.kind == FindingClass.OVER_FILL:
        who = "Both records show" if firm and exchange else "Our books show" if firm else f"{case.venue} shows"
        traded = "bought" if named[0].side == "buy" else "sold"
        excess = f"{formats.exact(case.qty)} {case.symbol} {traded}"
        return f"{who} {excess} beyond what order {case.client_order_id or case.key} authorised, worth {_value(case)}."
    who = "We booked" if firm else f"{case.venue} reports"
    if case.kind == FindingClass.UNKNOWN_KEY:
        return f"{who} {trade(named)} {_UNKNOWN[case.causes[0]].format(case.unknown_id)}."
    if orphans := [fill for fill in named if fill.orphan]:
        sender = "Our books hold" if orphans[0].firm else f"{case.venue} sent"
        what = "a bust" if orphans[0].orphan == "bust" else "a correction"
        rest = f", and {len(named) - 1} more fills are unpaired" if len(named) > 1 else ""
        return f"{sender} {what} ({orphans[0].exec_id}) that names no single earlier fill{rest}."
    if not (firm and exchange):
        lack = f"{case.venue} has no record of it" if firm else "we have not booked it"
        reused = f" Its exec id, {named[0].exec_id}, was also sent with other figures." * (
            "conflicting-duplicate" in case.causes
        )
        return f"{who} {trade(named)}, and {lack}.{reused}"
    if differing := terms.differences(case, firm, exchange):
        return f"We and {case.venue} both have {trade(firm)}, but {differing}."
    pairs = [line for line in lines if line.in_question]
    if len(pairs) == 1 and len(pairs[0].differs) == 1:
        return _one_difference(case, firm[0], exchange[0], pairs[0].differs[0])
    if all(line.differs == ["price"] for line in pairs):
        widest = max(abs(line.fills[0].price - line.fills[1].price) for line in pairs)
        in_all = f"or {_cash(case)} in all" if case.cash else "although the errors cancel out"
        fills = f"{len(pairs)} fills in {case.symbol}"
        return f"{case.venue} reports other prices than we booked for {fills}: by up to {_price(widest)}, {in_all}."
    aspects = [cause for cause in case.causes if cause in _ASPECTS]
    if aspects == ["time"] and trade(firm) == trade(exchange):
        return f"We booked {trade(firm)}, but {case.venue} reports {_lag(firm[0], exchange[0])}."
    how = (
        f"they differ in {get_text_list([aspect.replace('settle-', 'settlement ') for aspect in aspects], 'and')}"
        if aspects
        else "they do not pair up"
    )
    if case.cash and set(aspects) <= {"price", "quantity"}:
        how += f", by {_cash(case)} in all"
    return f"We booked {trade(firm)}, but {case.venue} reports {trade(exchange)}: {how}."


def _one_difference(case: Case, ours: Fill, theirs: Fill, aspect: str) -> str:
    def gap(show: Callable[[int], str], own: int, other: int, more: str, less: str) -> str:
        return f"{show(other)}: {show(abs(other - own))} {more if other > own else less}, or {_cash(case)} in all"

    theirs_is = {
        "price": gap(_price, ours.price, theirs.price, "higher", "lower"),
        "quantity": gap(_qty, ours.qty, theirs.qty, "more", "fewer"),
        "time": _lag(ours, theirs),
        "side": f"it as a {theirs.side}",
        "instrument": f"it in {theirs.symbol}",
        "currency": f"it in {theirs.currency}, not {ours.currency}",
    }
    return f"We booked {trade([ours])}, but {case.venue} reports {theirs_is[aspect]}."


def _lag(ours: Fill, theirs: Fill) -> str:
    lag_us = theirs.valid_us - ours.valid_us
    apart = f"{formats.duration(abs(lag_us))} {'later' if lag_us > 0 else 'earlier'}"
    return f"it {apart}, and the window is {formats.duration(window(ours, theirs))}"


def trade(fills: list[Fill]) -> str:
    if len({(fill.source, fill.firm) for fill in fills}) > 1:
        return trade([fill for fill in fills if fill.source == fills[0].source])  # Sources are never added up.
    first, qty = fills[0], total_qty(fills)
    if len({(fill.symbol, fill.side, fill.currency) for fill in fills}) > 1:
        return f"{len(fills)} fills in {' and '.join(sorted({fill.symbol for fill in fills}))}"
    what = f"a {first.side} of {_qty(qty)} {first.symbol}"
    if len({fill.price for fill in fills}) > 1 and qty:
        places = min(8, max(fill.decimals for fill in fills) + 2)
        average = to_units(round(from_units(notional(fills) // qty), places))
        return f"{what} in {len(fills)} fills at an average of {_price(average)}"
    return f"{what} at {_price(first.price)}" + (f" in {len(fills)} fills" if len(fills) > 1 else "")


def _qty(units: int) -> str:
    return formats.exact(from_units(units))


def _price(units: int) -> str:
    return formats.price(from_units(units))


def _value(case: Case) -> str:
    return f"{formats.money(case.value)} {case.currency or ''}".strip()


def _cash(case: Case) -> str:
    return f"{formats.money(case.cash.copy_abs())} {case.currency or ''}".strip()
