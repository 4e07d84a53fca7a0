"""Positions are held to the same check on effects as fills."""

import pytest

from intake.operations import uploads
from tests.books import fill, store
from tests.escalation.by_hand import answer
from tests.intake.files.desk import receive
from tests.recon.positions.desk import HELD, differences, exception
from tests.recon.positions.test_deciding import decide, two_days


def upload(member, kind, row):
    received = receive(member.actor, holdings=f"{HELD}\n{row}\n")
    uploads.describe(member.actor, received.files.get(), kind, "", {})
    return uploads.load(member.actor, received.id, remember=False)


@pytest.mark.parametrize(
    ("kind", "row"),
    [("positions", "2026-12-21,P1,ACME,5000,125,USD"), ("firm-positions", "2026-12-18,P1,ACME,10000,125,USD")],
)
def test_an_upload_that_would_end_a_large_difference_waits(cast, kind, row):
    two_days(ACME=("5000,250", "10000,125"))
    assert upload(cast.operator, kind, row).state == "awaiting-approval"
    assert differences() == {"P1 ACME": "5000"}
    answer(cast.supervisor, "approve")
    assert differences() == {}


def test_it_waits_even_while_another_venues_fills_are_still_to_be_matched(cast):
    two_days(ACME=("5000,250", "10000,125"))
    store(firm=[fill("F", "A", 1, "1", 1, symbol="ELM", time="2026-12-18T15:00:00Z")])
    assert upload(cast.operator, "positions", "2026-12-21,P1,ACME,5000,125,USD").state == "awaiting-approval"


@pytest.mark.parametrize("decision", [("adjust", "split"), ("write-off", "immaterial")])
def test_a_confirmed_break_in_a_position_takes_two_people_to_end(cast, decision):
    two_days(BOLT=("500,40", "1000,20"))
    decide(cast.supervisor, "BOLT", "confirm-break", "not-booked")
    decide(cast.operator, "BOLT", *decision)
    assert (differences(), bool(exception("BOLT").proposal)) == ({"P1 BOLT": "500"}, True)
