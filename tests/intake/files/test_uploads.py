from datetime import timedelta

import pytest
import zstandard
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from intake.models import Piece, Upload
from intake.operations import loading, uploads
from intake.queries import uploads as queries
from journal.errors import Conflict, Refused, TooLarge
from journal.models import Batch, Entry
from tests import books
from tests.intake.files.desk import BLOTTER, READING, STATEMENT, load, receive
from tests.readers.reading import sent

pytestmark = pytest.mark.django_db


def test_a_file_is_previewed_mapped_and_loaded_through_the_api(cast):
    api = cast.operator.api
    files = [SimpleUploadedFile("monday.csv", BLOTTER.encode()), SimpleUploadedFile("broker.csv", STATEMENT.encode())]
    upload = api.post("/api/v1/uploads/", {"files": files}, format="multipart").json()
    assert [file["holds"] for file in upload["files"]] == ["", "exchange"]
    here = f"/api/v1/uploads/{upload['id']}/"
    blotter = f"{here}files/{upload['files'][0]['id']}/"
    assert "no column for symbol" in api.get(blotter).json()["refusal"]
    assert api.post(f"{here}load/").json()["detail"] == "Say what monday.csv holds."
    assert api.put(blotter, {"holds": "firm", "reading": {"zone": "UTC"}}).status_code == 400

    shown = api.put(blotter, {"holds": "firm", "reading": READING}).json()
    assert [row["price"] for row in shown["rows"]] == ["10.25", "10.50"]
    assert "No orders are known" in api.post(f"{here}load/").json()["detail"]
    assert not Batch.objects.exists()

    assert api.post(f"{here}load/", {"infer_orders": True}).json()["state"] == "done"
    assert books.exceptions() == ["unknown-key unregistered"]
    assert [file["loaded_by"] for file in api.get("/api/v1/files/").json()["results"]] == ["operator"] * 2
    assert not Piece.objects.exists()
    assert api.post(f"{here}load/").status_code == 409


def test_a_saved_mapping_is_on_the_log_and_recognises_the_next_file(cast):
    actor = cast.operator.actor
    first = receive(actor, monday=BLOTTER)
    uploads.describe(actor, first.files.get(), "firm", "blotter", READING)
    load(actor, first, remember=True)
    assert Entry.objects.filter(kind="proposal.approved", actor="operator").count() == 1

    file = receive(actor, tuesday=BLOTTER.replace("03/06", "04/06")).files.get()
    assert (file.kind, file.source, queries.preview_of(file).row_count) == ("firm", "blotter", 2)


def test_one_refused_file_stores_none_and_the_upload_can_be_mended(cast):
    actor = cast.operator.actor
    upload = receive(actor, statement=STATEMENT, blotter=BLOTTER)
    uploads.describe(actor, upload.files.last(), "firm", "", READING | {"date_order": None})
    refused = load(actor, upload)
    assert (refused.state, Batch.objects.count()) == ("draft", 0)
    assert "date_order" in refused.refusal

    uploads.describe(actor, upload.files.last(), "firm", "", READING)
    assert (load(actor, upload).state, Batch.objects.count()) == ("done", 2)
    with pytest.raises(Conflict):
        uploads.discard(actor, upload.id)


def test_a_large_upload_is_left_to_the_sweep_which_may_run_twice(cast, monkeypatch):
    monkeypatch.setattr(uploads, "AT_ONCE_BYTES", 0)
    upload = load(cast.operator.actor, receive(cast.operator.actor, statement=STATEMENT))
    assert (upload.state, Batch.objects.count()) == ("queued", 0)
    loading.carry_out_pending()
    loading.carry_out_pending()
    assert (queries.upload(upload.id).state, Batch.objects.count()) == ("done", 1)


def test_a_waiting_fix_log_holds_no_password(cast):
    receive(cast.operator.actor, log=sent("35=A|554=hunter"))
    assert b"554=********|" in zstandard.decompress(Piece.objects.get().data)


def test_an_upload_past_its_limits_is_refused_and_an_abandoned_one_is_cleared(cast):
    actor = cast.operator.actor
    with pytest.raises(TooLarge):
        receive(actor, **{f"day{number}": "x" for number in range(21)})
    with pytest.raises(Refused, match="at least one"):
        receive(actor)
    receive(actor, statement=STATEMENT)
    uploads.discard_abandoned(timezone.now() + timedelta(days=6))
    assert Upload.objects.count() == 1
    uploads.discard_abandoned(timezone.now() + timedelta(days=8))
    assert not Piece.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_progress_is_committed_apart_from_the_load(cast, monkeypatch):
    monkeypatch.setattr(loading, "ROWS_WORTH_SHOWING", 1)
    upload = load(cast.operator.actor, receive(cast.operator.actor, statement=STATEMENT))
    assert (upload.state, upload.rows_stored) == ("done", 3)
