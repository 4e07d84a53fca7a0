from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from access.domain.proposals import Status
from access.queries import people
from escalation.operations import changes
from workbench.approvals import queue
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of


@allow("read")
def listing(request: PageRequest) -> HttpResponse:
    page, own = page_of(request, queue.waiting()), people.possible_users(request.actor.name)
    context = {
        "page": page,
        "items": queue.items(page.rows),
        "accounts": [(account, own.isdisjoint(account.possible_users)) for account in people.unconfirmed()],
        **_one_person(request),
    }
    return render(request, "approvals/queue.html", context)


@allow("read")
def one(request: PageRequest, proposal_id: int) -> HttpResponse:
    item = queue.item(proposal_id)
    context = {
        "item": item,
        "proposal": item.proposal,
        "why_not": item.why_not_approver(request.actor),
        "may_reject": request.actor.may(item.proposal.content.TO_APPROVE),
        **_one_person(request),
    }
    return render(request, "approvals/proposal.html", context)


def _one_person(request: PageRequest) -> dict[str, bool]:
    is_alone = queue.is_stuck_with_one_person(request.actor)
    may_switch = is_alone and request.actor.may("approve-change") and people.is_only_person(request.actor.name)
    return {"is_alone": is_alone, "may_switch": may_switch}


@allow(post="decide")
def answer(request: PageRequest, proposal_id: int, outcome: Status) -> HttpResponse:
    item, note = queue.item(proposal_id), request.POST.get("note", "")
    if outcome is Status.APPROVED:
        item.approve(request.actor, note)
    else:
        item.decline(request.actor, outcome, note)
    messages.success(request, f"{outcome.capitalize()}: {item.proposal.content.deed()}.")
    return redirect("approvals")


@allow(post="approve-change")
def work_alone(request: PageRequest) -> HttpResponse:
    changes.work_alone(request.actor)
    messages.success(request, "This is now a one-person desk. You can approve what was already waiting.")
    return redirect("approvals")


urlpatterns = [
    path("", listing, name="approvals"),
    path("one-person/", work_alone, name="approvals-one-person"),
    path("<int:proposal_id>/", one, name="approval"),
    path("<int:proposal_id>/approve/", answer, {"outcome": Status.APPROVED}, name="approval-approve"),
    path("<int:proposal_id>/reject/", answer, {"outcome": Status.REJECTED}, name="approval-reject"),
    path("<int:proposal_id>/withdraw/", answer, {"outcome": Status.WITHDRAWN}, name="approval-withdraw"),
]
