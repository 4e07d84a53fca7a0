from access.domain.roles import COMMAND_LINE
from access.operations.accounts import create_account
from access.queries import proposals as stored
from escalation.domain.change_events import ChangeProposed
from escalation.models import Case
from escalation.operations import changes as change_operations
from escalation.operations import decisions
from escalation.queries import changes
from intake.domain.proposed_acts import WithdrawalProposed
from intake.operations import withdrawal


def test_what_was_pending_in_released_books_can_still_be_approved(released):
    second = create_account(COMMAND_LINE, "newcomer", "supervisor")[0].actor
    assert {each.status for each in changes.proposals(changes.proposal_entries())} == {
        "approved",
        "rejected",
        "pending",
    }
    for change in stored.pending(ChangeProposed):
        assert change_operations.approve(second, change.id).status == "approved"
    (leaving,) = stored.pending(WithdrawalProposed)
    assert withdrawal.withdraw(second, leaving.content.id, "Agreed.").withdrawn
    (case,) = Case.objects.exclude(proposal=None)
    assert decisions.approve(second, [case.id], case.version).single().resolution == "written-off"
    assert stored.pending(ChangeProposed, WithdrawalProposed) == []
