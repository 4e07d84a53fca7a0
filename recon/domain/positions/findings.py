"""A difference in a position, as a finding. It has no fills and no book."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from journal.domain.time import to_us
from recon.domain.book import FOREVER_US
from recon.domain.fills import Fill
from recon.domain.findings import Cause, Finding, FindingClass, Worth
from recon.domain.numbers import from_notional, from_units
from recon.domain.value import value_of


class PositionFinding(Finding, frozen=True, kw_only=True):
    held_in: str | None
    day: date
    first_us: int  # The noon of the day on which it first differed.

    @property
    def account(self) -> str | None:
        return self.held_in

    @property
    def trade_date(self) -> date:
        return self.day

    @property
    def span_us(self) -> tuple[int, int]:
        return self.first_us, _noon_us(self.day)


def _noon_us(day: date) -> int:
    return to_us(datetime.combine(day, time(12), UTC))


def book_id_of(position_id: int) -> int:
    """Exceptions are filed by book. A position's is one that no order can have."""
    return -position_id


def of_line(line: dict[str, Any], open_since_us: int | None) -> PositionFinding:
    is_priced = line["price"] is not None
    rest, price = line["rest"], line["price"] or 0
    held = Fill(0, False, "", None, line["symbol"], "buy", None, abs(rest), price, 0, 0, 0, 0, 0, 0, True, False, None)
    held.multiplier, held.valuation = line["multiplier"], line["valuation"]
    worth = Worth(
        symbol=line["symbol"],
        # With no price it has no value in any currency, and so counts as above every threshold.
        currency=line["currency"] if is_priced else None,
        qty=from_units(abs(rest)),
        price=from_units(price),
        value=from_notional(abs(value_of(held))),
        position=from_units(rest),
        cash=Decimal(0),
        multiplier=from_units(line["multiplier"]),
        valuation=line["valuation"],
    )
    return PositionFinding(
        kind=FindingClass.MISSING_PAIR,
        subject=" ".join(filter(None, ["position", line["account"], line["symbol"]])),
        book_id=book_id_of(line["id"]),
        venue=line["clearer"],
        key=None,
        client_order_id=None,
        unknown_id=None,
        causes=[Cause.POSITION],
        fills=[],
        worth=worth,
        sources=[line["clearer"]],
        held_in=line["account"] or None,
        day=line["date"],
        first_us=min(open_since_us or FOREVER_US, _noon_us(line["date"])),
    )
