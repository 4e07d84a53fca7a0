import pytest

from intake.operations import quarantine as operations
from intake.operations import uploads
from intake.queries import quarantine
from journal.errors import Forbidden, Refused
from journal.models import Batch
from tests.intake.files.desk import STATEMENT, load, receive
from tests.rebates.desk import agree, amounts, deal, exported, partner, programme, send

pytestmark = pytest.mark.django_db

DEALS = "Ref;Referrer;Size;When\nA;north;1,5;03/06/2026 10:30\nB;north;2x;03/06/2026 10:31\n"
READING = {
    "columns": {"deal_id": "Ref", "partner": "Referrer", "lots": "Size", "time": "When"},
    "date_order": "dmy",
    "timezone": "UTC",
}


def test_deals_under_their_own_headers_are_mapped_and_corrected_as_fills_are(cast):
    agree([programme()], [partner()])
    actor = cast.operator.actor
    upload = receive(actor, deals=DEALS, statement=STATEMENT)
    uploads.describe(actor, upload.files.first(), "deals", "", READING)
    assert (load(actor, upload).state, amounts()) == ("done", {"A": "7.5"})

    row = quarantine.of_rebates().get()
    with pytest.raises(Refused, match="still cannot be read: lots must be above zero"):
        operations.correct(actor, row.id, {"lots": "0"})
    operations.correct(actor, row.id, {"lots": "2"})
    assert (amounts(), quarantine.still_quarantined().count()) == ({"A": "7.5", "B": "10"}, 0)


def test_a_partners_row_is_corrected_by_a_supervisor_alone(cast):
    agree([programme()], [partner(effective_from="soon")])
    row = quarantine.of_rebates().get()
    with pytest.raises(Forbidden):
        operations.correct(cast.operator.actor, row.id, {"effective_from": "2026-01-01"})
    with pytest.raises(Forbidden):
        operations.dismiss(cast.operator.actor, [row.id], "Not ours.")
    assert operations.correct(cast.supervisor.actor, row.id, {"effective_from": "2026-01-01"}).details["changes"] == 1


def test_an_uploaded_list_of_partners_shows_its_changes_before_it_is_loaded(cast):
    agree([programme(attribute_to="master")], [partner("old"), partner("new"), partner(master="old")])
    send(deal("A", 1))
    actor = cast.supervisor.actor
    upload = receive(actor, partners="IB;Plan;Parent;From\nnorth;standard;new;01/03/2026\nwest;gold;;\n")
    uploads.describe(actor, upload.files.get(), "partners", "", {"date_order": "dmy"})
    page = cast.supervisor.client.get(f"/files/uploads/{upload.id}/").text
    assert "north, from 2026-03-01 00:00 UTC: programme standard, master new. It was" in page
    assert "old, standard 2026-03: earns 0.00 USD in place of 5.00" in page and "no such programme" in page
    load(actor, upload)
    assert "put forward for approval" in cast.supervisor.client.get(f"/files/uploads/{upload.id}/").text
    assert [line["partner"] for line in exported()] == ["old"]


def test_an_operator_cannot_load_partners(cast):
    with pytest.raises(Forbidden):
        load(cast.operator.actor, receive(cast.operator.actor, partners="partner,programme\nnorth,standard\n"))
    assert not Batch.objects.exists()
