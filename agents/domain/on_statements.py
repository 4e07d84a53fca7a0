"""What the built-in agent makes of an exception on a statement, where no order id can help."""

import re

from escalation.domain.gate.case_file import CaseFile
from recon.domain.fills import notional, total_qty
from recon.domain.findings import Cause
from recon.domain.numbers import same, to_units, unit

_MARKET_SUFFIX = re.compile(r"[ .:][A-Z]{2,4}( EQUITY)?", re.IGNORECASE)


def is_rounded_average(file: CaseFile) -> bool:
    """One line's price is its fills' average, cut to the decimals that the line is written in."""
    ours, theirs = [fill for fill in file.fills if fill.firm], [fill for fill in file.fills if not fill.firm]
    if list(file.causes) != [Cause.PRICE] or len(theirs) != 1 or len({fill.price for fill in ours}) < 2:
        return False
    qty, (line,) = total_qty(ours), theirs
    return same(qty, line.qty) and 2 * abs(notional(ours) - line.price * qty) <= unit(line.decimals) * qty


def look_alikes(file: CaseFile) -> list[CaseFile]:
    """The exceptions that hold, on the other side, a trade of the same quantity and price."""
    return [other for other in file.counterparts if other.worth.price == file.worth.price]


def is_one_name(file: CaseFile, other: CaseFile) -> bool:
    """One symbol is the other with its market added, as in `ACME US`."""
    shorter, longer = sorted((file.worth.symbol, other.worth.symbol), key=len)
    is_same_day = file.fills[0].trade_date == other.fills[0].trade_date
    return is_same_day and longer.startswith(shorter) and bool(_MARKET_SUFFIX.fullmatch(longer[len(shorter) :]))


def names_rivals(file: CaseFile) -> bool:
    """It names more fills than are at fault, since any of them would explain the difference."""
    return len(file.lanes) == 1 and total_qty(file.fills) > to_units(file.worth.qty)
