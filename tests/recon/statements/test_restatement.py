import pytest

from compliance.queries.trail import Told
from escalation.operations import settling
from journal.models import Entry
from recon.operations import batch_status
from tests.books import exported
from tests.recon.statements.desk import TUESDAY, booked, breaks, line, load, plain_row

pytestmark = pytest.mark.django_db

FILLS = [booked("F1", 100, "300", account="P1"), booked("F2", 100, "200", account="P1", symbol="BOLT")]
RIGHT = [line("R1", 100, "300", account="P1"), line("R2", 100, "200", account="P1", symbol="BOLT")]
WRONG = [RIGHT[0], RIGHT[1] | {"price": "201"}]


def unreferenced(lines):
    return [{name: value for name, value in each.items() if name != "exec_id"} for each in lines]


def standing():
    return sorted(
        row["price"]
        for row in exported("fills")
        if row["venue"] == "NORTH" and row["state"] not in ("void", "duplicate")
    )


@pytest.mark.parametrize("written", [list, unreferenced])
def test_a_statement_that_shares_a_row_replaces_the_earlier_one(written):
    load(firm=FILLS, clearing=written(WRONG))
    load(clearing=written(RIGHT))
    assert (breaks(), standing()) == ([], ["200", "300"])


def test_a_shared_reference_is_enough():
    load(firm=FILLS[1:], clearing=WRONG[1:])
    load(clearing=RIGHT[1:])
    assert breaks() == []


def test_the_log_says_what_changed():
    load(firm=FILLS, clearing=[*WRONG, line("R3", 1, "5", account="P1")])
    load(clearing=[*RIGHT, line("R4", 2, "5", account="P1")])
    told = Told(Entry.objects.get(kind="statement.restated")).sentence
    assert "1 unchanged, 1 changed, 1 taken out, 1 added" in told


def test_one_that_shares_nothing_is_added():
    load(firm=FILLS, clearing=RIGHT[:1])
    load(clearing=RIGHT[1:])
    assert breaks() == []


def test_only_the_same_account_and_date_are_replaced():
    others = [line("R3", 1, "5", account="P2"), line("R4", 2, "6", TUESDAY, account="P1")]
    load(
        firm=[*FILLS, booked("F3", 1, "5", account="P2"), booked("F4", 2, "6", day=TUESDAY, account="P1")],
        clearing=WRONG + others,
    )
    load(clearing=RIGHT)
    assert (breaks(), standing()) == ([], ["200", "300", "5", "6"])


def test_a_trade_that_is_moved_out_of_an_account_leaves_it_empty():
    load(firm=FILLS, clearing=[RIGHT[0], RIGHT[1] | {"account": "P9"}])
    load(clearing=RIGHT)
    assert breaks() == []


def test_a_corrected_fee_is_not_taken_for_a_repeat():
    load(firm=[FILLS[0] | {"commission": "1.00"}], clearing=[RIGHT[0] | {"commission": "9.00"}])
    assert len(breaks()) == 1
    load(clearing=[RIGHT[0] | {"commission": "1.00"}])
    assert breaks() == []


def test_withdrawing_the_restatement_brings_the_earlier_one_back():
    load(firm=FILLS, clearing=WRONG)
    (restated,) = load(clearing=RIGHT)
    batch_status.withdraw(restated, "system", "It was a draft.")
    settling.settle()
    assert breaks() == ["price F2 R2 0 -100"]


def test_overlapping_exports_of_timed_trades_lose_nothing():
    rows = [plain_row(f"T{hour}", hour, "10", f"{hour}:00:00") for hour in (10, 11, 12)]
    load(firm=rows, exchange=rows[:2])
    load(exchange=rows[1:])
    assert breaks() == []
