"""A small demo day, and the id of something real in it for each argument that a URL takes."""

import io

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.utils import timezone

from access.models import Token
from access.operations import proposals
from access.operations.tokens import issue_token
from agents.models import Lease
from agents.queries.drafts import drafts
from compliance.queries import days
from counterparties.domain.log_events import BreaksSent
from escalation.queries import cases, changes
from intake.domain.proposed_acts import WithdrawalProposed
from intake.operations import uploads
from intake.queries import loaded, quarantine
from journal.models import Entry
from rebates.models import Deal, Hold, Statement
from recon.models import ChildFill, Position
from tests.books import as_csv, fill
from tests.cast import PEOPLE
from tieout.demo import story
from workbench.models import SavedView


def trade_a_day(cast, folder):
    people = {name: cast[name].actor for name in PEOPLE}
    demo = story.Demo(timezone.now(), folder, seed=1, fills=1500, people=people)
    for step in story.STEPS:
        if step is not story.open_accounts:
            step(demo)


def add_second_factor(member):
    TOTP.activate(member.account, generate_totp_secret())
    RecoveryCodes.activate(member.account)


def proposed_withdrawal(member):
    batch = loaded.files().first()
    return proposals.propose(member.actor, WithdrawalProposed(id=batch.id, name=batch.name))


def shared_by_all(cast):
    case = cases.still_open().filter(kind="missing-pair", suggestion__isnull=False).earliest("id")
    a_fill = ChildFill.objects.get(id=case.fill_ids[0])
    day = days.recent()[0][0]
    sent = io.BytesIO(as_csv("firm", [fill("F", "A", "1", "2", 1)]).encode())
    upload = uploads.receive(cast.operator.actor, [("blotter.csv", sent)])
    now, statement = timezone.now(), Statement.objects.earliest("id")
    lease = Lease.objects.create(
        case_id=case.id,
        version=case.version,
        kind="outside",
        agent=cast.agent.actor.name,
        granted_at=now,
        expires_at=now,
    )
    return {
        "batch_id": a_fill.batch_id,
        "case_id": case.id,
        "colleagues_proposal_id": proposed_withdrawal(cast.second_operator).id,
        "own_proposal_id": proposed_withdrawal(cast.second_operator).id,
        "day": day.day.isoformat(),
        "deal_id": Deal.objects.earliest("id").deal_id,
        "draft_id": drafts()[0].habit.id,
        "file_id": upload.files.get().id,
        "file_seq": Entry.objects.get(kind=BreaksSent.KIND).seq,
        "fill_id": a_fill.id,
        "held_row_id": Hold.objects.earliest("id").id,
        "key": case.key,
        "lease_id": lease.id,
        "partner": statement.partner,
        "period": statement.period,
        "position_id": Position.objects.earliest("id").id,
        "programme": statement.programme,
        "proposal_id": changes.proposal_entries(pending=True).get().seq,
        "row_id": quarantine.still_quarantined().earliest("id").id,
        "seq": case.version,
        "statement_id": statement.id,
        "upload_id": upload.id,
        "username": "second-operator",
        "venue": day.venue,
    }


def owned_by(member):
    """Nobody else may know that these exist."""
    if member.name not in PEOPLE:
        return {"token_id": Token.objects.earliest("id").id, "view_id": SavedView.objects.earliest("id").id}
    own = {"own_proposal_id": proposed_withdrawal(member).id} if member.actor.may("load-files") else {}
    return {
        **own,
        "token_id": issue_token(member.actor, "spare", "personal")[0].id,
        "view_id": SavedView.objects.create(owner=member.name, name="Mine", query="status=open").id,
    }
