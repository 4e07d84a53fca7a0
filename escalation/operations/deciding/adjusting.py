"""What a decision on a position books."""

from decimal import Decimal

from escalation.domain.decisions import Decision
from escalation.models import Case
from journal.errors import Refused
from recon.domain.log_events import Directive
from recon.domain.positions.bookings import Booking


def directives(decision: Decision, involved: list[Case]) -> list[Directive]:
    """By default, each exception's whole difference. A write-off is booked too, or it would be raised again."""
    if not all(case.is_position for case in involved):
        raise Refused("An adjustment is booked on the exception of a position.")
    if decision.qty is not None and (len(involved) > 1 or not _is_part_of(decision.qty, involved[0].position)):
        raise Refused("An adjustment's quantity must be a part of one exception's difference, with the same sign.")
    kind = decision.reason if decision.action == "adjust" else decision.action
    return [
        Booking(
            case.venue, case.account or "", case.symbol, case.trade_date, kind, decision.qty or case.position
        ).directive()
        for case in involved
        if case.trade_date
    ]


def _is_part_of(qty: Decimal, difference: Decimal) -> bool:
    return qty.is_finite() and 0 < qty / difference <= 1
