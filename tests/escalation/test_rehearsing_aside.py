"""A preview, or the rehearsal of a large act, holds up no live round, and is not upset by one."""

import pytest
from django.db import connection

from escalation.models import Case
from escalation.operations import decisions, previews, rehearsal, settling
from escalation.operations.changes import approve, propose
from intake.operations import loading
from journal import log
from recon.domain.settings import Settings, SourceSettings
from tests.books import fill, order, reconcile, store
from tests.escalation import stories
from tests.escalation.by_hand import upload, waiting
from tests.racing import at_once

pytestmark = pytest.mark.usefixtures("transactional_db")

ROUNDING = Settings(sources=(SourceSettings(venue="XNYS", price_decimals=2),))


def rounded_price():
    reconcile(
        orders=[order("A", 100)], firm=[fill("f", "A", 100, "10.004", 1)], exchange=[fill("x", "A", 100, "10.00", 1)]
    )


@pytest.fixture
def over_filled_meanwhile(monkeypatch):
    """Once a rehearsal has folded its books, another connection over-fills an order there. It may wait for nothing."""
    raised, end_grace = [], settling.end_grace_of_open_exceptions

    def live_round(order_id):
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = '1ms'")
        late = [
            fill("late", order_id, 50_000_000, "10.00", 2),
            fill("new", "N", 1, "1", 2, symbol="NEW", multiplier="5"),
        ]
        store(exchange=late, live=True, source="main")
        return [case.kind for case in settling.settle_round(["XNYS"], wait=True).changed]

    def of(order_id):
        def meanwhile(venues):
            end_grace(venues)
            if log.is_rehearsing() and not raised:
                raised.extend(*at_once(lambda: live_round(order_id)))

        monkeypatch.setattr(settling, "end_grace_of_open_exceptions", meanwhile)
        return raised

    return of


def test_an_over_fill_is_raised_during_a_preview(over_filled_meanwhile):
    rounded_price()
    raised = over_filled_meanwhile("A")
    preview = previews.of(ROUNDING)
    assert raised == ["over-fill"]
    assert preview["figures"] == [{"name": "missing-pair exceptions", "before": 1, "after": 0, "change": -1}]
    assert sorted(Case.objects.filter(status="open").values_list("kind", flat=True)) == ["missing-pair", "over-fill"]
    assert stories.faults() == []


def test_a_preview_takes_in_what_is_still_to_be_matched_and_keeps_none_of_it():
    store(orders=[order("A", 100)], firm=[fill("f", "A", 100, "11", 1)], exchange=[fill("x", "A", 100, "10", 1)])
    preview = previews.of(ROUNDING)
    assert (preview["differing"], preview["figures"][0]["after"], Case.objects.count()) == (0, 1, 0)


def test_an_over_fill_is_raised_while_a_large_change_is_approved(cast, over_filled_meanwhile, monkeypatch):
    monkeypatch.setattr(rehearsal, "MOST_FILLS_IN_PLACE", 1)
    rounded_price()
    proposal = propose(cast.operator.actor, ROUNDING, "The venue rounds to cents")
    raised = over_filled_meanwhile("A")
    approve(cast.supervisor.actor, proposal.id)
    assert raised == ["over-fill"]


@pytest.mark.parametrize(("module", "limit"), [(loading, "LARGE_BYTES"), (rehearsal, "MOST_FILLS_IN_PLACE")])
def test_an_over_fill_is_raised_while_a_large_upload_is_rehearsed(
    cast, over_filled_meanwhile, monkeypatch, module, limit
):
    monkeypatch.setattr(module, limit, 0)
    reconcile(orders=[order("M", 200_000)], exchange=[fill("X", "M", 100_000, "10.00", 1)])
    raised = over_filled_meanwhile("M")
    upload(cast.operator, firm=[fill("F", "M", 100_000, "10.00", 1, multiplier="1")])
    assert (raised, len(waiting(cast.supervisor))) == (["over-fill"], 1)
    assert stories.faults() == []


def test_an_over_fill_is_raised_while_a_pending_decision_is_looked_at(cast, over_filled_meanwhile):
    case = stories.large_break()
    stories.decide(cast.operator, case, "write-off", reason="other", note="Agreed with the venue.")
    raised = over_filled_meanwhile("L")
    assert decisions.impact_of_approving(stories.fresh(case)).counts == {"ends": 1}
    assert raised == ["over-fill"]
