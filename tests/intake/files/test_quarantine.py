import pytest

from intake.operations import quarantine as operations
from intake.operations import withdrawal
from intake.queries import quarantine
from journal.errors import Conflict, Refused
from journal.models import Batch, Entry
from recon.models import ChildFill, OrderEvent
from tests import books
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

    assert api.post(correct, {"columns": {"qty": "20"}}).json()["state"] == "corrected"
    assert books.exceptions() == []
    assert Entry.objects.get(kind="row.corrected", actor="operator").body["changed"] == {"qty": ["2O", "20"]}
    assert api.post(correct, {"columns": {"qty": "21"}}).status_code == 409
    assert api.get("/api/v1/quarantine/").json()["results"] == []


def test_a_correction_keeps_what_the_rest_of_the_file_proved_about_numbers(cast):
    actor = cast.operator.actor
    load(actor, receive(actor, statement=STATEMENT.replace("BUY;20;", "BYU;2.000;")))
    row = quarantine.still_quarantined().get()
    with pytest.raises(Refused, match="decimal point"):
        operations.correct(actor, row.id, {"side": "buy", "price": "7,125"})
    operations.correct(actor, row.id, {"side": "buy"})
    assert ChildFill.objects.get(exec_id="E3").qty == 2000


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
    correction = operations.correct(actor, row_id, {"qty": "200"})
    for member in (cast.operator, cast.supervisor):  # Its exception has no currency, and so no threshold.
        withdrawal.withdraw(member.actor, correction.id, "One zero too many")
    operations.correct(actor, quarantine.still_quarantined().get().id, {"qty": "20"})
    assert books.exceptions() == []

    answer = cast.operator.api.post(f"/api/v1/files/{blotter.id}/withdraw/", {"reason": "Another desk's"})
    assert answer.json()["withdrawn"]
    assert books.exceptions() == ["unknown-key unregistered"] * 3
    assert not quarantine.rows().exists()
    assert Batch.objects.count() == 4
