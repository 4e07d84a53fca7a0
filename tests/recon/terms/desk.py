"""One trade a line, as each side wrote it."""

from escalation.models import Case
from recon.domain.numbers import plain
from tests.books import exceptions, fill, reconcile


def trade(name, ours=None, theirs=None, **both):
    """The rows of one order. Each side is a change to a plain fill, or a list of them; an empty list is no fill."""
    sides = {"firm": ours, "exchange": theirs}
    return {
        side: [
            fill(f"{side[0].upper()}-{name}{'+' * n}", name, **{"qty": 100, "price": "10", "at": 1, **both, **changes})
            for n, changes in enumerate(written if isinstance(written, list) else [written or {}])
        ]
        for side, written in sides.items()
    }


def load(*trades, **options):
    rows = {side: [row for each in trades for row in each[side]] for side in ("firm", "exchange")}
    reconcile(**rows, infer_orders=True, **options)
    return exceptions()


def causes():
    """Those of each order that has an open exception."""
    return {
        case.client_order_id or case.unknown_id: " ".join(case.causes) for case in Case.objects.filter(status="open")
    }


def figures(name):
    """Value, position and cash."""
    (case,) = (case for case in Case.objects.filter(status="open") if name in (case.client_order_id, case.unknown_id))
    return plain(case.value), plain(case.position), plain(case.cash)
