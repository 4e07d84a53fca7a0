import pytest

from journal.models import Entry
from journal.verification import batch_faults
from rebates.models import Hold, Statement
from rebates.operations import checking, rebuild
from rebates.queries import verification
from tests.rebates.desk import agree, partner, programme


@pytest.fixture
def standard(db):
    """The partner `north` earns $5 a lot up to 100 lots, and $7 beyond."""
    agree([programme()], [partner()])


@pytest.fixture
def whole_and_rebuildable(db):
    """A story must leave books that verify, and that a rebuild makes again."""

    def caches():
        return [list(model.objects.order_by("id").values()) for model in (Hold, Statement)], Entry.objects.count()

    yield
    checking.catch_up()
    assert [*verification.faults(), *batch_faults()] == []
    before = caches()
    rebuild.rebuild()
    assert caches() == before
