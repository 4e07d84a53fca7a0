"""What a person can do to the books from the workbench, in a line each."""

import io

from intake.operations import uploads
from tests.books import as_csv


def upload(member, *, reading=None, complete=True, **rows_by_kind):
    """Takes orders=, firm=, exchange= and clock=, as `tests.books.store` does."""
    streams = [(f"{kind}.csv", io.BytesIO(as_csv(kind, rows).encode())) for kind, rows in rows_by_kind.items()]
    received = uploads.receive(member.actor, streams)
    for file, kind in zip(received.files.all(), rows_by_kind, strict=True):
        uploads.describe(member.actor, file, kind, "", reading or {})
    return uploads.load(member.actor, received.id, complete=complete, infer_orders=False, remember=False)


def waiting(member):
    return member.api.get("/api/v1/approvals/").json()["results"]


def answer(member, verb, note=""):
    """Approves, rejects or withdraws the one thing that waits."""
    (item,) = waiting(member)
    return member.api.post(f"/api/v1/approvals/{item['id']}/{verb}/", {"note": note})
