"""Beside statements, a live round needs only its own venue's lock, until it meets a statement's day."""

import pytest
from django.db import transaction

from escalation.operations import settling
from recon.operations import folding, ingest
from tests.racing import at_once
from tests.recon.statements.desk import MONDAY, TUESDAY, as_file, booked, breaks, line, load

pytestmark = pytest.mark.usefixtures("transactional_db")


def fed(kind, row):
    ingest.store([ingest.open_input(as_file([row]), "feed", kind)], "system", live=True, infer_orders=True)


def test_a_live_round_goes_on_while_another_venue_is_folded():
    load(firm=[booked("F1", 100, "10")], clearing=[line("R1", 100, "10")])
    for venue in "XY":
        fed("firm", booked(f"F{venue}", 5, "10", day=TUESDAY, venue=venue))
    with transaction.atomic():
        assert settling.settle_round(["X"], wait=False).venues == {"X"}
        (other,) = at_once(lambda: settling.settle_round(["X", "Y"], wait=False))
    assert (other.venues, other.fills) == ({"Y"}, 1)


def test_a_live_round_passes_while_a_statements_day_is_folded():
    load(firm=[booked("F1", 100, "10")], clearing=[line("R1", 100, "10")])
    fed("firm", booked("F2", 5, "10", day=TUESDAY))
    with transaction.atomic():
        folding.lock_all()
        assert at_once(lambda: settling.settle_round(["X"], wait=False).venues) == [set()]


@pytest.mark.parametrize("lines", [[line("R2", 5, "10", symbol="BOLT")], []])
def test_late_fills_of_a_statements_day_at_two_venues_are_tied_out_together(lines):
    load(firm=[booked("F1", 100, "10")], clearing=[line("R1", 100, "10"), *lines])
    for venue, qty in (("X", 2), ("Y", 3)):
        fed("firm", booked(f"F{venue}", qty, "10", day=MONDAY, venue=venue, symbol="BOLT"))
    at_once(*(lambda venue=venue: settling.settle_round([venue], wait=True) for venue in "XY"))
    assert breaks() == ([] if lines else ["no-exchange-fill FX FY -5 50"])
