"""Rules for fills that two sources write differently. Each only proposes a reading: the matcher has the last word."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from escalation.domain.gate import spreads, units
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.proposals import Reading
from escalation.domain.gate.symbols import spelled_alike
from journal.domain.time import HOUR_US
from recon.domain import terms as other_terms
from recon.domain.fills import Fill, Valuation, gross, notional, total_qty
from recon.domain.groups import Group, Tolerance
from recon.domain.instruments.directory import OFTEN_IN_MINOR_UNITS
from recon.domain.matching import match
from recon.domain.numbers import EXACT, PLACES, from_units, plain, same, unit
from recon.domain.settings import EXCHANGE, FIRM

_MOST_HOURS = 14
_COARSEST_ROUNDING = Fraction(1, 200)  # Of the price.
_ON_EVERY_FILL = ("symbol", "hour-shift")


class _Sides(msgspec.Struct, frozen=True):
    firm: list[Fill]
    exchange: list[Fill]


_Step = tuple[Reading, _Sides] | None


def explain(file: CaseFile) -> list[Reading]:
    """The readings under which every fill in question ties out, or none."""
    if file.is_stray or any(fill.orphan for fill in file.fills):
        return []
    sides = _Sides([fill for fill in file.fills if fill.firm], [fill for fill in file.fills if not fill.firm])
    if spread := spreads.assemble(file):
        return [spread]
    if not (sides.firm and sides.exchange):
        return []
    readings = []
    for rule in _RULES:
        if step := rule(file, sides):
            readings.append(step[0])
            sides = step[1]
    if readings and _groups(file, sides) is not None:
        return readings
    rounding = _rounded_average(file, sides)
    return [*readings, rounding] if rounding else []


def ties_out_as_one_instrument(file: CaseFile) -> bool:
    """Whether nothing would be left if each side's one symbol were a name of the other's."""
    firm, exchange = ([fill for fill in file.fills if fill.firm is side] for side in (True, False))
    if any(len({fill.symbol for fill in side}) != 1 for side in (firm, exchange)):
        return False
    return _groups(file, _Sides(firm, [replace(fill, symbol=firm[0].symbol) for fill in exchange])) is not None


def doubt(file: CaseFile, readings: list[Reading]) -> str | None:
    """Why these readings fall short of proof, if they do."""
    if not _is_whole_order(file) and any(reading.rule in _ON_EVERY_FILL for reading in readings):
        return "the order's other fills tie out as they are written"
    return "the order is also over-filled" if file.over_filled else None


def _groups(file: CaseFile, sides: _Sides, average: int = 0) -> list[Group] | None:
    """The matcher's groups, if they leave no fill over and agree in their other terms."""
    groups = []
    for (firm_name, exchange_name), tolerance in file.book.venue.pairings.items():
        firm = [fill for fill in sides.firm if fill.source == firm_name]
        exchange = [fill for fill in sides.exchange if fill.source == exchange_name]
        if firm and exchange:
            looser = Tolerance(tolerance.qty, tolerance.price, max(average, tolerance.average))
            found = match(sorted(firm + exchange, key=attrgetter("valid_us")), looser)
            if other_terms.at_venue(found, file.book.venue):
                return None
            groups += found
    grouped = {fill.id for group in groups for fill in group.fills}
    return groups if grouped == file.fill_ids else None


def _symbol(file: CaseFile, sides: _Sides) -> _Step:
    ours, theirs = ({fill.symbol for fill in side} for side in (sides.firm, sides.exchange))
    if ours == theirs or len(ours) > 1 or len(theirs) > 1:
        return None
    our_symbol, their_symbol = ours.pop(), theirs.pop()
    if not spelled_alike(our_symbol, their_symbol):
        return None
    firm_differs = their_symbol == file.book.symbol
    odd, usual = (our_symbol, their_symbol) if firm_differs else (their_symbol, our_symbol)
    reading = Reading("symbol", f"{odd} is a spelling of {usual}", _terms(firm_differs, written=odd, meant=usual))
    return reading, _changed(sides, firm_differs, lambda fill: replace(fill, symbol=usual))


def _price_scale(file: CaseFile, sides: _Sides) -> _Step:
    for firm, mine, others in ((False, sides.exchange, sides.firm), (True, sides.firm, sides.exchange)):
        major = others[0].currency or file.book.currency
        # It could be a slipped decimal point. So it has to be a currency that is quoted both ways.
        quoted_both_ways = (major is None or major in OFTEN_IN_MINOR_UNITS) and not mine[0].minor_places
        if quoted_both_ways and _is_whole_order(file) and _price_ratio(mine, others) == 100:
            terms = _terms(firm, symbol=file.written[mine[0].id].symbol)
            reading = Reading("price-scale", f"{_name(firm)} quotes prices 100 times as large, as in pence", terms)
            return reading, _changed(sides, firm, _in_major_units)
    return None


def _in_major_units(fill: Fill) -> Fill:
    return replace(fill, price=fill.price // 100, decimals=fill.decimals + 2, valuation=Valuation.PRICED)


def _price_ratio(mine: list[Fill], others: list[Fill]) -> int | None:
    if not (gross(others) and total_qty(mine)):
        return None
    return round(Fraction(gross(mine) * total_qty(others), gross(others) * total_qty(mine)))


def _hour_shift(file: CaseFile, sides: _Sides) -> _Step:
    hours = round(Fraction(sides.exchange[-1].valid_us - sides.firm[-1].valid_us, HOUR_US))
    if not 0 < abs(hours) <= _MOST_HOURS:
        return None
    text = f"the exchange's times are {abs(hours)} h {'ahead' if hours > 0 else 'behind'}, as in another time zone"
    shifted = _changed(sides, False, lambda fill: replace(fill, valid_us=fill.valid_us - hours * HOUR_US))
    return Reading("hour-shift", text, _terms(False, hours=hours)), shifted


def _fee(file: CaseFile, sides: _Sides) -> _Step:
    def fee(fill: Fill) -> int:
        written = file.written[fill.id]
        asset = written.fee_currency
        in_kind = asset is None or (asset != fill.currency and asset.upper() in fill.symbol.upper()[: len(asset) + 1])
        return abs(written.fee or 0) if in_kind else 0

    gap = abs(_quantity(sides.firm) - _quantity(sides.exchange))
    for firm, mine, others in ((False, sides.exchange, sides.firm), (True, sides.firm, sides.exchange)):
        fees = sum(map(fee, mine))
        if fees and same(fees, gap, total_qty(mine) // 10**12):
            sign = 1 if total_qty(mine) < total_qty(others) else -1
            text = f"the quantities differ by the fee of {plain(from_units(fees))} that {_name(firm)} reports"
            adjusted = [replace(fill, qty=fill.qty + sign * fee(fill)) for fill in mine]
            return Reading("fee", text, _terms(firm)), _Sides(adjusted, others) if firm else _Sides(others, adjusted)
    return None


def _contract_size(file: CaseFile, sides: _Sides) -> _Step:
    ours, theirs = _quantity(sides.firm), _quantity(sides.exchange)
    ratio = Fraction(ours, theirs) if ours and theirs else None
    size = units.contract_size(ratio)
    if not (ratio and size and _is_whole_order(file)):
        return None
    if not (evidence := units.evidence(ratio, file.fills, file.other_orders_ratios)):
        return None
    # Orders are in the firm's units, so it is always the exchange's fills that a setting would scale.
    factor = Decimal(size) if theirs < ours else EXACT.divide(1, size)
    text = f"{_name(ours < theirs)} counts contracts of {size:,} units ({evidence})"
    terms = _terms(False, symbol=file.written[sides.exchange[0].id].symbol, factor=plain(factor))
    scaled = _changed(sides, ours < theirs, lambda fill: replace(fill, qty=fill.qty * size, valuation=Valuation.PRICED))
    return Reading("contract-size", text, terms), scaled


def _rounded_average(file: CaseFile, sides: _Sides) -> Reading | None:
    if len(sides.firm) == len(sides.exchange):
        return None
    summaries, legs = sorted((sides.firm, sides.exchange), key=len)
    # A summary that ends in zeros may have been rounded no further than its legs' ticks.
    decimals = max(max(map(_decimals, summaries)), min(2, max(map(_decimals, legs))))
    groups = _groups(file, sides, unit(decimals) - 1)
    if groups is None or not all(_is_rounding(group, unit(decimals)) for group in groups):
        return None
    firm = summaries[0].firm
    text = f"{_name(firm)} rounds its average price to {decimals} decimals"
    return Reading("rounded-average", text, _terms(firm, decimals=decimals))


def _is_rounding(group: Group, step: int) -> bool:
    """To the nearest, or by cutting digits off."""
    summaries, legs = sorted((group.firm, group.exchange), key=len)
    average = Fraction(notional(legs), total_qty(legs))
    error = abs(summaries[0].price) - abs(average)
    return (
        len(summaries) == 1 and -step < error <= Fraction(step, 2) and abs(error) <= abs(average) * _COARSEST_ROUNDING
    )


def _decimals(fill: Fill) -> int:
    return next(places for places in range(PLACES + 1) if fill.price % unit(places) == 0)


def _is_whole_order(file: CaseFile) -> bool:
    """A source's units do not change within an order: where another of its fills ties out, this is an error."""
    return len(file.fills) == len(file.book.fills)


def _quantity(fills: list[Fill]) -> int:
    """Sources are never added up."""
    return total_qty(fill for fill in fills if fill.source == fills[0].source)


def _changed(sides: _Sides, firm: bool, change: Callable[[Fill], Fill]) -> _Sides:
    if firm:
        return _Sides(list(map(change, sides.firm)), sides.exchange)
    return _Sides(sides.firm, list(map(change, sides.exchange)))


def _name(firm: bool) -> str:
    return "the firm" if firm else "the exchange"


def _terms(firm: bool, **found: object) -> dict[str, object]:
    return {"side": FIRM if firm else EXCHANGE, **found}


_RULES = (_symbol, _price_scale, _hour_shift, _fee, _contract_size)
