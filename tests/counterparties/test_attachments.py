import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from counterparties.models import StoredFile
from counterparties.operations import answers
from journal.models import Entry
from tests.books import VENUE
from tests.compliance.desk import finding, sql, triggers_off
from tests.counterparties.desk import in_queue, send
from tests.escalation import stories

PAGE = b"<html><script>alert(1)</script></html>"


@pytest.fixture
def case(cast):
    return stories.price_break()


def attach(cast, case, content=PAGE, name="reply.html", **more):
    fields = {"file": SimpleUploadedFile(name, content, "text/html"), **more}
    return cast.operator.api.post(f"/api/v1/exceptions/{case.id}/attachments/", fields, format="multipart")


def test_its_digest_is_on_the_log_and_it_is_only_ever_a_download(cast, case):
    seq = attach(cast, case).json()["seq"]
    assert Entry.objects.get(seq=seq).body["file"]["sha256"] == hashlib.sha256(PAGE).hexdigest()
    for served in (
        cast.compliance.client.get(f"/attachments/{seq}/"),
        cast.operator.api.get(f"/api/v1/attachments/{seq}/"),
    ):
        assert served.getvalue() == PAGE
        assert served["Content-Disposition"] == 'attachment; filename="reply.html"'
        assert (served["Content-Type"], served["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert cast.compliance.client.get(f"/attachments/{seq - 1}/").status_code == 404


def test_a_reply_can_be_the_answer_and_the_break_stays_open(cast, case):
    send(cast, case, by_mail=False)
    attach(cast, case, b"Our own ticket.")
    assert in_queue(cast, queue="awaiting-answer") == [case.id]
    attach(cast, case, answer_of=VENUE)
    assert (in_queue(cast, queue="awaiting-answer"), in_queue(cast, status="open")) == ([], [case.id])


def test_it_does_not_make_a_colleagues_decision_stale(cast, case):
    send(cast, case, by_mail=False)
    attach(cast, case, answer_of=VENUE)
    assert stories.decide(cast.second_operator, case, "write-off", reason="immaterial").status == "resolved"


def test_a_file_that_is_too_large_empty_or_there_already_is_refused(cast, case):
    limit = answers.MOST_MIB << 20
    statuses = [attach(cast, case, content).status_code for content in (bytes(limit + 1), b"", PAGE, PAGE)]
    assert statuses == [413, 400, 201, 409]
    assert StoredFile.objects.count() == 1


def test_a_name_cannot_disguise_its_ending(cast, case):
    seq = attach(cast, case, name="confirm\N{RIGHT-TO-LEFT OVERRIDE}fdp.exe").json()["seq"]
    assert Entry.objects.get(seq=seq).body["file"]["name"] == "confirmfdp.exe"


@pytest.mark.parametrize(
    ("tampering", "found"),
    [("UPDATE {} SET content = 'other'", "does not match its digest"), ("DELETE FROM {}", "is missing")],
)
def test_a_file_that_was_tampered_with_is_found_and_not_served(cast, case, tampering, found):
    seq = attach(cast, case).json()["seq"]
    assert finding() is None
    with triggers_off([StoredFile._meta.db_table]):
        sql(tampering.format(StoredFile._meta.db_table))
    assert finding() == f"The file of log entry {seq} {found}."
    assert cast.operator.client.get(f"/attachments/{seq}/").status_code == 404
