"""Mending terms and files after deals have accrued."""

import random

import pytest

from access.domain.roles import COMMAND_LINE, Actor, Role
from access.operations import proposals
from intake.operations import withdrawal
from journal.errors import Conflict, Forbidden
from rebates.domain.log_events import CorrectionProposed
from rebates.models import Hold, ProgrammeVersion
from rebates.operations import closing, loading, terms
from rebates.queries import plans
from tests.rebates.desk import (
    SUPERVISOR,
    agree,
    amounts,
    cancel,
    deal,
    exported,
    files_of,
    partner,
    programme,
    send,
    statement,
    store,
)
from tests.rebates.test_serial_model import assert_is_serial, story

pytestmark = pytest.mark.usefixtures("whole_and_rebuildable")

SECOND = Actor("second", Role.SUPERVISOR)
MISTYPED = [("0", "50"), ("100", "7")]
MENDED = programme(effective_from="beginning")


def propose(programmes=(), partners=()):
    return loading.load(SUPERVISOR, *files_of(programmes, partners), reason="A slip.")


def withdraw(batch_id):
    withdrawal.withdraw(COMMAND_LINE, batch_id, "The wrong file.")


def test_a_mistyped_rate_is_previewed_and_corrected_by_two_people():
    agree([programme(MISTYPED)], [partner()])
    send(deal("A", 2))
    plan = plans.plan(*files_of([MENDED]))
    assert plan.lines()[1:] == [
        "1 accrued deal will be worked out again.",
        "north, standard 2026-03: earns 10.00 USD in place of 100.00.",
    ]
    proposal = propose([MENDED]).proposal
    send(deal("B", 1, 1))
    assert (amounts(), ProgrammeVersion.objects.count()) == ({"A": "100", "B": "50"}, 1)
    with pytest.raises(Forbidden, match="second, different"):
        terms.approve(SUPERVISOR, proposal.id)
    terms.approve(SECOND, proposal.id)
    assert (amounts(), statement().total) == ({"A": "10", "B": "5"}, 15)


def test_a_correction_that_was_rejected_changes_nothing_and_can_be_proposed_again():
    agree([programme(MISTYPED)], [partner()])
    send(deal("A", 2))
    proposals.decline(SECOND, propose([MENDED]).proposal.id, CorrectionProposed, "Ask sales first.")
    assert amounts() == {"A": "100"}
    again = propose([MENDED])
    withdraw(again.terms[0].batch_id)
    with pytest.raises(Conflict, match="withdrawn"):
        terms.approve(SECOND, again.proposal.id)


def test_a_back_dated_move_shifts_deals_between_masters_and_a_closed_total_stays():
    agree([programme(attribute_to="master")], [partner("old"), partner("new"), partner(master="old")])
    send(deal("A", 100, time="2026-03-05T10:00:00Z"), deal("B", 1, time="2026-03-25T10:00:00Z"))
    closing.close_period(SUPERVISOR, "standard", "2026-03")
    terms.approve(SECOND, propose(partners=[partner(master="new", effective_from="2026-03-16")]).proposal.id)
    assert [(line["partner"], line["amount"]) for line in exported()] == [("new", "5"), ("old", "500")]
    assert [(each.total, each.unapproved) for each in (statement(partner="old"), statement(partner="new"))] == [
        (507, -7),
        (0, 5),
    ]


def test_a_file_of_deals_is_withdrawn_by_two_people_and_can_be_loaded_again(cast, standard):
    batch_id = send(deal("A", 100), deal("H", 1, partner="south")).batch_id
    send(deal("B", 1, 1))
    withdrawal.withdraw(cast.operator.actor, batch_id, "Another desk's.")
    assert amounts() == {"A": "500", "B": "7"}
    withdrawal.withdraw(cast.supervisor.actor, batch_id, "So it is.")
    assert (amounts(), Hold.objects.count()) == ({"B": "5"}, 0)
    send(deal("A", 100), deal("H", 1, partner="south"))
    assert amounts() == {"A": "500", "B": "7"}


def test_what_a_later_file_repeated_or_contradicted_stands_once_the_first_is_withdrawn(standard):
    first = send(deal("A", 1), deal("B", 1), deal("C", 1))
    second = send(deal("A", 1), deal("B", 2))
    withdraw(first.batch_id)
    assert (amounts(), Hold.objects.count()) == ({"A": "5", "B": "10"}, 0)
    withdraw(second.batch_id)
    assert amounts() == {}


@pytest.mark.parametrize("arrive", [send, store])
def test_withdrawing_a_cancellation_brings_its_deal_back(standard, arrive):
    arrive(deal("A", 1))
    receipt, _ = store(cancel("A"))
    withdraw(receipt.batch_id)
    assert amounts() == {"A": "5"}


def test_withdrawing_a_file_of_terms_brings_back_those_before_it(standard):
    [receipt] = agree([programme(MISTYPED, effective_from="2026-03-01")])
    [listed] = agree(partners=[partner("south")])
    send(deal("A", 2), deal("B", 1, partner="south"))
    withdraw(receipt.batch_id)
    withdraw(listed.batch_id)
    assert (amounts(), Hold.objects.get().cause) == ({"A": "10"}, "unknown-partner")


@pytest.mark.parametrize("seed", range(4))
def test_corrected_terms_and_withdrawn_files_leave_what_the_right_ones_would_have(seed):
    programmes, partners, rows = story(chance := random.Random(seed), 60)
    firsts = [each for each in programmes if "effective_from" not in each]
    agree([each | {"tiers": programme(MISTYPED)["tiers"]} for each in firsts], partners[:4])
    stray = send(*chance.sample(rows, 20), *({**row, "lots": "3", "action": "new"} for row in chance.sample(rows, 5)))
    send(*rows[:40])
    store(*rows[40:])
    right = [each | {"effective_from": each.get("effective_from", "beginning")} for each in programmes]
    loading.load(
        COMMAND_LINE,
        *files_of(right, [each | {"master": each.get("master", "")} for each in partners]),
        reason="Slips.",
    )
    withdraw(stray.batch_id)
    assert_is_serial(programmes, partners, rows)
