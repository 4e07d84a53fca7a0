"""A morning's work by the desk, so that every queue has something in it."""

import csv
import io
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from access.domain.roles import COMMAND_LINE, Actor
from escalation.domain.decisions import Decision
from escalation.models import Case
from escalation.operations import decisions, handling, policy, settling
from escalation.queries import cases
from escalation.queries import policy as stored_policy
from journal.domain.time import iso
from readers.contract import Kind
from recon.domain.findings import FindingClass
from recon.operations import ingest

_COLUMNS = ("venue", "symbol", "side", "currency", "client_order_id", "exec_id", "qty", "price", "time")
VENUE = "XSWX"
_A_MOMENT_MINUTES = 0.001

Row = tuple[str, str, int, str, float]  # Order id, exec id, quantity, price, and minutes ago.


def work(now: datetime, operator: Actor, supervisor: Actor) -> None:
    """A small venue adds what a simulated day seldom has: a complex break, an incident and a late booking."""
    _load_overdue(now)
    slices = [("ZH-1001", f"Z1-{n:02d}", 10, "84.12", 200 - n / 6) for n in range(24)]
    shifted = [(f"ZH-{2000 + n}", f"Z2-{n:02d}", 20 + 5 * (n % 7), f"84.{20 + n}", 180 - n) for n in range(36)]
    lone = [(f"ZH-{3000 + n}", f"Z3-{n}", 40 * n, "84.30", 60 + 45 * n) for n in range(1, 6)]
    load(
        now,
        orders=[(order_id, "", 500, "", 400) for order_id in dict.fromkeys(r[0] for r in slices + shifted + lone)],
        firm=[(*row[:3], "84.21", row[4]) for row in slices] + [(*row[:4], row[4] - 60) for row in shifted],
        exchange=slices + shifted + lone,
    )
    unbooked = [cases.still_open().get(client_order_id=row[0]) for row in lone]
    for case in unbooked[:2]:
        _decide(operator, case, Decision("confirm-break", "not-booked", "The desk has been asked to book it."))
    load(now, firm=[(*lone[0][:4], 20)])
    _decide(operator, unbooked[2], Decision("escalate", note="The trader says that this order was never sent."))
    handling.assign(supervisor, [unbooked[3].id], operator.name, "Please ask the venue for its copy.").single()
    handling.assign(operator, [unbooked[4].id], supervisor.name).single()
    excess = cases.still_open().filter(kind=FindingClass.OVER_FILL).earliest("id")
    _decide(operator, excess, Decision("close-over-fill", "unwound", "Sold back within the minute."))


def _load_overdue(now: datetime) -> None:
    """Deadlines run from the moment of raising, so one over-fill is raised while its deadline is only a moment."""
    usual = stored_policy.in_force()
    hasty = replace(usual, deadline_minutes={**usual.deadline_minutes, "over-fill": _A_MOMENT_MINUTES})
    policy.change(hasty, COMMAND_LINE.name)
    fills = [("ZH-0900", f"Z0-{n}", 150, "84.05", 300 - n) for n in range(4)]
    load(now, orders=[("ZH-0900", "", 500, "", 301)], firm=fills, exchange=fills)
    policy.change(usual, COMMAND_LINE.name)


def _decide(actor: Actor, case: Case, decision: Decision) -> None:
    decisions.decide(actor, case.id, case.version, decision)


def load(now: datetime, **rows_by_kind: Sequence[Row]) -> None:
    inputs = []
    kind: Kind
    for kind in ("orders", "firm", "exchange"):
        if rows := rows_by_kind.get(kind):
            lines = [(VENUE, "NESN", "buy", "CHF", *row[:4], iso(now - timedelta(minutes=row[4]))) for row in rows]
            text = io.StringIO()
            csv.writer(text).writerows([_COLUMNS, *lines])
            inputs.append(ingest.open_input(io.BytesIO(text.getvalue().encode()), f"zurich-{kind}.csv", kind))
    settling.settle(ingest.store(inputs, COMMAND_LINE.name, complete=True).at_hand)
