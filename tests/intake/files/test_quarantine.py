from decimal import Decimal

import pytest

from escalation.operations import policy
from intake.operations import quarantine as operations
from intake.operations import withdrawal
from intake.queries import cells, quarantine
from journal.errors import Conflict, Refused
from journal.models import Batch, Entry
from recon.models import ChildFill, OrderEvent
from tests import books
from tests.escalation import by_hand
from tests.intake.files.desk import STATEMENT, load, load_the_day, receive
from tests.readers.reading import sent

pytestmark = pytest.mark.django_db


def test_a_corrected_row_enters_the_books_once_and_the_log_says_what_changed(cast):
    load_the_day(cast.operator.actor)
    api = cast.operator.api
    (row,) = api.get("/api/v1/quarantine/").json()["results"]
    assert (row["file"], row["line"], row["columns"]["qty"]) == ("blotter.csv", 4, "2O")
    correct = f"/api/v1/quarantine/{row['id']}/correct/"
    assert "qty is zero" in api.post(correct, {"columns": {"qty": "0"}}).json()["detail"]
    assert "no column 'size'" in api.post(correct, {"columns": {"size": "20"}}).json()["detail"]

    # The exception that it ends has no currency, and so no threshold.
    proposed = api.post(correct, {"columns": {"qty": "20"}})
    assert (proposed.status_code, proposed.json()["state"]) == (202, "quarantined")
    by_hand.answer(cast.supervisor, "approve")
    assert books.exceptions() == []
    assert Entry.objects.get(kind="row.corrected", actor="operator").body["changed"] == {"qty": ["2O", "20"]}
    assert api.post(correct, {"columns": {"qty": "21"}}).status_code == 409
    assert api.get("/api/v1/quarantine/").json()["results"] == []


@pytest.mark.parametrize(("typed", "stored"), [("1.000", "1000"), ("7,125", "7.125")])
def test_a_correction_is_read_with_its_files_decimal_mark(cast, typed, stored):
    actor = cast.operator.actor
    load(actor, receive(actor, statement=STATEMENT.replace("100;10,25", "1.0O0;10,25")))
    row = quarantine.still_quarantined().get()
    assert cells.fields_of(row)["price"] == "10,25"
    operations.correct(actor, row.id, {"qty": typed})
    assert ChildFill.objects.values_list("qty", "price").get(exec_id="E1") == (Decimal(stored), Decimal("10.25"))


@pytest.mark.parametrize("bad", ["l4:31:00", "14:61:00", "14;31:00.5", "soon"])
def test_the_form_keeps_the_date_of_a_bad_time(cast, bad):
    actor, fill = cast.operator.actor, "XNYS,T1,ACME,buy,1,10,2026-06-03,{}\n"
    header = "venue,client_order_id,symbol,side,qty,price,date,time (UTC)\n"
    load(actor, receive(actor, statement=header + fill.format("14:30:00") + fill.format(bad)))
    row = quarantine.still_quarantined().get()
    assert cells.fields_of(row)["time"] == f"2026-06-03 {bad}"
    operations.correct(actor, row.id, {"time": "2026-06-03 14:31:00"})
    assert ChildFill.objects.latest("id").valid_time.isoformat() == "2026-06-03T14:31:00+00:00"


def test_a_comma_is_refused_in_a_correction_to_a_file_with_decimal_points(cast):
    load_the_day(cast.operator.actor)
    with pytest.raises(Refused, match="decimal point"):
        operations.correct(cast.operator.actor, quarantine.still_quarantined().get().id, {"qty": "7,125"})


def test_a_corrected_row_is_no_repeat_of_a_row_like_it_in_its_own_file(cast):
    actor, fill = cast.operator.actor, "XNYS,T1,ACME,buy,{},10,2026-06-03T14:30:00Z,USD\n"
    header = "venue,client_order_id,symbol,side,qty,price,time,currency\n"
    load(
        actor,
        receive(actor, blotter=header + fill.format(20) + fill.format("2O"), statement=header + fill.format(20) * 2),
    )
    correction = operations.correct(actor, quarantine.still_quarantined().get().id, {"qty": "20"})
    assert (books.exceptions(), cells.fate_of(correction)) == ([], "is in the books")


def test_a_corrected_row_that_another_file_has_brought_is_said_to_count_once(cast):
    actor = cast.operator.actor
    load(actor, receive(actor, statement=STATEMENT.replace("BUY;20", "BYU;20"), statement_again=STATEMENT))
    correction = operations.correct(actor, quarantine.still_quarantined().get().id, {"side": "buy"})
    assert "counts once" in cells.fate_of(correction)


def test_an_order_in_a_fix_log_is_corrected_as_an_order(cast):
    actor = cast.operator.actor
    load(actor, receive(actor, firm=sent("35=D|11=A|55=ACME|54=1|38=ten")))
    operations.correct(actor, quarantine.still_quarantined().get().id, {"qty": "10"})
    assert list(OrderEvent.objects.values_list("venue", "client_order_id", "qty")) == [("VENUE", "A", 10)]


def test_a_row_is_dismissed_only_with_a_reason(cast):
    load_the_day(cast.operator.actor)
    row_id = quarantine.still_quarantined().get().id
    assert "1 quarantined row<" in cast.operator.client.get("/").text
    with pytest.raises(Refused, match="reason"):
        operations.dismiss(cast.operator.actor, [row_id], " ")
    answer = cast.operator.api.post("/api/v1/quarantine/dismiss/", {"rows": [row_id], "reason": "A test ticket"})
    assert answer.status_code == 204
    assert not quarantine.still_quarantined().exists()
    assert Entry.objects.get(kind="row.dismissed").body["reason"] == "A test ticket"
    with pytest.raises(Conflict):
        operations.correct(cast.operator.actor, row_id, {"qty": "20"})


def test_a_withdrawn_correction_puts_its_row_back_and_a_withdrawn_file_takes_its_corrections(cast):
    actor = cast.operator.actor
    blotter, _ = load_the_day(actor)
    row_id = quarantine.still_quarantined().get().id
    policy.set_second_person(False, "supervisor")
    correction = operations.correct(actor, row_id, {"qty": "200"})
    withdrawal.withdraw(actor, correction.id, "One zero too many")
    operations.correct(actor, quarantine.still_quarantined().get().id, {"qty": "20"})
    assert books.exceptions() == []

    answer = cast.operator.api.post(f"/api/v1/files/{blotter.id}/withdraw/", {"reason": "Another desk's"})
    assert answer.json()["withdrawn"]
    assert books.exceptions() == ["unknown-key unregistered"] * 3
    assert not quarantine.rows().exists()
    assert Batch.objects.count() == 4
