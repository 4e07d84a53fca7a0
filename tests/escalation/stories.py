"""Small books, each with one kind of exception."""

from escalation.domain.decisions import Decision
from escalation.models import Case
from escalation.operations import decisions
from escalation.queries import verification
from tests.books import fill, order, reconcile


def open_case(kind="missing-pair", **more):
    return Case.objects.get(status="open", kind=kind, **more)


def fresh(case):
    return Case.objects.get(id=case.id)


def price_break(name="A", qty=100, **more):
    reconcile(
        orders=[order(name, qty * 10, **more)],
        firm=[fill(f"F-{name}", name, qty, "10.00", 1, **more)],
        exchange=[fill(f"X-{name}", name, qty, "10.05", 1, **more)],
    )
    return open_case(client_order_id=name)


def time_break(name="T"):
    reconcile(
        orders=[order(name, 1000)],
        firm=[fill(f"F-{name}", name, 100, "10.00", 1)],
        exchange=[fill(f"X-{name}", name, 100, "10.00", 600)],
    )
    return open_case(client_order_id=name)


def large_break(name="L"):
    return price_break(name, qty=30_000)


def unbooked(name="U"):
    reconcile(orders=[order(name, 1000)], exchange=[fill(f"X-{name}", name, 100, "10.00", 1)])
    return open_case(client_order_id=name)


def damaged_id(qty=100, price="10.00"):
    """The unknown key, and the missing pair that it explains."""
    reconcile(
        orders=[order("ORD-77", qty * 10)],
        firm=[fill("F-77", "ORD-77", qty, "10.00", 1)],
        exchange=[fill("X-77", "D-77", qty, price, 1)],
    )
    return open_case("unknown-key"), open_case(client_order_id="ORD-77")


def unregistered():
    reconcile(firm=[fill("F-N", "N", 100, "10.00", 1)], exchange=[fill("X-N", "N", 100, "10.00", 1)])
    return Case.objects.filter(status="open", unknown_id="N").earliest("id")


def over_fill(name="O"):
    both = [fill(f"E-{name}", name, 120, "10.00", 1)]
    reconcile(orders=[order(name, 100)], firm=both, exchange=both)
    return open_case("over-fill", client_order_id=name)


def decide(member, case, action, **particulars):
    return decisions.decide(member.actor, case.id, case.version, Decision(action, **particulars))


def approve(member, case):
    return decisions.approve(member.actor, [case.id], case.version).single()


def undo(member, case):
    return decisions.undo(member.actor, [case.id], case.version).single()


def faults():
    return [*verification.case_faults(), *verification.book_faults()]
