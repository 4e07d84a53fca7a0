from datetime import date

import pytest

from compliance.operations import signing_off
from compliance.queries import days
from journal.errors import Refused
from tests.recon.statements.desk import MONDAY, TUESDAY, booked, line, load, still_open


def sign_off(cast, venue, day=MONDAY, **more):
    pending = signing_off.request(cast.supervisor.actor, venue, date.fromisoformat(day), {}, **more)
    return signing_off.approve(cast.second_supervisor.actor, pending.version)


def status(venue):
    return days.sign_off(venue, date.fromisoformat(MONDAY)).status


def test_a_clearers_day_and_the_venues_that_it_clears_can_be_signed(cast):
    load(firm=[booked("E1", 10, "5")], clearing=[line("E1", 10, "5")])
    assert [sign_off(cast, venue).status for venue in ("NORTH", "X")] == ["signed-off"] * 2
    load(firm=[booked("E2", 10, "5", day=TUESDAY)], clearing=[line("E2", 10, "5", day=TUESDAY)])
    assert [status(venue) for venue in ("NORTH", "X")] == ["signed-off"] * 2


def test_a_venues_day_waits_for_the_statement_that_covers_it(cast):
    load(firm=[booked("E1", 10, "5")], clearing=[line("E1", 10, "5")])
    tuesdays = booked("E2", 10, "5", day=TUESDAY)
    load(firm=[tuesdays], exchange=[tuesdays])
    assert days.readiness("X", date.fromisoformat(TUESDAY)).missing == ["statement (NORTH)"]


def test_a_break_at_the_clearer_is_carried_by_the_venue_of_its_fill_alone(cast):
    firm = [booked("E1", 10, "5"), booked("E2", 7, "9", venue="Y", symbol="BOLT")]
    load(firm=firm, clearing=[line("E1", 10, "6"), line("E2", 7, "9", symbol="BOLT")])
    [case] = still_open()
    assert sign_off(cast, "Y").carried == []
    with pytest.raises(Refused, match=f"Exception {case.id} is open"):
        sign_off(cast, "X")


def test_a_restatement_that_breaks_a_fill_changes_both_signed_days(cast):
    firm = [booked("E1", 10, "5"), booked("E2", 7, "9")]
    load(firm=firm, clearing=[line("E1", 10, "5"), line("E2", 7, "9")])
    for venue in ("NORTH", "X"):
        sign_off(cast, venue)
    load(clearing=[line("E1", 10, "5"), line("E2", 7, "9.50")])
    assert [status(venue) for venue in ("NORTH", "X")] == ["changed"] * 2
