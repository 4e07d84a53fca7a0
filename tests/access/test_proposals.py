"""The one workflow, tried on a proposal to withdraw a file."""

import pytest

from access.operations import proposals
from access.queries import proposals as stored
from intake.domain.proposed_acts import WithdrawalProposed
from journal.errors import Conflict, Forbidden, Refused
from journal.models import Entry


def propose(member, batch_id=7):
    return proposals.propose(member.actor, WithdrawalProposed(id=batch_id, name="fills.csv", reason="The wrong day."))


def approve(member, proposal, **options):
    with proposals.approving(member.actor, proposal.id, WithdrawalProposed, **options):
        pass
    return stored.one(proposal.id, WithdrawalProposed)


def test_a_proposal_is_approved_once_by_somebody_else_who_may(cast):
    proposal = propose(cast.operator)
    for member in (cast.operator, cast.compliance):
        with pytest.raises(Forbidden):
            approve(member, proposal)
    approved = approve(cast.second_operator, proposal, note="Checked.")
    assert (approved.status, approved.decided_by, approved.decision_note) == ("approved", "second-operator", "Checked.")
    with pytest.raises(Conflict, match="already been approved, by second-operator"):
        approve(cast.supervisor, proposal)


def test_a_proposal_whose_act_fails_is_still_pending(cast):
    proposal, approver = propose(cast.operator), cast.supervisor.actor
    with pytest.raises(Refused), proposals.approving(approver, proposal.id, WithdrawalProposed):
        raise Refused("The file has gone.")
    assert stored.pending(WithdrawalProposed) == [proposal]


def test_its_proposer_withdraws_a_proposal_with_no_reason_but_a_rejection_needs_one(cast):
    first, second = propose(cast.operator), propose(cast.operator, 8)
    assert proposals.decline(cast.operator.actor, first.id, WithdrawalProposed).status == "withdrawn"
    with pytest.raises(Refused, match="Give a reason"):
        proposals.decline(cast.supervisor.actor, second.id, WithdrawalProposed)
    assert proposals.decline(cast.supervisor.actor, second.id, WithdrawalProposed, "It is right.").status == "rejected"


def test_ending_one_proposal_leaves_another_on_the_same_subject_waiting(cast):
    first, second = propose(cast.operator), propose(cast.second_operator)
    proposals.lapse(second, "The file has changed.")
    assert stored.pending(WithdrawalProposed, subject="batch:7") == [first]


def test_a_double_click_makes_one_proposal(cast):
    assert propose(cast.operator) == propose(cast.operator)
    assert Entry.objects.filter(kind=WithdrawalProposed.KIND).count() == 1


def test_going_ahead_alone_is_on_the_record(cast):
    approved = approve(cast.operator, propose(cast.operator), alone="Second approval is turned off.")
    assert (approved.decided_by, approved.decision_note) == ("operator", "Second approval is turned off.")
