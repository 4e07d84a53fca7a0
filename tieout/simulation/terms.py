"""Fills that agree in quantity, price and time, and in something else do not."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

from tieout.simulation import shapes
from tieout.simulation.breaks import Plant, begin, broken
from tieout.simulation.desk import ACCOUNTS, Desk
from tieout.simulation.market import BONDS, CME, NASDAQ, OPTIONS, VENUES, Venue
from tieout.simulation.ticket import Fill, Ticket
from tieout.simulation.truth import Case


def _pair_at(desk: Desk, venues: Sequence[Venue]) -> tuple[Ticket, Fill, Fill]:
    ticket = begin(desk, venues, unique_ids=True)
    (firm,), (exchange,) = shapes.one_to_one(ticket)
    return ticket, firm, exchange


def wrong_account(desk: Desk) -> list[Case]:
    ticket, firm, exchange = _pair_at(desk, VENUES)
    exchange.account = desk.random.choice([account for account in ACCOUNTS if account != ticket.account])
    return broken(ticket, [firm, exchange], "account")


def wrong_fee(desk: Desk) -> list[Case]:
    ticket, firm, exchange = _pair_at(desk, (NASDAQ, CME, OPTIONS))
    exchange.overcharge = Decimal(desk.random.choice((1, 25, 1_998)))
    return broken(ticket, [firm, exchange], "fee")


def wrong_settle_date(desk: Desk) -> list[Case]:
    ticket, firm, exchange = _pair_at(desk, (BONDS,))
    exchange.settles_late_by = timedelta(days=desk.random.choice((1, 28)))
    return broken(ticket, [firm, exchange], "settle-date")


def wrong_series(desk: Desk) -> list[Case]:
    """The venue has the put where the firm has the call, or the other way round."""
    ticket, firm, exchange = _pair_at(desk, (OPTIONS,))
    before, right, strike = exchange.symbol[:-9], exchange.symbol[-9], exchange.symbol[-8:]
    exchange.symbol = f"{before}{'P' if right == 'C' else 'C'}{strike}"
    return broken(ticket, [firm, exchange], "instrument")


TERM_BREAKS: tuple[Plant, ...] = (wrong_account, wrong_fee, wrong_settle_date, wrong_series)
