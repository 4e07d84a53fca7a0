from typing import BinaryIO, cast

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from compliance.queries.trail import Told
from intake.operations import uploads as upload_operations
from intake.operations import withdrawal
from intake.queries import loaded, quarantine, uploads
from readers.contract import in_words
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of


@allow("read", post="load-files")
def files(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        streams = [(str(file.name), cast(BinaryIO, file.file)) for file in request.FILES.getlist("files")]
        return redirect("upload", upload_operations.receive(request.actor, streams).id)
    context = {
        "page": page_of(request, loaded.files()),
        "unfinished": uploads.unfinished(20),
        "quarantined": quarantine.still_quarantined().count(),
    }
    return render(request, "files/files.html", context)


@allow("read")
def file(request: PageRequest, batch_id: int) -> HttpResponse:
    batch = loaded.file(batch_id)
    context = {
        "batch": batch,
        "options": msgspec.toml.encode(batch.details.get("options", {})).decode(),
        **{name: in_words(batch.details.get(name, {})) for name in ("non_trades", "unread")},
        "history": [Told(entry) for entry in loaded.history(batch)],
        "proposed": loaded.proposed_withdrawal(batch),
        "standing": loaded.standing([batch.id]),
        "quarantined": quarantine.still_quarantined().filter(batch_id=batch.id).count(),
    }
    return render(request, "files/file.html", context)


@allow(post="load-files")
def withdraw(request: PageRequest, batch_id: int) -> HttpResponse:
    batch = withdrawal.withdraw(request.actor, batch_id, request.POST.get("reason", ""))
    outcome = "awaits a second person" if loaded.proposed_withdrawal(batch) else "is withdrawn, and can be loaded again"
    messages.success(request, f"{batch.name} {outcome}.")
    return redirect("file", batch_id)
