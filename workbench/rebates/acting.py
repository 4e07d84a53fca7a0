"""The pages and forms that write."""

from typing import Any, BinaryIO, cast

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from journal.errors import Conflict, TooLarge
from rebates import tasks
from rebates.operations import decisions, loading
from rebates.queries import holds
from rebates.readers.deals import read_deals
from rebates.readers.partners import read_partners
from rebates.readers.programmes import read_programme
from workbench.kit.forms import attempt, cleaned
from workbench.kit.guard import PageRequest, allow
from workbench.rebates.filters import HoldFilter
from workbench.rebates.forms import ChangeForm, DismissForm, ReasonForm, UploadForm

MAX_UPLOAD_BYTES = 64 << 20


@allow("send-deals", post="send-deals")
def upload(request: PageRequest) -> HttpResponse:
    def store(fields: dict[str, Any]) -> loading.Load:
        if fields["file"].size > MAX_UPLOAD_BYTES:
            raise TooLarge(f"An upload is at most {MAX_UPLOAD_BYTES >> 20} MiB. Use tieout rebates for a larger file.")
        file = cast(BinaryIO, fields["file"].file), fields["file"].name
        if fields["kind"] == "programme":
            return loading.load(request.actor, programmes=[read_programme(*file)])
        if fields["kind"] == "partners":
            return loading.load(request.actor, partners=[read_partners(*file)])
        return loading.load(
            request.actor, files=[read_deals(*file, timezone=fields["timezone"], partner=fields["partner"])]
        )

    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if load := attempt(form, store):
        tasks.announce(load.runs)
    return render(request, "rebates/upload.html", {"form": form, "load": load})


@allow(post="manage-rebates")
def close_period(request: PageRequest) -> HttpResponse:
    period = request.POST.get("period", "")
    count = decisions.close_period(request.actor, request.POST.get("programme", ""), period)
    messages.success(request, f"{period} is closed, with {count:,} statement{'s' * (count != 1)}.")
    return redirect("rebate-periods")


@allow(post="manage-rebates")
def decide_change(request: PageRequest, statement_id: int) -> HttpResponse:
    fields = cleaned(ChangeForm(request.POST))
    paid_in = decisions.decide_change(request.actor, statement_id, **fields, approve="decline" not in request.POST)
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
    count = decisions.dismiss(request.actor, rows, fields["reason"])
    messages.success(request, f"Dismissed {count:,} row{'s' * (count != 1)}.")
    return redirect("rebate-held")


@allow(post="manage-rebates")
def accept(request: PageRequest, row_id: int) -> HttpResponse:
    tasks.announce(decisions.accept(request.actor, row_id, **cleaned(ReasonForm(request.POST))))
    messages.success(request, "This row replaces the earlier deal.")
    return redirect("rebate-held")
