"""The audit page: the last verification, checkpoints and packs."""

import tempfile
from contextlib import ExitStack
from datetime import date
from io import BytesIO

from django.conf import settings
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render

from access.domain.roles import Actor
from compliance.operations import packing, verifying
from compliance.queries import integrity
from workbench.compliance.forms import SpanForm
from workbench.compliance.pack_report import render_report
from workbench.kit.guard import PageRequest, allow


@allow("read", post="verify")
def overview(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        verifying.request(request.actor)
        return redirect("audit")
    context = {"proof": integrity.standing(), "form": SpanForm(), "hours": settings.TIEOUT_VERIFY_HOURS}
    return render(request, "compliance/overview.html", context)


@allow(post="pack")
def pack(request: PageRequest) -> FileResponse:
    return pack_response(request.actor, **SpanForm(request.POST).asked())


@allow("read")
def public_key(request: PageRequest) -> FileResponse:
    return public_key_response()


def public_key_response() -> FileResponse:
    pem = BytesIO(integrity.public_key())
    return FileResponse(pem, as_attachment=True, filename="tieout.public.pem", content_type="application/x-pem-file")


def pack_response(actor: Actor, first_day: date | None, last_day: date | None) -> FileResponse:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile(buffering=0))
        manifest = packing.export(actor, file, render_report, first_day, last_day)
        on_failure.pop_all()
    file.seek(0)
    name = f"tieout-pack-{manifest.after.seq + 1}-{manifest.last.seq}.zip"
    return FileResponse(file, as_attachment=True, filename=name)
