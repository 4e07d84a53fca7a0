"""What a counterparty is told of a break. Only what is listed here leaves the firm: no note, owner or suggestion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal, localcontext

from journal.domain.words import words
from recon.domain.findings import Cause
from recon.domain.numbers import EXACT, plain

_AVERAGE = Context(prec=15)  # As many digits as a spreadsheet keeps.
# To be read by the other side, so "we" are the firm.
_DIFFERENCES: dict[str, str] = {
    Cause.NO_EXCHANGE_FILL: "Missing from your record",
    Cause.NO_FIRM_FILL: "Missing from our record",
    Cause.SETTLE_DATE: "Settlement date",
    Cause.OMITTED: "One version of a record omits it",
    Cause.CONFLICTING_DUPLICATE: "One id is given to different trades",
    Cause.ORPHAN_CORRECTION: "A bust or correction names no known trade",
    Cause.AMBIGUOUS: "It could belong to more than one of our orders",
    Cause.NO_IDENTIFIER: "It names no order",
    Cause.UNREGISTERED: "We cannot find its order",
    Cause.EXCHANGE_OVER: "Your record shows more than was ordered",
}


@dataclass(frozen=True)
class Line:
    """One row of either side, as that side wrote it."""

    is_ours: bool
    action: str
    exec_id: str | None
    ref_exec_id: str | None
    venue_order_id: str | None
    client_order_id: str | None
    account: str | None
    symbol: str | None
    side: str | None
    qty: Decimal
    price: Decimal
    currency: str | None
    fee: Decimal | None
    fee_currency: str | None
    settle_date: date | None
    trade_date: date
    time: str | None  # A statement may give only the date.


@dataclass(frozen=True)
class Holding:
    ours: Decimal
    theirs: Decimal
    unexplained: Decimal  # Theirs less ours, less what breaks on trades account for.


@dataclass(frozen=True)
class Break:
    id: int
    causes: Sequence[str]
    trade_date: date
    account: str | None
    symbol: str
    side: str | None
    lines: Sequence[Line]
    holding: Holding | None  # For a difference in positions, which has no lines.


_FIGURES = (
    "quantity",
    "average price",
    "first time",
    "currency",
    "fees",
    "account",
    "side",
    "symbol",
    "trade date",
    "settlement date",
)
BREAK_COLUMNS = (
    *("Break", "Trade date", "Account", "Symbol", "Side", "What differs"),
    *(f"{whose} {name}" for name in _FIGURES[:2] for whose in ("Our", "Your")),
    *("Your trade ids", "Your order ids", "Our order ids"),
    *(f"{whose} {name}" for name in _FIGURES[2:] for whose in ("Our", "Your")),
)
LINE_COLUMNS = (
    *("Break", "Record", "Type", "Trade date", "Time (UTC)", "Account", "Symbol", "Side", "Quantity", "Price"),
    *("Currency", "Fees", "Fee currency", "Settlement date", "Trade id", "Your order id", "Our order id"),
)
NUMBERS = (
    *("Break", "Quantity", "Price", "Fees"),
    *(f"{whose} {name}" for name in ("quantity", "average price", "fees") for whose in ("Our", "Your")),
)
TIMES = ("Time (UTC)",)


def summary(each: Break) -> dict[str, str | None]:
    ours, theirs = ([line for line in each.lines if line.is_ours == wanted] for wanted in (True, False))
    our, your = _figures(ours), _figures(theirs)
    differs = "; ".join(_DIFFERENCES.get(cause) or words(cause) for cause in each.causes if cause != Cause.FIRM_OVER)
    if held := each.holding:
        our["quantity"], your["quantity"] = plain(held.ours), plain(held.theirs)
        differs = f"Position held: a difference of {plain(held.unexplained)} that no break on a trade explains"
    return {
        "Break": str(each.id),
        "Trade date": each.trade_date.isoformat(),
        "Account": your["account"] or each.account or our["account"],
        "Symbol": your["symbol"] or each.symbol,
        "Side": each.side or our["side"] or your["side"],
        "What differs": differs,
        "Your trade ids": _distinct(line.exec_id for line in theirs),
        "Your order ids": _distinct(line.venue_order_id for line in theirs),
        "Our order ids": _distinct(line.client_order_id for line in ours or theirs),
        **{f"{whose} {name}": figures[name] for whose, figures in (("Our", our), ("Your", your)) for name in _FIGURES},
    }


def detail(each: Break) -> Iterable[tuple[str | None, ...]]:
    for line in sorted(each.lines, key=lambda line: (not line.is_ours, line.trade_date, line.time or "")):
        kind = "Trade" if line.action == "new" else f"{words(line.action)} {line.ref_exec_id}"
        when = (line.trade_date.isoformat(), line.time)
        traded = (line.account, line.symbol, line.side, plain(line.qty), plain(line.price), line.currency)
        terms = (None if line.fee is None else plain(line.fee), line.fee_currency, _distinct([line.settle_date]))
        # On our row, a venue's order id may be that of another venue than the one that is asked.
        ids = (line.exec_id, None if line.is_ours else line.venue_order_id, line.client_order_id)
        yield str(each.id), "Ours" if line.is_ours else "Yours", kind, *when, *traded, *terms, *ids


def _figures(lines: Sequence[Line]) -> dict[str, str | None]:
    """Rows of different instruments, sides or currencies are not added up: the sheet of trades has each."""
    traded = [line for line in lines if line.action != "bust"]
    fees = [line for line in traded if line.fee is not None]
    is_alike = len({(line.symbol, line.side, line.currency) for line in traded}) == 1
    with localcontext(EXACT):
        qty = sum((line.qty for line in traded), Decimal(0))
        notional = sum((line.qty * line.price for line in traded), Decimal(0))
        fee = sum((line.fee or Decimal(0) for line in fees), Decimal(0))
    prices = {line.price for line in traded}
    average = prices.pop() if len(prices) == 1 else _AVERAGE.divide(notional, qty) if qty else None
    return {
        "quantity": plain(qty) if is_alike else None,
        "average price": plain(average) if is_alike and average is not None else None,
        "first time": min((line.time for line in lines if line.time), default=None),
        "currency": _distinct(line.currency for line in lines),
        "fees": plain(fee) if len({line.fee_currency for line in fees}) == 1 else None,
        "account": _distinct(line.account for line in lines),
        "side": _distinct(line.side for line in lines),
        "symbol": _distinct(line.symbol for line in lines),
        "trade date": _distinct(line.trade_date for line in lines),
        "settlement date": _distinct(line.settle_date for line in lines),
    }


def _distinct(values: Iterable[object]) -> str | None:
    return ", ".join(dict.fromkeys(str(value) for value in values if value)) or None
