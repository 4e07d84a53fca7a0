"""A corrected statement that has order ids."""

import io

import pytest

from compliance.queries.trail import Told
from escalation.operations import settling
from journal.models import Entry
from recon.operations import batch_status, ingest
from tests.recon.statements.desk import TUESDAY, as_file, booked, breaks, line, load

pytestmark = pytest.mark.django_db

FILLS = [booked("F1", 100, "300"), booked("F2", 100, "200", at="16:00:00")]
RIGHT = [FILLS[0] | {"exec_id": "E1"}, FILLS[1] | {"exec_id": "E2"}]
WRONG = [RIGHT[0], RIGHT[1] | {"price": "201"}]


def told():
    return [Told(entry).sentence for entry in Entry.objects.filter(kind="statement.restated").order_by("seq")]


def test_a_corrected_row_replaces_the_earlier_one_until_its_file_is_withdrawn():
    load(firm=FILLS, exchange=WRONG)
    (corrected,) = load(exchange=RIGHT)
    assert breaks() == []
    assert told()[0].endswith("1 unchanged, 1 changed, 0 taken out, 0 added.")
    batch_status.withdraw(corrected, "system", "It was a draft.")
    settling.settle()
    assert breaks() == ["price E2 F2 0 -100"]


def test_a_late_file_of_one_row_opens_its_break_and_leaves_the_rest():
    load(firm=FILLS, exchange=RIGHT)
    load(exchange=WRONG[1:])
    assert breaks() == ["price E2 F2 0 -100"]
    assert told()[0].endswith("0 unchanged, 1 changed, 0 taken out, 0 added.")


def test_the_latest_version_stands_and_each_change_is_told_once():
    load(firm=FILLS, exchange=WRONG)
    load(exchange=RIGHT)
    load(exchange=RIGHT[::-1])
    assert (breaks(), len(told())) == ([], 1)
    load(exchange=WRONG[1:])
    assert breaks() == ["price E2 F2 0 -100"]


@pytest.mark.parametrize(("first", "second", "open_after"), [("9", "1", 0), ("1", "9", 1), ("1", "0.5", 1)])
def test_a_corrected_commission_is_the_one_that_is_compared(first, second, open_after):
    load(firm=[FILLS[0] | {"commission": "1"}], exchange=[RIGHT[0] | {"commission": first}])
    load(exchange=[RIGHT[0] | {"commission": second}])
    assert len(breaks()) == open_after


@pytest.mark.parametrize(
    "other",
    [
        {"time": "2026-06-01T15:30:00Z"},
        {"time": f"{TUESDAY}T16:00:00Z"},
        {"client_order_id": "O-F1"},
        {"account": "P2"},
        {"symbol": "BOLT"},
        {"side": "sell"},
        {"source": "other"},
        {"commission": "5"},
    ],
    ids=lambda other: next(iter(other)),
)
def test_a_row_that_is_not_plainly_the_same_execution_replaces_nothing(other):
    load(firm=FILLS, exchange=[RIGHT[0], WRONG[1] | other], source="main")
    load(exchange=RIGHT, source="main")
    assert (bool(breaks()), told()) == (True, [])


def test_two_versions_in_one_file_stay_a_conflict():
    load(firm=FILLS, exchange=[*RIGHT, WRONG[1]])
    load(exchange=RIGHT)
    assert ("conflicting-duplicate" in breaks()[0], told()) == (True, [])


def test_two_files_of_one_load_stay_a_conflict():
    load(firm=FILLS)
    files = [ingest.open_input(as_file(rows), "statement.csv", "exchange") for rows in (WRONG, RIGHT)]
    settling.settle(ingest.store(files, "system", complete=True).at_hand)
    assert "conflicting-duplicate" in breaks()[0]


@pytest.mark.parametrize("first_is_live", [True, False])
def test_a_feed_neither_replaces_nor_is_replaced(first_is_live):
    load(firm=FILLS, exchange=RIGHT[:1])
    load(exchange=WRONG, live=first_is_live)
    load(exchange=RIGHT, live=not first_is_live)
    assert told() == []


def test_a_fix_log_replaces_nothing():
    for price in (201, 200):
        message = f"8=FIX.4.4|35=8|150=F|17=E2|11=O-F2|55=ACME|54=1|32=100|31={price}|60=20260601-16:00:00|10=000|\n"
        log = ingest.open_input(io.BytesIO(message.encode()), "drop.log", "exchange", venue="X")
        ingest.store([log], "system", complete=True)
    load(firm=FILLS[1:])
    assert ("conflicting-duplicate" in breaks()[0], told()) == (True, [])


def test_a_row_that_was_busted_does_not_pass_its_bust_to_a_later_one():
    bust = WRONG[1] | {"exec_id": "E3", "action": "bust", "ref_exec_id": "E2"}
    load(firm=FILLS[:1], exchange=[*WRONG, bust])
    load(exchange=RIGHT)
    assert (bool(breaks()), told()) == (True, [])


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"time": "2026-06-01T15:30:00Z"}, "time"),
        ({"time": "2026-06-01T17:00:00Z"}, "time"),
        ({"currency": "CAD"}, "currency"),
    ],
)
@pytest.mark.parametrize("is_mended", [True, False])
def test_the_later_files_time_and_currency_are_the_ones_compared(other, cause, is_mended):
    versions = [RIGHT, [RIGHT[0], RIGHT[1] | other]]
    load(firm=FILLS, exchange=versions[is_mended])
    load(exchange=versions[not is_mended])
    assert [found.split()[0] for found in breaks()] == ([] if is_mended else [cause])


def test_an_as_of_correction_on_the_next_days_statement_replaces_its_own_line_alone():
    load(firm=FILLS, clearing=[line("R1", 100, "300"), line("R2", 100, "201")])
    next_day = [line("R2", 100, "200"), line("R3", 5, "9", day=TUESDAY)]
    load(firm=[booked("F3", 5, "9", day=TUESDAY)], clearing=next_day)
    assert breaks() == []


def test_a_lone_second_version_of_the_firms_own_fill_stays_a_conflict():
    load(firm=FILLS, exchange=RIGHT)
    load(firm=[FILLS[1] | {"price": "201"}])
    assert ("conflicting-duplicate" in breaks()[0], told()) == (True, [])
