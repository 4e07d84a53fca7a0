"""What the engine found about an exception. Later fills can change any of it."""

from datetime import date
from decimal import Decimal
from typing import Any

import msgspec

from recon.domain.fills import Valuation
from recon.domain.findings import Finding


class Facts(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """To add a fact, give it a default here, a value in `facts_of`, and a column on `Case` with the same default."""

    book_id: int
    client_order_id: str | None
    causes: list[str]
    firm_fill_ids: list[int]
    exchange_fill_ids: list[int]
    firm_exec_ids: list[str]
    exchange_exec_ids: list[str]
    first_us: int
    last_us: int
    symbol: str
    currency: str | None
    qty: Decimal
    price: Decimal
    value: Decimal
    position: Decimal
    cash: Decimal
    multiplier: Decimal = Decimal(1)
    valuation: str = Valuation.PRICED.value
    other_positions: dict[str, str] = {}
    side: str | None = None
    account: str | None = None
    trade_date: date | None = None
    sources: list[str] | None = None  # The records that differ from the firm's.
    statement: str | None = None  # The source with no order ids, if its scope is that record's day and not an order.
    all_legs: bool | None = None


# An exception that an earlier release raised has null for each of these.
_ADDED_LATER = {field.name for field in msgspec.structs.fields(Facts) if field.default is None}


def facts_of(finding: Finding) -> Facts:
    firm = [fill for fill in finding.fills if fill.firm]
    exchange = [fill for fill in finding.fills if not fill.firm]
    return Facts(
        **msgspec.structs.asdict(finding.worth),
        book_id=finding.book_id,
        client_order_id=finding.client_order_id,
        causes=list(finding.causes),
        firm_fill_ids=[fill.id for fill in firm],
        exchange_fill_ids=[fill.id for fill in exchange],
        firm_exec_ids=[fill.exec_id for fill in firm if fill.exec_id],
        exchange_exec_ids=[fill.exec_id for fill in exchange if fill.exec_id],
        first_us=finding.span_us[0],
        last_us=finding.span_us[1],
        side=finding.side,
        account=finding.account,
        trade_date=finding.trade_date,
        sources=finding.sources,
        statement=finding.statement.source if finding.statement else None,
        all_legs=all([fill.leg for fill in finding.fills]),  # noqa: C419
    )


def changed_facts(case: object, finding: Finding) -> dict[str, Any]:
    """What a finding says that its exception does not. Facts that were never stated are no change by themselves."""
    found = msgspec.structs.asdict(facts_of(finding))
    changed = {name: value for name, value in found.items() if getattr(case, name) != value}
    never_stated = (name in _ADDED_LATER and getattr(case, name) is None for name in changed)
    return {} if all(never_stated) else changed
