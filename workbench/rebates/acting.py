"""The pages and forms that write."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from journal.errors import Conflict
from rebates import tasks
from rebates.operations import closing, held
from rebates.queries import holds
from workbench.kit.forms import cleaned
from workbench.kit.guard import PageRequest, allow
from workbench.rebates.filters import HoldFilter
from workbench.rebates.forms import ChangeForm, DismissForm, ReasonForm


@allow(post="manage-rebates")
def close_period(request: PageRequest) -> HttpResponse:
    period = request.POST.get("period", "")
    count = closing.close_period(request.actor, request.POST.get("programme", ""), period)
    messages.success(request, f"{period} is closed, with {count:,} statement{'s' * (count != 1)}.")
    return redirect("rebate-periods")


@allow(post="manage-rebates")
def decide_change(request: PageRequest, statement_id: int) -> HttpResponse:
    fields = cleaned(ChangeForm(request.POST))
    paid_in = closing.decide_change(request.actor, statement_id, **fields, approve="decline" not in request.POST)
    messages.success(request, f"Approved. It is paid in {paid_in}." if paid_in else "Declined. Nothing is paid.")
    return redirect("rebate-statement", statement_id)


@allow(post="manage-rebates")
def dismiss(request: PageRequest) -> HttpResponse:
    fields = cleaned(DismissForm(request.POST))
    rows = fields["rows"]
    if fields["matching"] is not None:
        rows = list(HoldFilter(request.GET, holds.holds()).rows().values_list("id", flat=True))
        if len(rows) != fields["matching"]:
            raise Conflict(f"The filter now matches {len(rows):,} rows. Look at them again.")
    count = held.dismiss(request.actor, rows, fields["reason"])
    messages.success(request, f"Dismissed {count:,} row{'s' * (count != 1)}. They can be restored.")
    return redirect("rebate-held")


@allow(post="manage-rebates")
def restore(request: PageRequest) -> HttpResponse:
    fields = cleaned(DismissForm(request.POST))
    tasks.announce(held.restore(request.actor, fields["rows"], fields["reason"]))
    messages.success(request, "Restored. Each row accrues, or is held again if it still has cause.")
    return redirect("rebate-held")


@allow(post="manage-rebates")
def accept(request: PageRequest, row_id: int) -> HttpResponse:
    tasks.announce(held.accept(request.actor, row_id, **cleaned(ReasonForm(request.POST))))
    messages.success(request, "This row now counts, in place of any other with its id.")
    return redirect("rebate-held")
