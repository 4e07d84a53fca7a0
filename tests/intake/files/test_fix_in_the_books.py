"""What the engine makes of a FIX log's orders and trade captures."""

import io

import pytest

from escalation.operations import settling
from recon.operations import ingest
from tests import books
from tests.readers.reading import fix, sent

pytestmark = pytest.mark.django_db

NEW = sent("35=D|11=A|55=ACME|54=1|38=100") + fix("35=8|150=0|11=A|37=O1|55=ACME|54=1|38=100")


def filled(exec_id, order, qty, second):
    return fix(f"35=8|150=F|17={exec_id}|{order}|37=O1|55=ACME|54=1|32={qty}|31=2", at=f"12:00:{second:02}.000")


def tie_out(*messages):
    log = "".join(messages).encode()
    ingest.store(
        [ingest.open_input(io.BytesIO(log), "log", kind) for kind in ("firm", "exchange")], "system", complete=True
    )
    settling.settle()
    return [found.split()[0] for found in books.exceptions()]


@pytest.mark.parametrize(("answer", "expected"), [("35=8|150=5", []), ("35=9", ["over-fill"])])
def test_only_an_accepted_replace_authorises_more(answer, expected):
    request = sent("35=G|11=B|41=A|55=ACME|54=1|38=150", at="12:00:02.000")
    reply = fix(f"{answer}|11=B|41=A|37=O1|38=150", at="12:00:06.000")
    assert tie_out(NEW, request, filled("E1", "11=A", 100, 3), filled("E2", "11=A", 50, 4), reply) == expected


@pytest.mark.parametrize(("later_qty", "expected"), [(50, []), (51, ["over-fill"])])
def test_an_amendment_that_keeps_its_id_is_a_version_of_the_same_order(later_qty, expected):
    amended = fix("35=8|150=D|11=A|37=O1|38=150", at="12:00:05.000")
    assert tie_out(NEW, filled("E1", "11=A", 100, 3), amended, filled("E2", "11=A", later_qty, 7)) == expected


def test_a_drop_copy_that_starts_in_the_middle_of_an_order_ties_out():
    assert tie_out(filled("E1", "11=B|41=A|38=100", 100, 3), filled("E2", "11=C|41=B|38=150", 50, 7)) == []
    assert books.states() == {"E1": "matched", "E2": "matched"}


def test_a_trade_capture_that_is_replaced_and_then_cancelled_under_one_id_leaves_nothing():
    def capture(tags, second):
        return fix(f"35=AE|{tags}|17=E1|55=ACME|31=2|552=1|54=1|11=A", at=f"12:00:{second:02}.000")

    assert tie_out(NEW, capture("32=5", 1), capture("487=2|32=6", 2)) == []
    assert [row["qty"] for row in books.exported("fills") if row["state"] == "matched"] == ["6", "6"]
    assert tie_out(capture("487=1|32=6", 3)) == []
    assert {row["state"] for row in books.exported("fills")} == {"void"}
