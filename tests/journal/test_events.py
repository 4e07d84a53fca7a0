import sys
from decimal import Decimal

import pytest

from journal import log, verification
from journal.domain import upgrades
from journal.domain.events import Catalogue, LogEvent, Unreadable
from journal.models import Entry


class Paid(LogEvent, frozen=True, kw_only=True):
    KIND = "fee.paid"
    VERSION = 2
    amount: Decimal
    note: str = ""

    def log_subject(self):
        return "fee:1"

    def sentence(self):
        return f"Paid {self.amount}."

    def remarks(self):
        return [self.note]


def test_an_event_is_read_back_as_it_was_recorded(db):
    paid = Paid(amount=Decimal("1.50"), note="x" * 400)
    log.record("ann", paid)
    entry = Entry.objects.get()
    assert (entry.kind, entry.actor, entry.subject) == ("fee.paid", "ann", "fee:1")
    assert entry.read(Paid) == entry.read(Catalogue(LogEvent, sys.modules[__name__])) == paid
    assert paid.in_words() == f"Paid 1.50. “{'x' * 400}”"
    assert list(verification.log_faults()) == []


def test_an_entry_with_no_version_is_upgraded_as_it_is_read(monkeypatch):
    monkeypatch.setitem(upgrades._STEPS, ("fee.paid", 1), lambda body: {"amount": body["sum"]})
    assert Entry(kind="fee.paid", payload='{"body":{"sum":"2"}}').read(Paid) == Paid(amount=Decimal(2))


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("fee.paid", '{"version":3,"body":{"amount":"2"}}'),
        ("fee.paid", '{"version":2,"body":{}}'),
        ("fee.waived", '{"version":2,"body":{"amount":"2"}}'),
    ],
)
def test_an_unknown_version_shape_or_kind_is_never_guessed_at(kind, payload):
    with pytest.raises(Unreadable):
        Entry(kind=kind, payload=payload).read(Paid)
