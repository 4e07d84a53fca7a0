from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from intake.kinds.rebate_files import REBATES
from intake.models import Upload
from intake.operations import uploads as operations
from intake.queries import loaded, uploads
from recon.queries import settings as stored_settings
from workbench.files.cards import Card
from workbench.files.forms import FileForm, LoadForm
from workbench.kit.forms import attempt, zone_names
from workbench.kit.guard import PageRequest, allow


@allow("read", post="load-files")
def upload(request: PageRequest, upload_id: int) -> HttpResponse:
    found = uploads.upload(upload_id)
    if request.htmx and request.method == "GET" and found.state not in (Upload.State.QUEUED, Upload.State.MATCHING):
        return HttpResponseClientRefresh()
    if found.state in (Upload.State.DRAFT, Upload.State.AWAITING_APPROVAL):
        return _draft(request, found)
    batch_ids = [file.batch_id for file in found.files.all() if file.batch_id]
    standing = loaded.standing(batch_ids) if found.state == Upload.State.DONE else None
    has_rebates = any(uploads.kind_of(file).destination is REBATES for file in found.files.all())
    return render(request, "files/result.html", {"upload": found, "standing": standing, "has_rebates": has_rebates})


def _draft(request: PageRequest, found: Upload) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    file_forms = [FileForm(file, data) for file in found.files.all()]
    asked = [uploads.kind_of(form.file).asks for form in file_forms]
    initial = {"complete": found.complete, "infer_orders": found.infer_orders, "remember": True}
    load_form = LoadForm(data, initial=initial)
    if data is not None:
        for form in file_forms:
            _describe(request, form)
        if "load" in data and not any(form.errors for form in file_forms):
            attempt(load_form, lambda fields: operations.load(request.actor, found.id, **fields))
            if not load_form.errors:
                return redirect("upload", found.id)
    if request.htmx and asked != [uploads.kind_of(form.file).asks for form in file_forms]:
        # Another kind of file has other fields.
        return HttpResponseClientRefresh()
    cards = [Card(form, uploads.waiting_file(found.id, form.file.id)) for form in file_forms]
    context = {
        "upload": found,
        "cards": cards,
        "forecasts": uploads.forecasts([card.file for card in cards if not card.shown.refusal]),
        "has_fills": any(uploads.kind_of(card.file).side for card in cards),
        "load_form": load_form,
        "awaits": uploads.last_proposal(found.id) if found.state == Upload.State.AWAITING_APPROVAL else None,
        "zones": zone_names(),
        "sources": sorted({source.name for source in stored_settings.in_force().sources if source.name}),
    }
    return render(request, "files/previews.html" if request.htmx and data else "files/upload.html", context)


def _describe(request: PageRequest, form: FileForm) -> None:
    attempt(
        form,
        lambda fields: operations.describe(request.actor, form.file, fields["kind"], fields["source"], form.reading()),
    )


@allow(post="load-files")
def discard(request: PageRequest, upload_id: int) -> HttpResponse:
    operations.discard(request.actor, upload_id)
    messages.success(request, "Discarded. Nothing was stored.")
    return redirect("files")
