import io

from python_calamine import CalamineWorkbook

from counterparties.operations import contacts, sending
from journal import queries
from tests.books import VENUE

ADDRESS = "breaks@venue.example"


def with_contacts(cast, *addresses, name=VENUE, hours=24):
    contacts.set_contacts(cast.operator.actor, name, addresses or [ADDRESS], hours)


def send(cast, *cases, name=VENUE, version=None, **more):
    return sending.send(cast.operator.actor, name, [case.id for case in cases], version or queries.head_seq(), **more)


def sheets(content):
    """Each sheet's rows, by their headings."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    found = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    return {name: [dict(zip(header, row, strict=True)) for row in rows] for name, (header, *rows) in found.items()}


def downloaded(cast, name=VENUE):
    response = cast.operator.api.post("/api/v1/counterparties/workbook/", {"counterparty": name}, format="json")
    assert response.status_code == 200, response.content
    return response.getvalue()


def in_queue(cast, **filters):
    return [case["id"] for case in cast.operator.api.get("/api/v1/exceptions/", filters).json()["results"]]
