"""What a control forbids must not be had by another ordinary route."""

from decimal import Decimal

import pytest
from django.test import Client

from access.domain.roles import COMMAND_LINE
from agents.operations import tier
from escalation.domain.decisions import Decision, NewOrder
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import changes, decisions, policy, settling
from escalation.queries import history
from intake.operations import uploads, withdrawal
from journal import queries
from journal.errors import Forbidden
from journal.models import Batch
from recon.domain.settings import Settings, parse
from tests.books import exceptions, fill, order, reconcile, store
from tests.escalation import stories
from tests.escalation.stories import approve, decide, open_case


def unbooked_statement(qty):
    reconcile(orders=[order("U", qty)])
    return reconcile(exchange=[fill("X-U", "U", qty, "10.00", 1)]).receipts[0].batch


def withdraw(member, batch):
    return withdrawal.withdraw(member.actor, batch.id, "The wrong file.")


def test_it_takes_two_people_to_withdraw_the_file_behind_a_large_exception(cast):
    statement = unbooked_statement(30_000)
    assert not withdraw(cast.operator, statement).withdrawn
    with pytest.raises(Forbidden, match="second, different person"):
        withdraw(cast.operator, statement)
    assert exceptions() == ["missing-pair no-firm-fill"]
    assert "proposes to withdraw" in cast.second_operator.client.get(f"/files/{statement.id}/").text
    assert withdraw(cast.second_operator, statement).withdrawn
    assert exceptions() == stories.faults() == []


def test_a_confirmed_break_is_not_ended_by_one_person_withdrawing_its_file(cast):
    statement = unbooked_statement(100)
    decide(cast.operator, open_case(), "confirm-break", reason="not-booked")
    answer = cast.operator.api.post(f"/api/v1/files/{statement.id}/withdraw/", {"reason": "Stale."})
    assert (answer.status_code, answer.json()["withdrawn"]) == (202, False)
    assert open_case().break_reason


def test_one_person_withdraws_a_file_whose_exceptions_one_person_could_decide(cast):
    stories.large_break()
    assert withdraw(cast.operator, unbooked_statement(100)).withdrawn


def test_a_one_person_desk_withdraws_any_file(cast):
    policy.change(Policy(second_person=False), "supervisor")
    assert withdraw(cast.operator, unbooked_statement(30_000)).withdrawn


def test_undoing_a_colleagues_confirmed_break_does_not_spare_its_write_off_the_approval(cast):
    case = decide(cast.supervisor, stories.price_break(), "confirm-break", reason="wrong-details")
    assert decide(cast.operator, stories.undo(cast.operator, case), "write-off", reason="immaterial").proposal


def test_a_confirmed_break_that_has_grown_still_takes_two_people_to_write_off(cast):
    decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    reconcile(exchange=[fill("X-2", "U", 5, "10.00", 60)])
    assert decide(cast.operator, open_case(), "write-off", reason="immaterial").proposal


def test_whoever_confirmed_a_break_by_mistake_can_take_that_back(cast):
    case = decide(cast.operator, stories.price_break(), "confirm-break", reason="wrong-details")
    assert decide(cast.operator, stories.undo(cast.operator, case), "write-off", reason="immaterial").resolution


def over_filled_in_grace():
    """The files of its first fill and of its excess."""
    store(orders=[order("O", 100)], complete=False)
    loads = [store(exchange=[fill(f"E{at}", "O", 60, "10.00", at)], complete=False) for at in (1, 2)]
    settling.settle()
    return [load.receipts[0].batch for load in loads]


def test_it_takes_two_people_to_withdraw_any_fill_of_an_over_filled_order(cast):
    first, _ = over_filled_in_grace()
    assert not withdraw(cast.operator, first).withdrawn


def test_an_over_fill_does_not_lapse_because_its_file_was_withdrawn(db):
    _, excess = over_filled_in_grace()
    withdrawal.withdraw(COMMAND_LINE, excess.id, "The wrong file.")
    reconcile(orders=[order("O", 100, at=60, status="cancelled")], complete=False)
    assert Case.objects.get(kind="over-fill").status == "open"


def test_an_over_fill_does_not_lapse_because_its_fills_were_written_off(cast):
    over_filled_in_grace()
    reconcile(firm=[fill("F", "O", 1, "10.00", 9)])
    decide(cast.operator, open_case(), "write-off", reason="immaterial")
    reconcile(orders=[order("O", 100, at=60, status="cancelled")], complete=False)
    assert Case.objects.get(kind="over-fill").status == "open"


def test_withdrawing_an_order_that_was_registered_by_hand_raises_its_fills_again(cast):
    case = decide(cast.operator, stories.unregistered(), "register-order", order=NewOrder("N", Decimal(100)))
    withdraw(cast.operator, Batch.objects.get(id=history.standing_decisions([case.id])[case.id].event.batch_id))
    assert exceptions() == ["unknown-key unregistered"] * 2
    assert stories.faults() == []


def test_a_saved_rule_that_skips_rows_needs_a_second_person(cast):
    skipping = parse({"sources": [{"reading": {"skip": {"symbol": ["ACME"]}}}]}, Settings, "settings")
    proposal = changes.propose(cast.operator.actor, skipping, "They are dividends.")
    rows = [fill("X", "U", 1, "1", 1), fill("Y", "V", 1, "1", 1, symbol="BOLT")]
    assert cast.feed.api.post("/api/v1/feed/fills/", rows).json()["stored"] == 2
    assert proposal.status == "pending"


def test_an_agents_answer_does_not_spoil_a_match_that_awaits_approval(cast):
    stray, lost = stories.damaged_id(qty=30_000)
    stray = decisions.decide(cast.operator.actor, stray.id, queries.head().seq, Decision("match", with_ids=(lost.id,)))
    tier.run()
    assert Case.objects.get(id=lost.id).awaits is None
    assert approve(cast.supervisor, stray).resolution == "matched"


def test_a_body_larger_than_any_upload_is_refused_before_it_is_read(db):
    length = str(2 * uploads.MAX_BYTES)
    answer = Client().post("/accounts/login/", {"login": "nobody"}, CONTENT_LENGTH=length)
    assert answer.status_code == 413
