import pytest
from django.db import connection

from journal import literals, log, verification
from journal.domain.events import LogEvent
from journal.models import Entry

AWKWARD = [[], [""], ["NULL", "a b", "{,}", "é€"], ['a"b', "c\\d", "tab\t", "line\n", "\x01"]]


class Tagged(LogEvent, frozen=True, kw_only=True):
    KIND = "note.tagged"
    tags: list[str]

    def log_tags(self):
        return self.tags


@pytest.mark.parametrize("values", AWKWARD)
def test_an_array_comes_back_as_it_went_in(db, values):
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s::text[]", [literals.array(values)])
        assert cursor.fetchone() == (values,)


def test_so_do_an_entrys_tags(db):
    log.record_all(("system", Tagged(tags=tags)) for tags in AWKWARD)
    assert [entry.tags for entry in Entry.objects.order_by("seq")] == AWKWARD
    assert Entry.objects.get(tags=[]).seq == 1
    assert list(verification.log_faults()) == []
