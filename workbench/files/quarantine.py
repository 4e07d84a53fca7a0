from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from access.domain.proposals import Proposal
from compliance.queries.trail import Told
from intake.operations import quarantine as operations
from intake.queries import cells, quarantine
from journal.domain.ids import is_id
from workbench.files.forms import CorrectionForm, QuarantineFilter
from workbench.kit.forms import attempt
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of


@allow("read", post="load-files")
def rows(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        chosen = [int(text) for text in request.POST.getlist("rows") if is_id(text)]
        count = operations.dismiss(request.actor, chosen, request.POST.get("reason", ""))
        messages.success(request, f"Dismissed {count} row{pluralize(count)}.")
        return redirect(request.get_full_path())
    form = QuarantineFilter(request.GET)
    form.is_valid()
    state = form.cleaned_data.get("state") or "quarantined"
    found = quarantine.in_state(state, form.cleaned_data.get("file"))
    context = {
        "form": form,
        "state": state,
        "page": page_of(request, found),
        "quarantined": quarantine.still_quarantined().count(),
    }
    return render(request, "files/quarantine.html", context)


@allow("read", post="load-files")
def row(request: PageRequest, row_id: int) -> HttpResponse:
    found = quarantine.row(row_id)
    form = CorrectionForm(cells.fields_of(found), request.POST if request.method == "POST" else None)
    if correction := attempt(form, lambda fields: operations.correct(request.actor, row_id, fields)):
        if isinstance(correction, Proposal):
            messages.success(request, f"The correction of line {found.line} awaits a second person.")
            return redirect("approval", correction.id)
        messages.success(request, f"Line {found.line} is corrected, and {cells.fate_of(correction)}.")
        following = quarantine.still_quarantined().filter(id__gt=row_id).first()
        return redirect("quarantined-row", following.id) if following else redirect("quarantine")
    context = {
        "row": found,
        "batch": quarantine.batch_of(found),
        "form": form,
        "decimal_mark": cells.decimal_mark_of(found),
        "history": [Told(entry) for entry in quarantine.history(row_id)],
    }
    return render(request, "files/row.html", context)
